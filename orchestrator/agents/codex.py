"""Codex."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from orchestrator import process
from orchestrator.agents.failures import trouble_in
from orchestrator.agents.protocol import Call, Reply, Trouble, parse_event, program, without_result
from orchestrator.errors import BadEnvironment
from orchestrator.process import Finished
from orchestrator.stacks import manifests

_PACKAGE = "@openai/codex"


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


class Codex:
    name = "codex"
    streams = True
    login_fix = "Run `codex login`, or set CODEX_API_KEY."

    def check_ready(self, variables: Mapping[str, str]) -> None:
        argv = [program("codex", _PACKAGE), "login", "status"]
        # Neither of these needs a login, and `login status` knows nothing of them.
        own_provider = "model_provider" in manifests.read(_home() / "config.toml")
        if own_provider or variables.get("CODEX_API_KEY"):
            return
        status = process.run(argv, cwd=Path(tempfile.gettempdir()), env=variables, timeout=30)
        if not status.ok and "Not logged in" in status.output:
            raise BadEnvironment("Codex is not logged in.", self.login_fix)

    def command(self, call: Call) -> list[str]:
        argv = [program("codex", _PACKAGE), "exec", "--json", "--ephemeral"]
        argv += ["-m", call.model] if call.model else []
        if call.read_only:
            return [*argv, "-s", "read-only", "-"]
        if call.sandboxed:  # Its own sandbox cannot start inside ours.
            return [*argv, "-s", "danger-full-access", "-"]
        # Installing a dependency and starting a server on COMPOUND_PORT both need the network.
        argv += ["-c", "sandbox_workspace_write.network_access=true"]
        argv += [word for path in call.writable for word in ("--add-dir", str(path))]
        return [*argv, "-s", "workspace-write", "-"]

    def transcript(self) -> "CodexTranscript":
        return CodexTranscript()

    def loads_agents_md(self, tree: Path) -> bool:
        return True

    def state_paths(self) -> list[Path]:
        return [_home()]


class CodexTranscript:
    def __init__(self) -> None:
        self._text = ""
        self._completed = False
        self._failure: str | None = None
        self._denied: list[str] = []
        self._event: object = None

    def feed(self, line: bytes) -> bool:
        self._event = parse_event(line)
        # Events and items of the type "error" can be mere retries, so they are passed over.
        match self._event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self._text = text
            case {"type": "item.completed", "item": {"status": "declined"} as item}:
                self._denied.append(str(item.get("command") or item.get("type")))
            case {"type": "turn.completed"}:
                self._completed = True
                return True
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self._failure = message
                return True
        return False

    def doing(self) -> str:
        match self._event:
            case {"type": "item.started", "item": {"command": str(command)}}:
                return f"Run {command}"
            case {"type": "item.completed", "item": {"changes": [{"path": str(path)}, *_]}}:
                return f"Edit {path}"
            case {"type": "item.completed", "item": {"text": str(text)}}:
                return text
        return ""

    def reply(self, finished: Finished) -> Reply:
        if self._failure is not None:
            return Reply(self._failure, trouble=trouble_in(self._failure, Trouble.FAILED))
        if not self._completed:
            return without_result(finished)
        return Reply(self._text, denied_writes=tuple(self._denied))
