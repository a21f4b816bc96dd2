"""Claude Code: how it is started, what its events say, and what its tokens cost."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.adapters.agents.child import (
    CHARACTERS_A_PRICING,
    ask_program,
    call_child,
    executable,
    npm_install,
    parse_event,
    without_result,
)
from orchestrator.adapters.agents.claude_settings import reading_flags, working_flags
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.adapters.prices import (
    CHARACTERS_A_TOKEN,
    Tokens,
    anthropic_tokens,
    price,
    reported_usd,
)
from orchestrator.adapters.stacks.manifests import table
from orchestrator.system.errors import NotLoggedIn
from orchestrator.system.process import Finished
from orchestrator.system.project import Project

_INSTALL = npm_install("@anthropic-ai/claude-code")
_ERRORS = {
    "authentication_failed": Trouble.LOGGED_OUT,
    "billing_error": Trouble.NO_CREDIT,
    "model_not_found": Trouble.NO_MODEL,
    "rate_limit": Trouble.USAGE_LIMIT,
    "server_error": Trouble.OVERLOADED,
    "overloaded": Trouble.OVERLOADED,
}
# It comes as a 429, and no wait ends it.
_NEEDS_CREDIT = re.compile(r"(?:usage credits|extra usage) (?:is |are )?required", re.IGNORECASE)
_LONGEST_COMMAND = "BASH_MAX_TIMEOUT_MS"
_USUAL_COMMAND_SECONDS = 600
_MOST_ENDINGS = 100
# The argument that says most about a tool's call. `cmd` and `path` are Amp's.
_TELLING_ARGUMENTS = ("command", "cmd", "pattern", "file_path", "path", "url", "query", "skill")


class Claude:
    name = "claude"
    is_priced = True
    login_fix = (
        'Run `claude auth login`. To pay by API key instead, add "passEnv": ["ANTHROPIC_API_KEY"] '
        "to the config."
    )

    def __init__(self, project: Project) -> None:
        self._project = project

    def check_ready(self, variables: Mapping[str, str]) -> None:
        argv = [executable("claude", _INSTALL), "auth", "status"]
        status = ask_program(argv, variables)
        if parse_event(status.stdout.encode()).get("loggedIn") is False:
            raise NotLoggedIn("Claude Code is not logged in.", self.login_fix)

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        transcript = ClaudeTranscript(request.read_only)
        usage = ClaudeUsage(transcript.end_turn)
        return call_child(self._argv(request, tree), request, tree, transcript, usage)

    def _argv(self, request: AgentRequest, tree: AgentTree) -> list[str]:
        """Of two flags the later counts, so the user's can change only how it works."""
        project = self._project
        # A background task would keep the CLI alive, and give several results.
        argv = ["env", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"]
        if _LONGEST_COMMAND not in {*os.environ, *project.config.env}:
            seconds = max(request.command_seconds, _USUAL_COMMAND_SECONDS)
            argv.append(f"{_LONGEST_COMMAND}={seconds * 1000:.0f}")
        argv += [executable("claude", _INSTALL)]
        argv += [] if request.read_only else working_flags(project, tree)
        argv += project.config.agent_args
        argv += reading_flags(tree) if request.read_only else []
        argv += ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        argv += ["--include-partial-messages"]  # Only those count a reply's output tokens.
        argv += ["--max-budget-usd", f"{max(request.budget_usd, 0.01):.2f}"]
        return [*argv, "--model", request.model] if request.model else argv

    def loads_agents_md(self, tree: Path) -> bool:
        own = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        return not any((tree / name).exists() for name in own)


class ClaudeTranscript:
    def __init__(self, reads_only: bool = False) -> None:
        self._reads_only = reads_only
        self._result: dict[str, Any] = {}
        self._error: object = None
        self._resets_at: float | None = None
        self._message: object = None
        self._last_text = ""
        self._endings: list[str] = []
        """Its last words each time that it meant to stop. A Stop hook can make it go on."""

    def feed(self, line: bytes) -> bool:
        self._message = None
        match parse_event(line):
            case {"type": "assistant", **rest}:
                self._error = rest.get("error")
                self._message = rest.get("message")
                if not rest.get("parent_tool_use_id"):
                    self._follow_text()
            case {
                "type": "rate_limit_event",
                "rate_limit_info": {"status": "rejected", "resetsAt": int(at) | float(at)},
            }:
                self._resets_at = at
            case {"type": "result"} as result:
                self._result = result
                return True
        return False

    def _follow_text(self) -> None:
        match self._message:
            case {"content": [*_, {"type": "text", "text": str(text)}], **rest}:
                self._last_text = text
                if rest.get("stop_reason") == "end_turn":
                    self.end_turn()
            case {"content": [*_, {"type": "tool_use"}]}:
                self._last_text = ""

    def end_turn(self) -> None:
        if self._last_text.strip() and len(self._endings) < _MOST_ENDINGS:
            self._endings.append(self._last_text)
        self._last_text = ""

    def doing(self) -> str:
        match self._message:
            case {"content": [*_, {"type": "tool_use", "name": str(tool), "input": dict(given)}]}:
                return _in_words(tool, given)
            case {"content": [*_, {"type": "text", "text": str(text)}]}:
                return text
            case {"content": [*_, {"type": "thinking"}]}:
                return "Thinking"
        return ""

    def reply(self, finished: Finished) -> Reply:
        result = self._result
        if not result:
            return without_result(finished)
        cost, trouble = reported_usd(result.get("total_cost_usd")), self._trouble()
        text = str(result.get("result") or result.get("errors") or result.get("error") or "")
        if self._endings and not trouble and (self._endings[1:] or not text):
            # One that only reads can do nothing about a hook's question but reply to it.
            text = self._endings[0] if self._reads_only else "\n\n".join(self._endings)
        return Reply(text, cost, trouble, self._resets_at, tuple(self._denied()))

    def _denied(self) -> Iterator[str]:
        denials = self._result.get("permission_denials")
        for denial in denials if isinstance(denials, list) else ():
            match denial:
                case {"tool_name": str(tool), **rest}:
                    yield _in_words(tool, table(rest, "tool_input"))

    def _trouble(self) -> Trouble | None:
        # An API failure keeps the subtype "success", so only is_error tells.
        if not self._result.get("is_error"):
            return None
        if self._result.get("subtype") == "error_max_budget_usd":
            return Trouble.OVER_BUDGET
        if _NEEDS_CREDIT.search(str(self._result.get("result"))):
            return Trouble.NO_CREDIT
        if known := _ERRORS.get(str(self._error)):
            return known
        if self._result.get("terminal_reason") != "api_error":
            return Trouble.FAILED
        match self._result.get("api_error_status"):
            case 401 | 403:
                return Trouble.LOGGED_OUT
            case 429:
                return Trouble.USAGE_LIMIT
            case int(status) if status < 500:
                return Trouble.FAILED
            case _:
                return Trouble.OVERLOADED


def _in_words(tool: str, given: Mapping[str, object]) -> str:
    telling = next((given[name] for name in _TELLING_ARGUMENTS if name in given), "")
    return f"{tool} {telling}".rstrip()


@dataclass
class _ModelReply:
    model: str | None
    tokens: Tokens
    streamed_characters: int = 0
    block_characters: int = 0
    is_counted: bool = False
    """Its output tokens are the final ones."""
    usd: float = 0

    def price(self) -> float:
        guess = max(self.streamed_characters, self.block_characters) // CHARACTERS_A_TOKEN
        output = self.tokens.output if self.is_counted else max(self.tokens.output, guess)
        return price(replace(self.tokens, output=output), self.model)


class ClaudeUsage:
    """An `assistant` event repeats the usage from its reply's start, with next to no output.
    The final count is in a `stream_event`, and until then it is estimated from the length.

    A subagent's replies have no `stream_event`. Its last has no event at all, and the usage of
    that one comes with the tool's result.
    """

    def __init__(self, end_turn: Callable[[], None] = lambda: None) -> None:
        """`end_turn` is called when the model means to stop, which only a `stream_event` tells."""
        self._end_turn = end_turn
        self._replies_usd = 0.0
        self._total_usd = 0.0
        self._by_id: dict[str, _ModelReply] = {}
        self._streaming: _ModelReply | None = None

    @property
    def metering(self) -> Metering:
        return Metering.SELF_LIMITED

    @property
    def usd(self) -> float:
        return self._replies_usd or self._total_usd

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        event = {} if is_stderr else parse_event(line)
        if reply := self._reply_changed_by(event):
            earlier, reply.usd = reply.usd, reply.price()
            self._replies_usd += reply.usd - earlier
        elif event.get("type") == "result":
            self._total_usd = price(anthropic_tokens(event.get("usage")), None)
        return event.get("type") == "stream_event"

    def _reply_changed_by(self, event: dict[str, Any]) -> _ModelReply | None:
        match event:
            case {"type": "stream_event", "event": dict(part)}:
                return self._follow_stream(part)
            case {"type": "assistant", "message": {"usage": dict()} as message}:
                reply = self._reply_of(message)
                reply.block_characters += len(str(message.get("content", "")))
                # What the CLI says itself, such as an API's error, has no tokens.
                return reply if reply.tokens else None
            case {"type": "user", "tool_use_result": {"agentId": _, "usage": usage} as result}:
                return _ModelReply(_name(result.get("resolvedModel")), anthropic_tokens(usage))
        return None

    def _follow_stream(self, part: dict[str, Any]) -> _ModelReply | None:
        reply = self._streaming
        match part:
            case {"type": "message_start", "message": dict(message)}:
                reply = self._streaming = self._reply_of(message)
            case {"type": "content_block_delta", "delta": dict(delta)} if reply:
                texts = (delta.get(key) for key in ("text", "thinking", "partial_json"))
                earlier = reply.streamed_characters // CHARACTERS_A_PRICING
                reply.streamed_characters += sum(len(t) for t in texts if isinstance(t, str))
                if reply.streamed_characters // CHARACTERS_A_PRICING == earlier:
                    return None
            case {"type": "message_delta", "usage": usage} if reply:
                _raise_to(reply, usage)
                reply.is_counted = True
                if table(part, "delta").get("stop_reason") == "end_turn":
                    self._end_turn()
            case _:
                return None
        return reply

    def _reply_of(self, message: dict[str, Any]) -> _ModelReply:
        reply = _ModelReply(_name(message.get("model")), Tokens())
        if name := _name(message.get("id")):  # One without comes only once.
            reply = self._by_id.setdefault(name, reply)
        _raise_to(reply, message.get("usage"))
        return reply


def _raise_to(reply: _ModelReply, usage: object) -> None:
    """Each count is the reply's total so far, and a later event may leave any of them out."""
    told, known = anthropic_tokens(usage), reply.tokens
    if not told.cache_write_for_an_hour:  # Only the first event says how long the cache lasts.
        told = told.beyond(Tokens(cache_write=known.cache_write_for_an_hour))
    reply.tokens = known + told.beyond(known)


def _name(value: object) -> str | None:
    return value if isinstance(value, str) else None
