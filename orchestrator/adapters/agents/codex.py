"""Codex: how it is started, what its events say, and what its tokens cost."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from orchestrator.adapters.agents.child import (
    call_child,
    parse_event,
    program,
    trouble_in,
    without_result,
)
from orchestrator.adapters.agents.logins import codex_home
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.adapters.prices import Tokens, codex_tokens, openai_tokens, price
from orchestrator.adapters.stacks import manifests
from orchestrator.core.text import printable
from orchestrator.system import process
from orchestrator.system.errors import NotLoggedIn
from orchestrator.system.process import Finished

_PACKAGE = "@openai/codex"
_LOGGER = "codex_otel.trace_safe"
_WITH_USAGE_LOG = (
    "/bin/sh",
    "-c",
    'export RUST_LOG="${RUST_LOG:-error},' + _LOGGER + '[{input_token_count}]=info"; exec "$@"',
    "codex",
)
"""Goes before Codex's command line."""
_COUNT = re.compile(r"(?<!\S)(\w+)_token_count=(\d{1,15})")
_MODEL = re.compile(r'(?<!\S)model="?([^\s"]+)')


class Codex:
    name = "codex"
    is_priced = True
    login_fix = "Run `codex login`, or set CODEX_API_KEY."

    def check_ready(self, variables: Mapping[str, str]) -> None:
        argv = [program("codex", _PACKAGE), "login", "status"]
        # Neither of these needs a login, and `login status` knows nothing of them.
        own_provider = "model_provider" in manifests.read(codex_home().folder / "config.toml")
        if own_provider or variables.get("CODEX_API_KEY"):
            return
        status = process.run(argv, cwd=Path(tempfile.gettempdir()), env=variables, timeout=30)
        if not status.ok and "Not logged in" in status.output:
            raise NotLoggedIn("Codex is not logged in.", self.login_fix)

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        argv = self._argv(request, tree)
        return call_child(argv, request, tree, CodexTranscript(), CodexUsage(request.model))

    def _argv(self, request: AgentRequest, tree: AgentTree) -> list[str]:
        argv = [*_WITH_USAGE_LOG, program("codex", _PACKAGE), "exec", "--json", "--ephemeral"]
        argv += ["-m", request.model] if request.model else []
        if tree.is_confined:  # Its own cannot start inside ours, which keeps a reader from writing.
            return [*argv, "-s", "danger-full-access", "-"]
        if request.read_only:
            return [*argv, "-s", "read-only", "-"]
        # Installing a dependency and starting a server on COMPOUND_PORT both need the network.
        argv += ["-c", "sandbox_workspace_write.network_access=true"]
        argv += ["--add-dir", str(tree.home)]
        return [*argv, "-s", "workspace-write", "-"]

    def loads_agents_md(self, tree: Path) -> bool:
        return True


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


class CodexUsage:
    """Its events name no model, and count tokens only at the end. Its log has both per reply."""

    def __init__(self, model: str | None) -> None:
        """`model` is the one that it was asked to use, if any."""
        self._model = model
        self._logged, self._logged_usd = Tokens(), 0.0
        self._total = Tokens()

    @property
    def metering(self) -> Metering:
        return Metering.AS_IT_WORKS if self._logged else Metering.AT_THE_END

    @property
    def usd(self) -> float:
        return self._logged_usd + price(self._total.beyond(self._logged), self._model)

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        if is_stderr:
            return self._read_log(printable(line.decode(errors="replace")))
        if (event := parse_event(line)).get("type") == "turn.completed":
            self._total = codex_tokens(event.get("usage"))
        return False

    def _read_log(self, line: str) -> bool:
        entry = line.partition(f" {_LOGGER}: ")[2]
        counts = {kind: int(number) for kind, number in _COUNT.findall(entry)}
        if "input" not in counts:
            return False
        kinds = ("input", "cached", "cache_write", "output")
        tokens = openai_tokens(*(counts.get(kind, 0) for kind in kinds))
        self._model = named[1] if (named := _MODEL.search(entry)) else self._model
        self._logged += tokens
        self._logged_usd += price(tokens, self._model)
        return True
