"""The result of a night, and the notice of it that `notifyCommand` gets."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from orchestrator.core.checks import shell
from orchestrator.core.text import count, one_line, shorten
from orchestrator.night.delivery.description import subject
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.state.analysis import Analysis
from orchestrator.state.draft_reasons import DraftReason, TasksNotDone, as_sentences
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import RecordedTask
from orchestrator.system import process
from orchestrator.system.errors import INTERRUPTED, BadEnvironment, CompoundError
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

NOTICE_VERSION = 1
_NOTIFY_SECONDS = 60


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

    @property
    def result(self) -> Analysis | RunStatus:
        """The run that most needs a look."""
        if self.runs:
            return min(reversed(self.runs), key=lambda run: run.finished)
        return self.idle or Analysis((), "", "", "")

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
        }

    def summary(self) -> str:
        lines = [self._of_run(run) for run in self.runs]
        lines += [
            " ".join(
                [
                    f"{review.url}: {count(len(review.repairs), 'repair')}.",
                    *as_sentences(review.needs),
                ]
            )
            for review in self.reviews
            if review.repairs or review.needs
        ]
        return "\n".join([*lines, *([self.idle.why_nothing] if self.idle else [])])

    @staticmethod
    def _of_run(run: RunStatus) -> str:
        published = run.history.published
        return f"{subject(run)}: {run.tally()}. {published.url if published else ''}".strip()


def _after(review: ReviewSummary, run: RunStatus) -> ReviewSummary:
    """A run after the review may have finished the tasks that were open."""
    published = run.history.published
    if not (published and published.url == review.url and run.finished):
        return review
    needs = tuple(need for need in review.needs if not isinstance(need, TasksNotDone))
    return replace(review, draft=published.draft, needs=needs)


@contextmanager
def notifying(project: Project) -> Iterator[NightOutcome]:
    """Runs `notifyCommand` however the night ends, unless the process is killed."""
    outcome = NightOutcome()
    try:
        yield outcome
    except BaseException as error:
        _notify(project, outcome, error)
        raise
    _notify(project, outcome, outcome.failures[-1] if outcome.failures else None)


def _notify(project: Project, outcome: NightOutcome, error: BaseException | None) -> None:
    if not (line := project.config.notify_command):
        return
    try:
        notice = redact_output(json.dumps(_public_notice(project, outcome, error))) + "\n"
        finished = process.run(
            shell(line),
            cwd=project.root,
            env=project.variables,
            timeout=_NOTIFY_SECONDS,
            stdin=notice,
        )
    except (CompoundError, OSError) as failure:
        project.notify(f"notifyCommand could not be run: {failure}")
        return
    if not finished.ok:
        ending = "timed out" if finished.timed_out else f"exited with {finished.status}"
        project.notify(f"notifyCommand {ending}. {shorten(one_line(finished.output), 300)}")


def _public_notice(
    project: Project, outcome: NightOutcome, error: BaseException | None
) -> dict[str, Any]:
    """The notice often goes to a chat. If it cannot be masked, it holds only that error."""
    private = PrivateText(project, project.git.commit_of("HEAD"))
    try:
        return private.mask_document(_notice(project, outcome, error))
    except BadEnvironment as unusable:
        return _notice(project, NightOutcome(), unusable)


def _notice(project: Project, outcome: NightOutcome, error: BaseException | None) -> dict[str, Any]:
    failure = None
    if isinstance(error, KeyboardInterrupt):
        status, exit_status = "interrupted", INTERRUPTED
    elif error:
        known = error if isinstance(error, CompoundError) else _unforeseen(error)
        status, exit_status = "failed", known.exit_status
        failure = {"problem": known.problem, "fix": known.fix}
    elif not all(run.finished for run in outcome.runs):
        status, exit_status = "unfinished", 1
    else:
        status, exit_status = "idle" if outcome.idle or not outcome.runs else "done", 0
    said = [
        f"{project.root.name}: {status}",
        outcome.summary(),
        failure["problem"] if failure else "",
    ]
    return {
        "version": NOTICE_VERSION,
        "project": project.root.name,
        "status": status,
        "exit_status": exit_status,
        "text": "\n".join(filter(None, said)),
        "error": failure,
        **outcome.to_json(),
    }


def _unforeseen(error: BaseException) -> CompoundError:
    kind = BadEnvironment if isinstance(error, OSError) else CompoundError
    return kind(f"{type(error).__name__}: {error}")
