"""Reasons to block a task: before an attempt is paid for, and after one was rejected."""

import re

from orchestrator.core.checks import syntax_error
from orchestrator.core.text import count, one_line
from orchestrator.state.history import TaskHistory
from orchestrator.state.task import Task
from orchestrator.system.ports import is_listened_on

FIXED_PORT = re.compile(
    r"(?:https?://|curl [^|;&]*?)(?:localhost|127\.0\.0\.1|\[::1\]):(\d{2,5})\b"
)


def unusable_verify(task: Task) -> str | None:
    for command in task.verify:
        if error := syntax_error(command):
            return f"Its verify `{command}` is not valid shell: {one_line(error)}"
        for port in FIXED_PORT.findall(command):
            if is_listened_on(int(port)):
                return (
                    f"Its verify `{command}` would test whatever already listens on port {port}, "
                    "not this change. Have it start its own server on $COMPOUND_PORT."
                )
    return None


def reason_to_give_up(record: TaskHistory, max_attempts: int) -> str | None:
    if (last := record.last_rejection) is None:
        return None
    if last["kind"] == "blocked":
        return str(last["summary"])
    if record.attempts_used >= max_attempts:
        return f"It used its {count(max_attempts, 'attempt')}. {last['summary']}"
    if record.attempts_used >= 2:
        previous = record.rejections[-2]
        # Other tasks may have landed between the two, so the trees need not be the same.
        same = any(last.get(key) and last[key] == previous.get(key) for key in ("work", "change"))
        if same and last["kind"] == previous["kind"]:
            return f"The last attempt made no progress. {last['summary']}"
    return None
