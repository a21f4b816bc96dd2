"""Prices the model's replies as Claude Code's events tell of them."""

from dataclasses import dataclass, replace
from typing import Any

from orchestrator.adapters.agents.metering import Metering
from orchestrator.adapters.agents.protocol import parse_event
from orchestrator.adapters.prices import CHARACTERS_A_TOKEN, Tokens, anthropic_tokens, price

# Pricing takes half a millisecond, and an event comes for every few words.
_CHARACTERS_A_PRICING = 300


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
    The final count is in a `stream_event`, and until then the reply's length has to do.

    A subagent's replies have no `stream_event`. Its last has no event at all, and the usage of
    that one comes with the tool's result.
    """

    def __init__(self) -> None:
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
                earlier = reply.streamed_characters // _CHARACTERS_A_PRICING
                reply.streamed_characters += sum(len(t) for t in texts if isinstance(t, str))
                if reply.streamed_characters // _CHARACTERS_A_PRICING == earlier:
                    return None
            case {"type": "message_delta", "usage": usage} if reply:
                _raise_to(reply, usage)
                reply.is_counted = True
            case _:
                return None
        return reply

    def _reply_of(self, message: dict[str, Any]) -> _ModelReply:
        reply = _ModelReply(_name(message.get("model")), Tokens())
        if name := _name(message.get("id")):  # One without comes only once.
            reply = self._by_id.setdefault(name, reply)
        _raise_to(reply, message.get("usage"))
        return reply


class AmpUsage(ClaudeUsage):
    """Amp's events follow Claude Code's. It takes no budget, and may leave the usage out."""

    @property
    def metering(self) -> Metering:
        return Metering.AS_IT_WORKS if self._replies_usd else Metering.AT_THE_END


def _raise_to(reply: _ModelReply, usage: object) -> None:
    """Each count is the reply's total so far, and a later event may leave any of them out."""
    told, known = anthropic_tokens(usage), reply.tokens
    if not told.cache_write_for_an_hour:  # Only the first event says how long the cache lasts.
        told = told.beyond(Tokens(cache_write=known.cache_write_for_an_hour))
    reply.tokens = known + told.beyond(known)


def _name(value: object) -> str | None:
    return value if isinstance(value, str) else None
