"""One call as the protocol has it: greet the agent, open a session, and prompt it."""

import json
import re
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, WIRE_VALIDATION_CONTEXT, RequestError, schema
from pydantic import BaseModel, ValidationError

from orchestrator import __version__
from orchestrator.adapters.agents.acp.connection import (
    Calls,
    ProtocolBroken,
    RpcCall,
    RpcConnection,
)
from orchestrator.adapters.agents.acp.permissions import Permissions
from orchestrator.adapters.agents.acp.programs import Program
from orchestrator.adapters.agents.acp.transcript import AcpTranscript, in_words
from orchestrator.adapters.agents.acp.usage import AcpUsage
from orchestrator.adapters.agents.child import trouble_in
from orchestrator.adapters.agents.protocol import Reply, Trouble
from orchestrator.adapters.prices import acp_tokens
from orchestrator.core.text import shorten
from orchestrator.system.process import Finished
from orchestrator.system.redaction import redact_output

SECONDS_TO_GREET = 60
_MOST_TURNS = 10
_GO_ON = (
    "That was refused, and nobody is here to allow it. Do not try it again. Go on without it, and "
    "end with the answer that was asked for."
)
# The protocol leaves the names of modes to each agent. The first that it has is taken.
_READING_MODES = ("read-only", "ask", "default")
_WORKING_MODES = ("default", "build", "agent", "code", "auto")
# In the first two it cannot work, and in the others it would use any MCP tool unasked.
_MODES_TO_LEAVE = ("plan", "read-only", "yolo", "bypassPermissions")
_AUTH_REQUIRED = RequestError.auth_required().code
# Gemini CLI and Qwen Code give the HTTP status of their model's API as the code.
_TROUBLES = {
    _AUTH_REQUIRED: Trouble.LOGGED_OUT,
    RequestError.quota_exceeded().code: Trouble.USAGE_LIMIT,
    RequestError.overloaded().code: Trouble.OVERLOADED,
    401: Trouble.LOGGED_OUT,
    402: Trouble.NO_CREDIT,
    403: Trouble.LOGGED_OUT,
    404: Trouble.NO_MODEL,
    429: Trouble.USAGE_LIMIT,
    **dict.fromkeys(range(500, 530), Trouble.OVERLOADED),
}

_Message = TypeVar("_Message", bound=BaseModel)


@dataclass(frozen=True)
class Topic:
    """What a dialogue is about."""

    prompt: str
    """If it is empty, the dialogue ends once the session is open, and nothing is spent."""
    folder: Path
    model: str | None
    """One that is still to be chosen."""
    permissions: Permissions


@dataclass(frozen=True)
class _Choice:
    """A session's mode or model."""

    current: str
    offered: list[str]
    choose: Callable[[str], RpcCall]


class Dialogue:
    def __init__(
        self, program: Program, topic: Topic, usage: AcpUsage, doing: Callable[[str], None]
    ) -> None:
        self._program = program
        self._topic = topic
        self._usage = usage
        self._transcript = AcpTranscript(program, usage, doing)
        self._session = ""
        self._stop_reason = ""
        self._otherwise = Trouble.CANNOT_START
        """What an error means at this point, unless it says more."""
        self._was_a_piece = False
        self.connection = RpcConnection(self._calls(), self._serve)

    def feed(self, line: bytes) -> bool:
        """Returns whether the line holds a piece of a text. No log should have those, since a
        secret that is spread over several cannot be masked."""
        self._was_a_piece = False
        self.connection.feed(line)
        return self._was_a_piece

    def _calls(self) -> Calls:
        greeting = schema.InitializeRequest(
            protocol_version=PROTOCOL_VERSION,
            # It gets no files or terminal from us, so all that it does stays in its sandbox.
            client_capabilities=schema.ClientCapabilities.model_validate(
                {"session": {"tokenUsage": {}}}
            ),
            client_info=schema.Implementation(name="compound", version=__version__),
        )
        answer = yield RpcCall("initialize", greeting, SECONDS_TO_GREET)
        version = _parsed(schema.InitializeResponse, answer).protocol_version
        if version != PROTOCOL_VERSION:
            raise ProtocolBroken(f"speaks protocol version {version}, not {PROTOCOL_VERSION}")
        opened = yield from self._open_session()
        session = _parsed(schema.NewSessionResponse, opened)
        self._session = session.session_id
        yield from self._choose_mode(self._modes(session))
        yield from self._choose_model(self._models(session, opened))
        if self._topic.prompt:
            yield from self._prompt(self._topic.prompt)

    def _open_session(self) -> Generator[RpcCall, Any, Any]:
        request = schema.NewSessionRequest(cwd=str(self._topic.folder), mcp_servers=[])
        opening = RpcCall("session/new", request, SECONDS_TO_GREET)
        try:
            return (yield opening)
        except RequestError as error:
            if error.code != _AUTH_REQUIRED or not self._program.auth_method:
                raise
        self._otherwise = Trouble.LOGGED_OUT
        login = schema.AuthenticateRequest(method_id=self._program.auth_method)
        yield RpcCall("authenticate", login, SECONDS_TO_GREET)
        self._otherwise = Trouble.CANNOT_START
        return (yield opening)

    def _choose_mode(self, modes: _Choice | None) -> Calls:
        if modes is None:
            return
        offered = {mode.rpartition("#")[2]: mode for mode in modes.offered}
        wanted = [*_READING_MODES] if self._topic.permissions.reads_only else []
        if modes.current.rpartition("#")[2] in _MODES_TO_LEAVE:
            wanted += _WORKING_MODES
        mode = next((offered[name] for name in wanted if name in offered), modes.current)
        if mode != modes.current:
            yield modes.choose(mode)

    def _choose_model(self, models: _Choice | None) -> Calls:
        wanted = self._topic.model
        if models and wanted and wanted != models.current:
            self._otherwise = Trouble.NO_MODEL
            yield models.choose(wanted)
        if name := self._usage.model or (models and models.current):
            # OpenCode puts a provider before the name, and Qwen Code puts its login around it.
            self._usage.model = re.sub(r"^.*[/|]|\(.*\)$", "", name[:200])

    def _modes(self, session: schema.NewSessionResponse) -> _Choice | None:
        if (option := self._option(session, "mode")) or not session.modes:
            return option

        def choose(mode: str) -> RpcCall:
            request = schema.SetSessionModeRequest(session_id=self._session, mode_id=mode)
            return RpcCall("session/set_mode", request, SECONDS_TO_GREET)

        offered = [mode.id for mode in session.modes.available_modes]
        return _Choice(session.modes.current_mode_id, offered, choose)

    def _models(self, session: schema.NewSessionResponse, opened: Any) -> _Choice | None:
        """`models` has left the protocol, and agents that are older than its successor send it."""

        def choose(model: str) -> RpcCall:
            request = {"sessionId": self._session, "modelId": model}
            return RpcCall("session/set_model", request, SECONDS_TO_GREET)

        match self._option(session, "model"), opened:
            case None, {"models": {"currentModelId": str(current)}}:
                return _Choice(current, [], choose)
        return self._option(session, "model")

    def _option(self, session: schema.NewSessionResponse, category: str) -> _Choice | None:
        options = session.config_options or ()
        selects = (o for o in options if isinstance(o, schema.SessionConfigOptionSelect))
        if (option := next((o for o in selects if o.category == category), None)) is None:
            return None

        def choose(value: str) -> RpcCall:
            request = schema.SetSessionConfigOptionSelectRequest(
                session_id=self._session, config_id=option.id, value=value
            )
            return RpcCall("session/set_config_option", request, SECONDS_TO_GREET)

        values = (o for o in option.options if isinstance(o, schema.SessionConfigSelectOption))
        return _Choice(option.current_value, [o.value for o in values], choose)

    def _prompt(self, prompt: str) -> Calls:
        self._otherwise = Trouble.FAILED
        for text in (prompt, *[_GO_ON] * (_MOST_TURNS - 1)):
            self._transcript.begin_turn(text)
            block = schema.TextContentBlock(type="text", text=text)
            request = schema.PromptRequest(session_id=self._session, prompt=[block])
            result = yield RpcCall("session/prompt", request)
            self._stop_reason = _parsed(schema.PromptResponse, result).stop_reason
            # The SDK's type leaves `usage` out, since it is not stable yet.
            tokens = acp_tokens(result.get("usage"), self._program.counts_thoughts_apart)
            self._usage.used_in_the_turn(tokens, _models_used(result))
            self._transcript.end_turn()
            if not self._transcript.ended_at_a_refusal:
                return

    def _serve(self, method: str, params: Any) -> BaseModel | None:
        try:
            if method == "session/request_permission":
                return self._permit(_validated(schema.RequestPermissionRequest, params))
            if method == "session/update":
                self._follow(_validated(schema.SessionNotification, params))
                return None
        except ValidationError as error:  # A newer agent may know more kinds of update.
            raise RequestError.invalid_params() from error
        raise RequestError.method_not_found(method)

    def _follow(self, notification: schema.SessionNotification) -> None:
        pieces = schema.AgentMessageChunk | schema.AgentThoughtChunk
        self._was_a_piece = isinstance(notification.update, pieces)
        if notification.session_id == self._session:
            self._transcript.follow(notification)

    def _permit(self, request: schema.RequestPermissionRequest) -> BaseModel:
        use = self._transcript.use_in(request.tool_call)
        options = {option.kind: option.option_id for option in reversed(request.options)}
        # An answer for always may be saved among the user's rules.
        chosen = options.get("allow_once") or options.get("allow_always")
        if chosen and self._topic.permissions.allow(use):
            self._transcript.allow(use)
        else:
            self._transcript.deny(use)
            chosen = options.get("reject_once")
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen)
            if chosen
            else schema.DeniedOutcome(outcome="cancelled")
        )

    def reply(self, finished: Finished) -> Reply:
        reply = self._outcome(finished)
        if reply.trouble in _TROUBLES.values() and not self._transcript.has_used_a_tool:
            self._usage.was_turned_away()
        return replace(reply, denied=tuple(map(in_words, self._transcript.denied)))

    def _outcome(self, finished: Finished) -> Reply:
        connection = self.connection
        if isinstance(connection.error, ProtocolBroken):
            is_login = self._otherwise is Trouble.LOGGED_OUT
            trouble = Trouble.LOGGED_OUT if is_login else Trouble.CANNOT_START
            return self._failure(str(connection.error), finished, trouble)
        if finished.timed_out and connection.awaited.method != "session/prompt":
            how = f"gave no answer to `{connection.awaited.method}`"
            return self._failure(how, finished, Trouble.CANNOT_START)
        if finished.timed_out:
            return Reply("", trouble=Trouble.TIMED_OUT)
        if connection.error:
            return self._reply_to(connection.error)
        if not connection.is_done:
            awaited = connection.awaited.method
            how = f"ended with exit status {finished.status} before it answered `{awaited}`"
            return self._failure(how, finished, Trouble.CANNOT_START)
        return replace(self._answer(), cost_usd=self._usage.reported_usd)

    def _answer(self) -> Reply:
        text, last = self._transcript.answer, self._transcript.last_piece
        if self._stop_reason not in ("end_turn", ""):
            return Reply(f"It stopped early ({self._stop_reason}). {text}", trouble=Trouble.FAILED)
        if self._program.failure and re.match(self._program.failure, last):
            return Reply(last, trouble=trouble_in(last, Trouble.FAILED))
        return Reply(text)

    def _reply_to(self, error: RequestError) -> Reply:
        said = f"{error} {json.dumps(error.data)}" if error.data else str(error)
        trouble = _TROUBLES.get(error.code) or trouble_in(said, self._otherwise)
        if trouble is Trouble.CANNOT_START:
            said = f"{self._program.title} refused `{self.connection.awaited.method}`: {said}"
        return Reply(said, trouble=trouble, resets_at=_resets_at(error.data))

    def _failure(self, how: str, finished: Finished, trouble: Trouble) -> Reply:
        said = f"{self._program.title} {how}."
        if stray := self.connection.stray_line:
            said += f" In place of the protocol it printed: {shorten(redact_output(stray), 120)}"
        if complaint := redact_output(finished.stderr).strip()[-250:]:
            said += f" Its last words: {complaint}"
        return Reply(said, trouble=trouble)


def _validated(kind: type[_Message], value: object) -> _Message:
    return kind.model_validate(value, context=WIRE_VALIDATION_CONTEXT)


def _parsed(kind: type[_Message], result: object) -> _Message:
    try:
        return _validated(kind, result)
    except ValidationError as error:
        first = error.errors()[0]
        why = ": ".join((*map(str, first["loc"][:1]), first["msg"]))
        raise ProtocolBroken(f"gave an answer that is no {kind.__name__} ({why})") from error


def _models_used(result: dict[str, Any]) -> list[str]:
    """Only Gemini CLI names them."""
    match result:
        case {"_meta": {"quota": {"model_usage": list(entries)}}}:
            names = (entry.get("model") for entry in entries if isinstance(entry, dict))
            return [name for name in names if isinstance(name, str)]
    return []


def _resets_at(data: Any) -> float | None:
    with suppress(TypeError, KeyError, ValueError, OverflowError):
        return datetime.fromisoformat(data["resetsAt"]).timestamp()
    return None
