"""What follows the end of a turn. The loop in a session and the headless one both ask here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Protocol

from orchestrator.core.checks import GoalCheck, GoalResult
from orchestrator.core.tags import Claims

DEFAULT_PROMISE = "COMPLETE"
MOST_IDLE_TURNS = 5
MOST_TURNS_WITHOUT_CHANGE = 20
"""For a loop without a limit. An idle agent that varies its calls would otherwise never stop."""
_MOST_REASONS = 5


@dataclass(frozen=True)
class Goal:
    prompt: str
    promise: str = ""
    limit: int = 0
    """0 is no limit."""
    checks: Sequence[GoalCheck] = ()
    guards_tests: bool = False


@dataclass(frozen=True)
class Progress:
    iteration: int = 1
    idle_turns: int = 0
    turns_without_tools: int = 0
    explained: Mapping[str, str] = field(default_factory=dict)
    """The changes to tests as they were when the agent gave its reason."""
    explanation: str = ""
    turns_without_change: int = 0


@dataclass(frozen=True)
class Turn:
    claims: Claims
    used_tools: bool | None
    """None where that cannot be seen."""
    changed_files: bool
    """To a state that the loop had not seen."""
    most_without_tools: int = 0
    """After so many such turns the agent's CLI would end the loop itself. 0 is never."""
    did_something_new: bool = False
    """It made a call, or got a result, that no earlier turn had."""


class LoopWork(Protocol):
    """The files as the agent left them."""

    def changed_tests(self) -> Mapping[str, str]:
        """Each change, with a checksum of where it stands."""

    def run_checks(self, checks: Sequence[GoalCheck]) -> list[GoalResult]: ...


@dataclass(frozen=True)
class Examination:
    results: Sequence[GoalResult] = ()
    changed_tests: Sequence[str] = ()
    unexplained: Sequence[str] = ()

    @property
    def failures(self) -> list[GoalResult]:
        return [result for result in self.results if not (result.ok or result.excused)]

    @property
    def holds(self) -> bool:
        return not self.failures and not self.unexplained


class LoopEnding(Enum):
    COMPLETE = "complete"
    BLOCKED = "blocked"
    LIMIT = "limit"
    IDLE = "idle"
    NO_TOOLS = "no tools"


@dataclass(frozen=True)
class LoopStep:
    progress: Progress
    ending: LoopEnding | None
    """None if the loop goes on."""
    claims: Claims
    examination: Examination


def after_turn(goal: Goal, progress: Progress, turn: Turn, work: LoopWork) -> LoopStep:
    claims = turn.claims
    is_idle = not turn.changed_files and not turn.did_something_new
    progress = replace(
        progress,
        idle_turns=progress.idle_turns + 1 if is_idle else 0,
        turns_without_tools=progress.turns_without_tools + 1 if turn.used_tools is False else 0,
        turns_without_change=0 if turn.changed_files else progress.turns_without_change + 1,
    )
    cut_short = _reason_to_stop(goal, progress, turn)
    is_judged = claims.promised and not claims.blocked
    results = work.run_checks(goal.checks) if is_judged else ()
    progress = with_reason(goal, progress, claims, work)
    # After the checks, since one of them may run code that removes a test.
    changed = work.changed_tests() if goal.guards_tests and (is_judged or cut_short) else {}
    unexplained = [name for name, state in changed.items() if progress.explained.get(name) != state]
    examination = Examination(results, list(changed), unexplained)
    ending = LoopEnding.COMPLETE if is_judged and examination.holds else cut_short
    if ending is None:
        progress = replace(progress, iteration=progress.iteration + 1)
    return LoopStep(progress, ending, claims, examination)


def with_reason(goal: Goal, progress: Progress, claims: Claims, work: LoopWork) -> Progress:
    if not (claims.changes_tests and goal.guards_tests):
        return progress
    reasons = dict.fromkeys(
        filter(None, [*progress.explanation.split(" / "), claims.changes_tests])
    )
    explanation = " / ".join(list(reasons)[-_MOST_REASONS:])
    return replace(progress, explained=work.changed_tests(), explanation=explanation)


def _reason_to_stop(goal: Goal, progress: Progress, turn: Turn) -> LoopEnding | None:
    if turn.claims.blocked:
        return LoopEnding.BLOCKED
    if 0 < goal.limit <= progress.iteration:
        return LoopEnding.LIMIT
    if progress.idle_turns >= MOST_IDLE_TURNS:
        return LoopEnding.IDLE
    if not goal.limit and progress.turns_without_change >= MOST_TURNS_WITHOUT_CHANGE:
        return LoopEnding.IDLE
    if 0 < turn.most_without_tools <= progress.turns_without_tools:
        return LoopEnding.NO_TOOLS
    return None


class SkillOutcome(Enum):
    """What the end of a loop says of the skills that it applied."""

    CLEAN = "clean"
    BLOCKED = "blocked"
    UNJUDGED = "unjudged"
    """No check had a say."""


def loop_outcome(goal: Goal, step: LoopStep) -> SkillOutcome:
    if step.ending is LoopEnding.COMPLETE:
        is_verified = any(result.ok for result in step.examination.results)
        return SkillOutcome.CLEAN if is_verified else SkillOutcome.UNJUDGED
    # With no promise to keep, the limit is how a loop is meant to end.
    return (
        SkillOutcome.BLOCKED
        if goal.promise or step.ending is LoopEnding.BLOCKED
        else SkillOutcome.UNJUDGED
    )
