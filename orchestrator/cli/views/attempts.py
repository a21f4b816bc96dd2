"""Each attempt of a run: when it began and ended, and what became of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from orchestrator.core.text import count
from orchestrator.state import events

AttemptOutcome = Literal["unfinished", "accepted", "rejected", "gave up", "taken back", "void"]


@dataclass(frozen=True)
class Attempt:
    task: str
    title: str
    number: int
    """Counted over the whole run, so that a retry goes on from the attempts before it."""
    began: float
    """The time of day."""
    start: float
    end: float
    """Like `start`, in the run's working seconds."""
    log: str
    hint: str = ""
    handed_in: float | None = None
    outcome: AttemptOutcome = "unfinished"
    verdict: events.Accepted | events.Rejected | None = None
    note: str = ""
    """What became of it, where there is no verdict."""
    answer: events.Answer | None = None
    survivors: tuple[events.Survivor, ...] = ()
    """The probes for which it went back."""

    @property
    def rejection(self) -> events.Rejected | None:
        return self.verdict if isinstance(self.verdict, events.Rejected) else None

    @property
    def summary(self) -> str:
        if isinstance(self.verdict, events.Accepted):
            return f"{self.verdict.grade} ({self.verdict.commit[:8]})"
        return self.verdict.summary if self.verdict else self.note


def attempts_in(recorded: Iterable[events.Event]) -> list[Attempt]:
    """In the order in which they began."""
    attempts: list[Attempt] = []
    latest: dict[str, int] = {}
    hints: dict[str, str] = {}
    for event in recorded:
        match event:
            case events.Reopened(task, hint):
                hints[task] = hint
            case events.AttemptStarted(task, title):
                number = attempts[latest[task]].number + 1 if task in latest else 1
                times = event.at, event.elapsed, event.elapsed
                latest[task] = len(attempts)
                attempts.append(
                    Attempt(task, title, number, *times, event.log, hints.pop(task, ""))
                )
            case events.TaskEvent(task) if task in latest:
                attempts[latest[task]] = _after(attempts[latest[task]], event)
    return attempts


def _after(attempt: Attempt, event: events.TaskEvent) -> Attempt:
    end = event.elapsed
    match event:
        case events.HandedIn():
            return replace(attempt, handed_in=event.at, end=end, answer=event.answer)
        case events.Accepted():
            return replace(attempt, outcome="accepted", verdict=event, end=end)
        case events.Rejected(kind="undo"):
            return replace(attempt, outcome="taken back", verdict=event)
        case events.Rejected(kind="blocked"):
            return replace(attempt, outcome="gave up", verdict=event, end=end)
        case events.Rejected():
            return replace(attempt, outcome="rejected", verdict=event, end=end)
        case events.AttemptVoid():
            return _void(attempt, end, "It did not count, since the trouble was not the task's.")
        case events.Conflicted(files=files):
            return _void(attempt, end, f"It conflicts with the branch in {', '.join(files)}.")
        case events.ProbesSurvived(survivors=survivors):
            missed = count(len(survivors), "probe")
            why = f"It passed, but its tests missed {missed}, so it went back for stronger ones."
            return replace(_void(attempt, end, why), survivors=survivors)
        case events.Withdrawn() if attempt.outcome == "unfinished":
            return _void(attempt, end, "The branch changed under it.")
    return attempt


def _void(attempt: Attempt, end: float, why: str) -> Attempt:
    return replace(attempt, outcome="void", end=end, note=why)
