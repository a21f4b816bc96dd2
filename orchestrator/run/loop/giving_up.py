"""When a task has had its attempts, and which of them gets the stronger model."""

from collections.abc import Sequence

from orchestrator.core.text import count
from orchestrator.state.events import Rejected
from orchestrator.state.history import TaskHistory
from orchestrator.system.config import Config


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
    """For the next attempt, if that would be the last and is not the first."""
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
