"""Reading Codex's events."""

from orchestrator.adapters.agents.failures import trouble_in
from orchestrator.adapters.agents.protocol import Reply, Trouble, parse_event, without_result
from orchestrator.system.process import Finished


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
