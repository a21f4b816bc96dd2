"""Each attempt of a run: when it began and ended, and what became of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from orchestrator.history import Event

Outcome = Literal["unfinished", "accepted", "rejected", "gave up", "taken back", "void"]


@dataclass(frozen=True)
class Attempt:
    task: str
    title: str
    number: int
    """Counted over the whole run, so that a retry goes on from the attempts before it."""
    began: float
    ended: float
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
            at, log, hint = event["at"], event.get("log"), hints.pop(task, "")
            latest[task] = len(attempts)
            attempts.append(Attempt(task, event["title"], number, at, at, log, hint))
        elif task in latest:
            attempts[latest[task]] = _after(attempts[latest[task]], event)
    return attempts


def _after(attempt: Attempt, event: Event) -> Attempt:
    at = event["at"]
    match event:
        case {"event": "handed_in"}:
            return replace(attempt, handed_in=at, ended=at)
        case {"event": "accepted"}:
            return replace(attempt, outcome="accepted", verdict=event, ended=at)
        case {"event": "rejected", "kind": "undo"}:
            return replace(attempt, outcome="taken back", verdict=event)
        case {"event": "rejected", "kind": kind}:
            outcome: Outcome = "gave up" if kind == "blocked" else "rejected"
            return replace(attempt, outcome=outcome, verdict=event, ended=at)
        case {"event": "attempt_void"}:
            return _void(attempt, at, "It did not count, since the trouble was not the task's.")
        case {"event": "conflicted", "files": files}:
            return _void(attempt, at, f"It conflicts with the branch in {', '.join(files)}.")
        case {"event": "withdrawn"} if attempt.outcome == "unfinished":
            return _void(attempt, at, "The branch changed under it.")
    return attempt


def _void(attempt: Attempt, at: float, why: str) -> Attempt:
    return replace(attempt, outcome="void", ended=at, why_void=why)
