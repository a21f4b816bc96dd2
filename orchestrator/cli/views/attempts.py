"""Each attempt of a run: when it began and ended, and what became of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from orchestrator.state.history import Event

Outcome = Literal["unfinished", "accepted", "rejected", "gave up", "taken back", "void"]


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
    log: str | None
    hint: str = ""
    handed_in: float | None = None
    outcome: Outcome = "unfinished"
    verdict: Event | None = None
    """The `accepted` or `rejected` event."""
    why_void: str = ""

    @property
    def summary(self) -> str:
        if self.verdict and self.outcome == "accepted":
            return f"{self.verdict['grade']} ({self.verdict['commit'][:8]})"
        return str(self.verdict["summary"]) if self.verdict else self.why_void


def attempts_in(events: Iterable[Event]) -> list[Attempt]:
    """In the order in which they began."""
    attempts: list[Attempt] = []
    latest: dict[str, int] = {}
    hints: dict[str, str] = {}
    for event in events:
        task = event.get("task") or ""
        if event["event"] == "reopened":
            hints[task] = event.get("hint", "")
        elif event["event"] == "attempt_started":
            number = attempts[latest[task]].number + 1 if task in latest else 1
            times = event["at"], event["elapsed"], event["elapsed"]
            log, hint = event.get("log"), hints.pop(task, "")
            latest[task] = len(attempts)
            attempts.append(Attempt(task, event["title"], number, *times, log, hint))
        elif task in latest:
            attempts[latest[task]] = _after(attempts[latest[task]], event)
    return attempts


def _after(attempt: Attempt, event: Event) -> Attempt:
    end = event["elapsed"]
    match event:
        case {"event": "handed_in"}:
            return replace(attempt, handed_in=event["at"], end=end)
        case {"event": "accepted"}:
            return replace(attempt, outcome="accepted", verdict=event, end=end)
        case {"event": "rejected", "kind": "undo"}:
            return replace(attempt, outcome="taken back", verdict=event)
        case {"event": "rejected", "kind": kind}:
            outcome: Outcome = "gave up" if kind == "blocked" else "rejected"
            return replace(attempt, outcome=outcome, verdict=event, end=end)
        case {"event": "attempt_void"}:
            return _void(attempt, end, "It did not count, since the trouble was not the task's.")
        case {"event": "conflicted", "files": files}:
            return _void(attempt, end, f"It conflicts with the branch in {', '.join(files)}.")
        case {"event": "withdrawn"} if attempt.outcome == "unfinished":
            return _void(attempt, end, "The branch changed under it.")
    return attempt


def _void(attempt: Attempt, end: float, why: str) -> Attempt:
    return replace(attempt, outcome="void", end=end, why_void=why)
