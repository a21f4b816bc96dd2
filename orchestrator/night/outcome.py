"""The result of a night."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from orchestrator.night.delivery.description import subject
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.state.analysis import Analysis
from orchestrator.state.draft_reasons import DraftReason, TasksNotDone, as_sentences
from orchestrator.state.record import RecordedTask
from orchestrator.system.errors import CompoundError


@dataclass(frozen=True)
class ReviewSummary:
    number: int
    url: str
    priority: str
    draft: bool
    repairs: tuple[RecordedTask, ...] = ()
    """The repairs that this review tried."""
    needs: tuple[DraftReason, ...] = ()
    unfinished: bool = False
    ci_unseen: tuple[str, ...] = ()
    """The kinds of CI that the token may not read."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"needs": as_sentences(self.needs)}


@dataclass
class NightOutcome:
    reviews: list[ReviewSummary] = field(default_factory=list)
    runs: list[RunStatus] = field(default_factory=list)
    idle: Analysis | None = None
    """Why no new priority was taken up."""
    failures: list[CompoundError] = field(default_factory=list)
    """The errors that did not end the night."""
    failed_sources: list[str] = field(default_factory=list)
    recalled: int = 0
    """How many of the runs an earlier night had finished already."""

    @property
    def has_news(self) -> bool:
        has_repairs = any(review.repairs for review in self.reviews)
        return len(self.runs) > self.recalled or has_repairs or bool(self.failed_sources)

    @property
    def result(self) -> Analysis | RunStatus:
        """The run that most needs a look."""
        if self.runs:
            return min(reversed(self.runs), key=lambda run: run.finished)
        return self.idle or Analysis.not_made("")

    def add(self, result: Analysis | RunStatus) -> None:
        if isinstance(result, Analysis):
            self.idle = result
        else:
            name = result.assignment.branch.name
            self.runs = [*(run for run in self.runs if run.assignment.branch.name != name), result]
            self.reviews = [_after(review, result) for review in self.reviews]

    def raise_failure(self) -> "NightOutcome":
        if self.failures:
            raise self.failures[-1]
        return self

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": [{"priority": subject(run), **run.to_json()} for run in self.runs],
            "reviews": [review.to_json() for review in self.reviews],
            "idle": self.idle and self.idle.why_nothing,
        } | ({"failed_sources": self.failed_sources} if self.failed_sources else {})


def _after(review: ReviewSummary, run: RunStatus) -> ReviewSummary:
    """A run after the review may have finished the tasks that were open."""
    published = run.history.published
    if not (published and published.url == review.url and run.finished):
        return review
    needs = tuple(need for need in review.needs if not isinstance(need, TasksNotDone))
    return replace(review, draft=published.draft, needs=needs)
