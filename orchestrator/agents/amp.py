"""Amp. Written from its help and manual; never run against the service."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from orchestrator.agents.amp_transcript import AmpTranscript
from orchestrator.agents.protocol import Call, program
from orchestrator.errors import BadEnvironment
from orchestrator.files import parse_json, read_text, write_text

_PACKAGE = "@sourcegraph/amp"
_READING_TOOLS = ["Read", "Grep", "glob", "finder"]


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "amp"


class Amp:
    name = "amp"
    streams = True
    login_fix = "Run `amp login`, or set AMP_API_KEY."

    def check_ready(self, variables: Mapping[str, str]) -> None:
        # Amp has no command that tells its login without calling the service.
        program("amp", _PACKAGE)

    def command(self, call: Call) -> list[str]:
        # A settings file replaces the user's, so theirs are carried over, deny rules included.
        usual = _folder("XDG_CONFIG_HOME", ".config") / "settings.json"
        theirs = Path(os.environ.get("AMP_SETTINGS_FILE") or usual)
        settings = parse_json(read_text(theirs), theirs) if theirs.is_file() else {}
        if not isinstance(settings, dict):
            raise BadEnvironment(f"{theirs} is not a JSON object.", "Mend Amp's settings.")
        if call.read_only:
            settings["amp.tools.enable"] = _READING_TOOLS
        elif not settings.get("amp.permissions"):
            settings["amp.dangerouslyAllowAll"] = True
        ours = call.scratch / "amp-settings.json"
        write_text(ours, json.dumps(settings))
        argv = [program("amp", _PACKAGE), "--settings-file", str(ours), "--no-ide"]
        return [*argv, *(["-m", call.model] if call.model else []), "-x", "--stream-json"]

    def transcript(self) -> AmpTranscript:
        return AmpTranscript()

    def loads_agents_md(self, tree: Path) -> bool:
        return True

    def state_paths(self) -> list[Path]:
        return [_folder("XDG_DATA_HOME", ".local/share")]
