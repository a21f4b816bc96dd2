"""Follows a session's updates: what the agent does, what it answers, and what it uses."""

import re
from collections.abc import Callable
from dataclasses import replace

from acp import schema

from orchestrator.adapters.agents.acp.permissions import ToolUse
from orchestrator.adapters.agents.acp.programs import Program
from orchestrator.adapters.agents.acp.usage import AcpUsage
from orchestrator.adapters.prices import Tokens, acp_tokens

_LONGEST_ANSWER = 1_000_000
_MOST_CALLS_REMEMBERED = 1000
_VERBS = {"execute": "Run", "edit": "Edit", "read": "Read", "delete": "Delete", "fetch": "Fetch"}

ToolCall = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


class AcpTranscript:
    def __init__(self, program: Program, usage: AcpUsage, doing: Callable[[str], None]) -> None:
        self.denied: list[ToolUse] = []
        self.last_piece = ""
        """Of its text."""
        self._program = program
        self._usage = usage
        self._doing = doing
        self._step = ""
        self._calls: dict[str, ToolUse] = {}
        self._text = ""
        """What it has said since its last call of a tool."""
        self._earlier_text = ""
        self._message_id: str | None = None
        self._was_just_refused = False
        self._awaits_its_model = True

    @property
    def answer(self) -> str:
        return self._text.strip() or self._earlier_text

    @property
    def ended_at_a_refusal(self) -> bool:
        """Some take a refusal for their user's wish to speak, and stop."""
        return self._was_just_refused and not self._text.strip()

    @property
    def has_used_a_tool(self) -> bool:
        return bool(self._calls)

    def begin_turn(self, prompt: str) -> None:
        self._usage.read(len(prompt))
        self._text = self.last_piece = ""
        self._was_just_refused, self._awaits_its_model = False, True

    def end_turn(self) -> None:
        self._show(self._text.strip())

    def follow(self, notification: schema.SessionNotification) -> None:
        usage = self._usage
        match update := notification.update:
            case schema.AgentMessageChunk():
                self._follow_message(update)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._hear(len(text))
                self._show("Thinking")
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._follow_call(update)
            case schema.SessionUpdateTokenUsage():
                usage.used_in_a_request(_tokens(update.usage), update.model)
            case schema.UsageUpdate():
                if update.cost and update.cost.currency.upper() == "USD":
                    usage.cost(update.cost.amount)
                else:
                    usage.has_context_of(update.used)
                if update.cumulative_usage:
                    usage.used_so_far(_tokens(update.cumulative_usage))

    def use_in(self, call: ToolCall) -> ToolUse:
        """Each message about a call holds only the fields that changed."""
        known = self._calls.get(call.tool_call_id) or self._begin_call(call)
        given = call.raw_input if isinstance(call.raw_input, dict) else {}
        command = given.get("command")
        # Qwen Code's title for an MCP tool is only the JSON of its arguments.
        is_json = (call.title or "").startswith("{")
        title = f"A tool with the arguments {call.title}" if is_json else call.title
        use = self._calls[call.tool_call_id] = replace(
            known,
            kind=call.kind or known.kind,
            title=command if isinstance(command, str) else title or known.title,
            path=call.locations[0].path if call.locations else known.path,
        )
        return use

    def allow(self, use: ToolUse) -> None:
        """Qwen Code announces a call that it asks about in no other way."""
        self._show(in_words(use))

    def deny(self, use: ToolUse) -> None:
        self._was_just_refused = True
        if use not in self.denied and len(self.denied) < _MOST_CALLS_REMEMBERED:
            self.denied.append(use)
        self._show(f"Denied: {in_words(use)}")

    def _follow_message(self, chunk: schema.AgentMessageChunk) -> None:
        meta = chunk.field_meta or {}
        text = chunk.content.text if isinstance(chunk.content, schema.TextContentBlock) else ""
        if re.fullmatch(self._program.notice, text):
            self._show(text)
        elif text:
            self._hear(len(text))
            if meta.get("reset"):  # Gemini CLI asked its model again.
                self._text = ""
            if self._text and chunk.message_id != self._message_id:
                self._text += "\n"
            if "parentToolCallId" not in meta:  # Qwen Code's mark on a subagent's words.
                self._text = (self._text + text)[-_LONGEST_ANSWER:]
                self._message_id, self.last_piece = chunk.message_id, text
        self._usage.used_in_a_request(acp_tokens(meta.get("usage")))

    def _begin_call(self, call: ToolCall) -> ToolUse:
        self._hear(0)
        self._was_just_refused = False
        # Its text is shown only once it is whole, since half a secret cannot be masked.
        self._show(self._text.strip())
        self._earlier_text, self._text, self.last_piece = self.answer, "", ""
        if len(self._calls) >= _MOST_CALLS_REMEMBERED:
            del self._calls[next(iter(self._calls))]
        names = filter(None, (call.tool_call_id, call.title))
        return ToolUse(is_built_in=any(re.fullmatch(self._program.own_tools, n) for n in names))

    def _follow_call(self, call: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        earlier, use = self._calls.get(call.tool_call_id), self.use_in(call)
        if call.raw_input and use != earlier:
            self._usage.wrote(len(str(call.raw_input)))
        has_ended = call.status in ("completed", "failed")
        # OpenCode announces a call by the tool's name, before it knows the arguments.
        is_bare = not use.path and re.fullmatch(self._program.own_tools, use.title)
        if (earlier is None or not has_ended) and not is_bare:
            self._show(in_words(use))
        if has_ended:
            result, by_rule = _result_of(call), self._program.denied_by_rule
            self._usage.read(len(result))
            self._awaits_its_model = True
            if call.status == "failed" and by_rule and re.search(by_rule, result[:1000]):
                self.deny(replace(use, title=use.title or result[:200]))

    def _hear(self, characters: int) -> None:
        if self._awaits_its_model:
            self._awaits_its_model = False
            self._usage.asked_its_model()
        self._usage.wrote(characters)

    def _show(self, step: str) -> None:
        if step and step != self._step:
            self._step = step
            self._doing(step)


def in_words(use: ToolUse) -> str:
    what = use.title if use.kind == "execute" else use.path or use.title
    return f"{_VERBS[use.kind]} {what}" if what and use.kind in _VERBS else use.title


def _tokens(usage: schema.Usage | schema.CumulativeUsage) -> Tokens:
    return acp_tokens(usage.model_dump(by_alias=True))


def _result_of(call: ToolCall) -> str:
    blocks = (c.content for c in call.content or () if isinstance(c, schema.ContentToolCallContent))
    text = "\n".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))
    match call.raw_output:
        case {"message": str(message)}:
            return text or message
    return text or str(call.raw_output or "")
