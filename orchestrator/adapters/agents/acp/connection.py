"""The client's end of JSON-RPC, as bytes in and bytes out.

The SDK's own connection needs asyncio's streams. The child's pipes belong to `system.process`,
which bounds its time and memory, so only the SDK's message types are used.
"""

import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from acp import RequestError
from pydantic import BaseModel

from orchestrator.adapters.agents.child import parse_event
from orchestrator.core.working_time import working_time

# A banner or a few log lines on its stdout do not end the dialogue.
_MOST_STRAY_LINES_IN_A_ROW = 100
_MOST_UNREAD_MESSAGES = 1000


class ProtocolBroken(Exception):
    """The text completes a sentence that begins with the agent's name."""


@dataclass(frozen=True)
class RpcCall:
    method: str
    params: BaseModel | dict[str, str]
    seconds: float = float("inf")
    """How long the answer may take."""


Calls = Generator[RpcCall, Any, None]
"""It is sent the result of each call, or has the agent's `RequestError` thrown in."""


class RpcConnection:
    def __init__(self, calls: Calls, serve: Callable[[str, Any], BaseModel | None]) -> None:
        """`serve` gets the agent's requests and notifications. It may raise a `RequestError`."""
        self.is_done = False
        self.error: RequestError | ProtocolBroken | None = None
        self.stray_line = ""
        """The first thing that it printed in place of a message."""
        self._calls = calls
        self._serve = serve
        self._unsent: list[bytes] = []
        self._stray_lines = 0
        self._id = 0
        self._go_on(lambda: next(calls))

    def take_unsent(self) -> bytes:
        unsent, self._unsent = self._unsent, []
        return b"".join(unsent)

    def is_broken(self) -> bool:
        if not self.is_done and working_time() > self._due:
            call = self.awaited
            self._break(f"gave no answer to `{call.method}` in {call.seconds:g} seconds")
        return isinstance(self.error, ProtocolBroken)

    def feed(self, line: bytes) -> None:
        message = parse_event(line)
        match message:
            case {"method": str(method)}:
                self._answer(method, message)
            case {"id": _, "result": _} | {"id": _, "error": dict()}:
                if message["id"] == self._id and not self.is_done:
                    self._take_answer(message)
            case _:
                self._take_stray(line)
                return
        self._stray_lines = 0

    def _take_answer(self, message: dict[str, Any]) -> None:
        if not isinstance(error := message.get("error"), dict):
            self._go_on(lambda: self._calls.send(message["result"]))
            return
        code = error["code"] if type(error.get("code")) is int else 0
        failure = RequestError(code, str(error.get("message", "")), error.get("data"))
        self._go_on(lambda: self._calls.throw(failure))

    def _take_stray(self, line: bytes) -> None:
        self.stray_line = self.stray_line or line[:20_000].decode(errors="replace").strip()
        self._stray_lines += 1
        if self._stray_lines > _MOST_STRAY_LINES_IN_A_ROW:
            self._break("prints text that is not the Agent Client Protocol")

    def _answer(self, method: str, message: dict[str, Any]) -> None:
        try:
            answer = {"result": _as_json(self._serve(method, message.get("params")))}
        except RequestError as error:
            answer = {"error": error.to_error_obj()}
        if isinstance(message.get("id"), int | str):
            self._send({"id": message["id"], **answer})

    def _go_on(self, step: Callable[[], RpcCall]) -> None:
        try:
            self.awaited = call = step()
        except StopIteration:
            self.is_done = True
        except (RequestError, ProtocolBroken) as error:
            self.is_done, self.error = True, error
        else:
            self._id += 1
            self._due = working_time() + call.seconds
            self._send({"id": self._id, "method": call.method, "params": _as_json(call.params)})

    def _send(self, message: dict[str, Any]) -> None:
        if len(self._unsent) >= _MOST_UNREAD_MESSAGES:
            self._break("keeps asking, and does not read the answers")
        else:
            self._unsent.append(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _break(self, how: str) -> None:
        if not self.is_done:
            self.is_done, self.error = True, ProtocolBroken(how)


def _as_json(value: BaseModel | dict[str, str] | None) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, exclude_none=True, exclude_unset=True)
    return value
