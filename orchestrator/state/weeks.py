"""What the journals and the pull requests prove, week by week."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import date, timedelta

from orchestrator.state.history import History
from orchestrator.state.pull_requests import PullRequestState

FEWEST_FOR_A_FIGURE = 3


@dataclass(frozen=True)
class Week:
    """A figure is None where fewer than FEWEST_FOR_A_FIGURE cases stand behind it."""

    monday: date
    tasks: int = 0
    """Those that got their first verdict in this week."""
    done: int = 0
    done_at_once: int = 0
    attempts: int = 0
    priced_tasks: int = 0
    """The tasks of runs that have a cost."""
    cost_usd: float = 0
    estimated_tasks: int = 0
    """Those of them whose cost is an estimate."""
    merged: int = 0
    closed: int = 0

    @property
    def first_attempt_rate(self) -> float | None:
        return _ratio(self.done_at_once, self.tasks)

    @property
    def attempts_per_task(self) -> float | None:
        return _ratio(self.attempts, self.tasks)

    @property
    def cost_per_task(self) -> float | None:
        return _ratio(self.cost_usd, self.priced_tasks)

    @property
    def cost_is_estimate(self) -> bool:
        return self.estimated_tasks > 0

    @property
    def merge_rate(self) -> float | None:
        return _ratio(self.merged, self.merged + self.closed)

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {
            "monday": self.monday.isoformat(),
            "cost_usd": round(self.cost_usd, 4) if self.priced_tasks else None,
            "cost_is_estimate": self.cost_is_estimate,
            "first_attempt_rate": self.first_attempt_rate,
            "attempts_per_task": self.attempts_per_task,
            "cost_per_task": self.cost_per_task,
            "merge_rate": self.merge_rate,
        }


def by_week(histories: Iterable[History], pulls: Iterable[PullRequestState]) -> list[Week]:
    """Oldest first, in local time, without the weeks in which nothing happened."""
    sums: defaultdict[date, Counter[str]] = defaultdict(Counter)
    costs: defaultdict[date, float] = defaultdict(float)
    for history in histories:
        judged = [task for task in history.tasks.values() if task.rejections or task.landed]
        cost = history.cost
        for task in judged:
            first = task.rejections[0] if task.rejections else task.accepted
            assert first
            monday = monday_of(first.at)
            sums[monday].update(
                tasks=1,
                done=task.landed,
                done_at_once=task.landed and not task.rejections,
                attempts=len(task.rejections) + task.landed,
                priced_tasks=cost is not None,
                estimated_tasks=bool(cost and cost.is_estimate),
            )
            # A run's analysis and planning are paid for by its tasks, in equal parts.
            costs[monday] += cost.usd / len(judged) if cost else 0
    for pull in pulls:
        if pull.state != "open":
            sums[monday_of(pull.decided_at or pull.opened_at)][pull.state] += 1
    return [
        Week(monday, cost_usd=costs[monday], **{name: int(n) for name, n in sums[monday].items()})
        for monday in sorted(sums)
    ]


def in_all(weeks: list[Week]) -> Week:
    """The weeks added up, under the first one's date. There must be one."""
    counts = (field.name for field in fields(Week) if field.name != "monday")
    return Week(weeks[0].monday, **{n: sum(getattr(week, n) for week in weeks) for n in counts})


def monday_of(seconds: float) -> date:
    day = date.fromtimestamp(seconds)
    return day - timedelta(days=day.weekday())


def _ratio(part: float, cases: int) -> float | None:
    return round(part / cases, 4) if cases >= FEWEST_FOR_A_FIGURE else None
