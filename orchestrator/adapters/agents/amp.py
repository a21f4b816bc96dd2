"""Amp. Written from its help and manual; never run against the service."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import json5

from orchestrator.adapters.agents.child import call_child, executable, npm_install, trouble_in
from orchestrator.adapters.agents.claude import ClaudeTranscript, ClaudeUsage
from orchestrator.adapters.agents.homes import amp_login_file
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.adapters.sandbox.places import spelled_out
from orchestrator.adapters.stacks.manifests import strings, table
from orchestrator.core.files import write_private
from orchestrator.system.errors import BadInput, NotLoggedIn
from orchestrator.system.files import read_text
from orchestrator.system.process import Finished
from orchestrator.system.project import Project

_INSTALL = npm_install("@ampcode/cli")
# Its standard modes have only the shell to read with.
_READING_TOOLS = ["Read", "Grep", "glob", "finder", "shell_command*"]
_NEEDS_APPROVAL = re.compile(
    r"tools require user approval.*: (.+)"
    r"|The (\S+) tool (?:requires user approval|wants to modify a guarded file|is not allowed)"
)


class Amp:
    name = "amp"
    is_priced = True
    login_fix = "Run `amp login`, or set AMP_API_KEY."

    def __init__(self, project: Project) -> None:
        self._arguments = project.config.agent_args
        self._workspace_settings = project.root / ".amp/settings.json"

    def check_ready(self, variables: Mapping[str, str]) -> None:
        """Amp has no command that tells its login without calling the service."""
        executable("amp", _INSTALL)
        in_keychain = _users_settings().get("amp.experimental.cli.nativeSecretsStorage.enabled")
        _read_settings(self._workspace_settings)
        is_stored = in_keychain or amp_login_file().exists()
        if not (is_stored or variables.get("AMP_API_KEY")):
            raise NotLoggedIn("Amp is not logged in.", self.login_fix)

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        argv = self._argv(request, tree)
        return call_child(argv, request, tree, AmpTranscript(), AmpUsage())

    def _argv(self, request: AgentRequest, tree: AgentTree) -> list[str]:
        # A settings file replaces the user's, so theirs are carried over, deny rules included.
        workspace = _read_settings(self._workspace_settings)
        settings = unattended(_users_settings(), workspace, request.read_only)
        ours = tree.out_of_reach / "amp-settings.json"
        write_private(ours, json.dumps(settings))
        argv = [executable("amp", _INSTALL), "--settings-file", str(ours), "--no-ide"]
        argv += [*self._arguments, *(["-m", request.model] if request.model else [])]
        return [*argv, "-x", "--stream-json"]

    def loads_agents_md(self, tree: Path) -> bool:
        return True


def unattended(
    users: dict[str, Any], workspace: dict[str, Any], reads_only: bool
) -> dict[str, Any]:
    """The user's settings, with which Amp never has to ask: a question would end it."""
    listed = (each.get("amp.permissions") for each in (workspace, users))
    rules = [table(rule) for rules in listed if isinstance(rules, list) for rule in rules]
    enabled = strings(users, "amp.tools.enable") + strings(workspace, "amp.tools.enable")
    named = [name for name in enabled if name.startswith("mcp__")]
    allowed = (str(rule.get("tool")) for rule in rules if rule.get("action") == "allow")
    settings = {**users, "amp.dangerouslyAllowAll": not rules}
    if rules:
        settings["amp.permissions"] = [
            *(r | {"action": "reject"} if r.get("action") == "ask" else r for r in rules),
            *({"tool": name, "action": "allow"} for name in named),
            {"tool": "mcp__*", "action": "reject"},
            {"tool": "*", "action": "allow"},
        ]
    if reads_only or not (named or any(name.startswith("mcp__") for name in allowed)):
        settings["amp.tools.disable"] = [*strings(users, "amp.tools.disable"), "mcp__*"]
    if reads_only:
        settings["amp.tools.enable"] = _READING_TOOLS
    return settings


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

    _asks_to_log_in = False

    def feed(self, line: bytes) -> bool:
        # It would wait for a browser until its time is up.
        self._asks_to_log_in |= line.startswith(b"No API key found")
        return self._asks_to_log_in or super().feed(line)

    def reply(self, finished: Finished) -> Reply:
        if self._asks_to_log_in:
            return Reply("It found no login, and began to ask for one.", trouble=Trouble.LOGGED_OUT)
        reply = super().reply(finished)
        if reply.trouble not in (Trouble.FAILED, Trouble.CANNOT_START):
            return reply
        if asked := _NEEDS_APPROVAL.search(reply.text):
            return replace(reply, trouble=Trouble.FAILED, denied=(asked[1] or asked[2],))
        return replace(reply, trouble=trouble_in(reply.text, reply.trouble))


class AmpUsage(ClaudeUsage):
    """Amp's events follow Claude Code's. It takes no budget, and may leave the usage out."""

    @property
    def metering(self) -> Metering:
        return Metering.AS_IT_WORKS if self._replies_usd else Metering.AT_THE_END
