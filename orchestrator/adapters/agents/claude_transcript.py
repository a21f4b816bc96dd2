"""Reading Claude Code's events."""

from typing import Any

from orchestrator.adapters.agents.protocol import Reply, Trouble, parse_event, without_result
from orchestrator.adapters.prices import reported_usd
from orchestrator.system.process import Finished

_ERRORS = {
    "authentication_failed": Trouble.LOGGED_OUT,
    "billing_error": Trouble.NO_CREDIT,
    "model_not_found": Trouble.NO_MODEL,
    "rate_limit": Trouble.USAGE_LIMIT,
    "server_error": Trouble.OVERLOADED,
    "overloaded": Trouble.OVERLOADED,
}
_WRITING_TOOLS = {"Write", "Edit", "MultiEdit", "NotebookEdit"}
# The argument that says most about a tool's call. `cmd` and `path` are Amp's.
_TELLING_ARGUMENTS = ("command", "cmd", "pattern", "file_path", "path", "url", "query", "skill")


class ClaudeTranscript:
    def __init__(self) -> None:
        self._result: dict[str, Any] = {}
        self._error: object = None
        self._resets_at: float | None = None
        self._message: object = None

    def feed(self, line: bytes) -> bool:
        self._message = None
        match parse_event(line):
            case {"type": "assistant", **rest}:
                self._error = rest.get("error")
                self._message = rest.get("message")
            case {
                "type": "rate_limit_event",
                "rate_limit_info": {"status": "rejected", "resetsAt": int(at) | float(at)},
            }:
                self._resets_at = at
            case {"type": "result"} as result:
                self._result = result
                return True
        return False

    def doing(self) -> str:
        match self._message:
            case {"content": [*_, {"type": "tool_use", "name": str(tool), "input": dict(given)}]}:
                telling = next((given[name] for name in _TELLING_ARGUMENTS if name in given), "")
                return f"{tool} {telling}"
            case {"content": [*_, {"type": "text", "text": str(text)}]}:
                return text
            case {"content": [*_, {"type": "thinking"}]}:
                return "Thinking"
        return ""

    def reply(self, finished: Finished) -> Reply:
        result = self._result
        if not result:
            return without_result(finished)
        cost = reported_usd(result.get("total_cost_usd"))
        denials = result.get("permission_denials")
        denied = tuple(filter(None, map(_denied_write, denials))) if type(denials) is list else ()
        text = str(result.get("result") or result.get("errors") or result.get("error") or "")
        return Reply(text, cost, self._trouble(), self._resets_at, denied)

    def _trouble(self) -> Trouble | None:
        # An API failure keeps the subtype "success", so only is_error tells.
        if not self._result.get("is_error"):
            return None
        if self._result.get("subtype") == "error_max_budget_usd":
            return Trouble.OVER_BUDGET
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


def _denied_write(denial: object) -> str | None:
    match denial:
        case {"tool_name": str(tool), "tool_input": {"file_path": str(path)}} if (
            tool in _WRITING_TOOLS
        ):
            return path
        case {"tool_name": str(tool)} if tool in _WRITING_TOOLS:
            return tool
    return None
