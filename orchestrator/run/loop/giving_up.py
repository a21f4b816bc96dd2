"""When a task is blocked, before or after its attempts, and which gets the stronger model."""

import re
from collections.abc import Sequence

from orchestrator.core.checks import syntax_error
from orchestrator.core.text import count, one_line
from orchestrator.state.events import Rejected
from orchestrator.state.history import TaskHistory
from orchestrator.state.task import Task
from orchestrator.system.config import Config
from orchestrator.system.ports import is_listened_on

FIXED_PORT = re.compile(
    r"(?:https?://|curl [^|;&]*?)(?:localhost|127\.0\.0\.1|\[::1\]):(\d{2,5})\b"
)


def reason_not_to_start(task: Task) -> str | None:
    """A `verify` that could never judge the work is found before an attempt is paid for."""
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


def reason_to_give_up(record: TaskHistory, config: Config) -> str | None:
    if (last := record.last_rejection) is None:
        return None
    if last.is_the_agents_choice:
        return last.summary
    if record.attempts_used >= config.max_attempts:
        return f"It used its {count(config.max_attempts, 'attempt')}. {last.summary}"
    counted = record.rejections[-record.attempts_used :]
    # A task that is stuck is what the stronger model is for, so that gets its turn first.
    awaits_the_stronger = config.models.get("escalate") and not _is_stuck(counted[:-1])
    if _is_stuck(counted) and not awaits_the_stronger:
        return f"The last attempt made no progress. {last.summary}"
    return None


def last_attempt(current: int, record: TaskHistory, config: Config) -> int:
    """The number of the last attempt that `maxAttempts` allows, seen from the one under way.

    Every attempt has a number, but only those rejected since the task was reopened count.
    """
    return current + config.max_attempts - record.attempts_used - 1


def stronger_model(record: TaskHistory, config: Config) -> str | None:
    """The `escalate` model, for a task that was rejected and is stuck or has one attempt left."""
    if not record.attempts_used:
        return None
    is_last = record.attempts_used + 1 >= config.max_attempts
    is_due = is_last or _is_stuck(record.rejections[-record.attempts_used :])
    return (config.models.get("escalate") or None) if is_due else None


def _is_stuck(rejections: Sequence[Rejected]) -> bool:
    if len(rejections) < 2:
        return False
    previous, last = rejections[-2:]
    # Other tasks may have landed between the two, so the trees need not be the same.
    same_tree = last.work and last.work == previous.work
    same_change = last.change and last.change == previous.change
    return bool(same_tree or same_change) and last.kind == previous.kind
