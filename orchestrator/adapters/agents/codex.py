"""Codex: how it is started, what its events say, and what its tokens cost."""

import re
import sys
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from orchestrator.adapters.agents.child import (
    ask_program,
    call_child,
    executable,
    npm_install,
    parse_event,
    trouble_in,
    without_result,
)
from orchestrator.adapters.agents.codex_settings import has_full_access, overrides, users_settings
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.adapters.prices import Tokens, codex_tokens, openai_tokens, price
from orchestrator.adapters.sandbox.places import caches
from orchestrator.core.text import printable
from orchestrator.system.errors import BadEnvironment, NotLoggedIn
from orchestrator.system.process import Finished
from orchestrator.system.project import Project

_INSTALL = npm_install("@openai/codex")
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
_REJECTED = re.compile(r'Rejected\(\\"(?:`(.{1,2000}?)` rejected|([^"\\\n]{1,200}))')
_NO_SANDBOX = re.compile(r".*(?:bwrap|namespace|landlock|seccomp).*", re.IGNORECASE)
_RESET = re.compile(
    r"try again at (?:(?P<month>\w{3} \d\d?)\w\w, (?P<year>\d{4}) )?(?P<time>\d\d?:\d\d [AP]M)",
    re.IGNORECASE,
)


class Codex:
    name = "codex"
    is_priced = True
    login_fix = "Run `codex login`, or set CODEX_API_KEY."

    def __init__(self, project: Project) -> None:
        self._project = project

    def check_ready(self, variables: Mapping[str, str]) -> None:
        argv = [executable("codex", _INSTALL), "login", "status"]
        settings = users_settings(self._project)
        # Neither of these needs a login, and `login status` knows nothing of them.
        if not ("model_provider" in settings or variables.get("CODEX_API_KEY")):
            status = ask_program(argv, variables)
            if not status.ok and "Not logged in" in status.output:
                raise NotLoggedIn("Codex is not logged in.", self.login_fix)
        if not (self._project.config.sandbox or has_full_access(settings)):
            _require_its_own_sandbox(variables)

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        argv = self._argv(request, tree)
        return call_child(argv, request, tree, CodexTranscript(), CodexUsage(request.model))

    def _argv(self, request: AgentRequest, tree: AgentTree) -> list[str]:
        project = self._project
        settings = users_settings(project)
        argv = [*_WITH_USAGE_LOG, executable("codex", _INSTALL), "exec", "--json", "--ephemeral"]
        argv += overrides(settings, project.root, tree.path, request.read_only)
        argv += project.config.agent_args
        argv += ["-m", request.model] if request.model else []
        # Its own sandbox cannot start inside ours, which keeps a reader from writing.
        if tree.is_confined or has_full_access(settings):
            return [*argv, "-s", "danger-full-access", "-"]
        if request.read_only:
            return [*argv, "-s", "read-only", "-"]
        # Installing a dependency and starting a server on COMPOUND_PORT both need the network.
        argv += ["-c", "sandbox_workspace_write.network_access=true"]
        named = map(project.path, project.config.writable_paths)
        for folder in filter(Path.is_dir, (tree.home, tree.path / ".git", *caches(), *named)):
            argv += ["--add-dir", str(folder)]
        return [*argv, "-s", "workspace-write", "-"]

    def loads_agents_md(self, tree: Path) -> bool:
        return True


def _require_its_own_sandbox(variables: Mapping[str, str]) -> None:
    """Where that cannot start, Codex itself still does, and each of its commands fails."""
    if sys.platform != "linux":
        return
    trial = ask_program([executable("codex", _INSTALL), "sandbox", "--", "true"], variables)
    if not trial.ok and (cause := _NO_SANDBOX.search(trial.output)):
        raise BadEnvironment(
            f"Codex's own sandbox cannot start here, so it could run no command: {cause[0][:300]}",
            'Take "sandbox": false out of the config, since compound\'s sandbox needs no user '
            'namespaces. Or set `sandbox_mode = "danger-full-access"` in Codex\'s config.toml.',
        )


def reset_in(failure: str, now: datetime) -> float | None:
    """It names the minute in local time, and the day unless that is today."""
    if not (named := _RESET.search(failure)):
        return None
    day = f"{named['month']} {named['year']}" if named["year"] else now.strftime("%b %d %Y")
    try:
        return datetime.strptime(f"{day} {named['time']}", "%b %d %Y %I:%M %p").timestamp() + 60
    except (ValueError, OverflowError):
        return None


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
                self._denied.append(f"Run {item.get('command') or item.get('type')}")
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
        if (failure := self._failure) is not None:
            trouble = trouble_in(failure, Trouble.FAILED)
            return Reply(failure, trouble=trouble, resets_at=reset_in(failure, datetime.now()))
        if not self._completed:
            return without_result(finished)
        # A command that a rule forbids has no event, and is only logged.
        logged = _REJECTED.findall(finished.stderr)
        by_rule = (f"Run {command}" if command else f"A command: {why}" for command, why in logged)
        return Reply(self._text, denied=(*self._denied, *by_rule))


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
