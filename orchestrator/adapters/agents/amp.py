"""Amp. Written from its help and manual; never run against the service."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import json5

from orchestrator.adapters.agents.child import call_child, program, trouble_in
from orchestrator.adapters.agents.claude import ClaudeTranscript, ClaudeUsage
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.adapters.sandbox.places import spelled_out
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text, write_text
from orchestrator.system.process import Finished
from orchestrator.system.project import Project

_PACKAGE = "@ampcode/cli"
_READING_TOOLS = ["Read", "Grep", "glob", "finder"]


class Amp:
    name = "amp"
    is_priced = True
    login_fix = "Run `amp login`, or set AMP_API_KEY."

    def __init__(self, project: Project) -> None:
        self._workspace_settings = project.root / ".amp/settings.json"

    def check_ready(self, variables: Mapping[str, str]) -> None:
        # Amp has no command that tells its login without calling the service.
        program("amp", _PACKAGE)
        _users_settings()
        _read_settings(self._workspace_settings)

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        argv = self._argv(request, tree)
        return call_child(argv, request, tree, AmpTranscript(), AmpUsage())

    def _argv(self, request: AgentRequest, tree: AgentTree) -> list[str]:
        # A settings file replaces the user's, so theirs are carried over, deny rules included.
        settings = _users_settings()
        both = (settings, _read_settings(self._workspace_settings))
        if request.read_only:
            settings["amp.tools.enable"] = _READING_TOOLS
        elif not any(found.get("amp.permissions") for found in both):
            settings.setdefault("amp.dangerouslyAllowAll", True)
        ours = tree.out_of_reach / "amp-settings.json"
        write_text(ours, json.dumps(settings))
        argv = [program("amp", _PACKAGE), "--settings-file", str(ours), "--no-ide"]
        return [*argv, *(["-m", request.model] if request.model else []), "-x", "--stream-json"]

    def loads_agents_md(self, tree: Path) -> bool:
        return True


def _read_settings(usual: Path) -> dict[str, Any]:
    """Amp takes comments and trailing commas, and turns to settings.jsonc if there is no .json."""
    path = next(filter(Path.is_file, (usual, usual.with_suffix(".jsonc"))), None)
    if path is None:
        return {}
    try:
        settings = json5.loads(read_text(path).strip() or "{}")
    except (ValueError, RecursionError) as error:
        why = str(error).replace("<string>:", "line ")
        raise BadInput(f"{path} cannot be read: {why}.", "Mend Amp's settings.") from error
    if not isinstance(settings, dict):
        raise BadInput(f"{path} is not a JSON object.", "Mend Amp's settings.")
    return settings


def _users_settings() -> dict[str, Any]:
    named = os.environ.get("AMP_SETTINGS_FILE")
    return _read_settings(Path(named) if named else spelled_out("~/.config/amp/settings.json")[-1])


class AmpTranscript(ClaudeTranscript):
    """Amp's events follow Claude Code's, without the fields that classify a failure."""

    def reply(self, finished: Finished) -> Reply:
        reply = super().reply(finished)
        if reply.trouble in (Trouble.FAILED, Trouble.CANNOT_START):
            return replace(reply, trouble=trouble_in(reply.text, reply.trouble))
        return reply


class AmpUsage(ClaudeUsage):
    """Amp's events follow Claude Code's. It takes no budget, and may leave the usage out."""

    @property
    def metering(self) -> Metering:
        return Metering.AS_IT_WORKS if self._replies_usd else Metering.AT_THE_END
