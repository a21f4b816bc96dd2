"""What goes into the gate, what its steps find, and the verdict that follows. It runs nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Literal, TypeVar

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.core.text import some_of
from orchestrator.gate.changes import SortedChanges
from orchestrator.gate.checks import Check, CheckResult
from orchestrator.gate.output import failed_tests_in_words, useful_part
from orchestrator.gate.protected import Protected
from orchestrator.gate.standing import Standing
from orchestrator.state.events import (
    ChangedExpectations,
    Doubt,
    Grade,
    Probes,
    ProvingTest,
    RejectionKind,
    RetiredTest,
    VerifyEvidence,
)
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.task import Task, TaskKind

Standard = Literal["proof", "proof or suite", "checks"]
"""What a fix needs to be ready. A planner's needs proof. In a person's plan, the suite will do for
one with no `verify`. A prompt's loop and the repair of a pull request need only the checks."""


@dataclass(frozen=True)
class TaskProof:
    """A done task's `verify`, with the commit that holds its tests as it left them."""

    task_id: str
    verify: tuple[Check, ...]
    commit: str
    files: tuple[str, ...]
    checks: frozenset[Check]
    """Those that it passed, which stand in where it has no `verify`."""
    tests: tuple[ProvingTest, ...] = ()


@dataclass(frozen=True)
class Submission:
    task: Task
    base: str
    """Where the run began."""
    parent: str
    work: str
    """A git tree: the parent's, with the agent's changes."""
    protected: Protected
    reference: str
    """A git tree that holds the protected files which judge the work."""
    green_checks: frozenset[Check]
    """Those that must pass."""
    green_at_start: frozenset[Check]
    private: PrivateText | None = None
    """The words of private reports, which it must not quote."""
    own_files: Mapping[str, bytes] = field(default_factory=dict)
    """The plan and the notes that go into its commit."""
    untouchable: frozenset[str] = frozenset()
    """Paths where only the orchestrator's version counts."""
    proofs: Sequence[TaskProof] = ()
    """Of the tasks that are done."""
    tests_of: Callable[[TaskProof], str] = attrgetter("commit")
    """A git tree with the protected files that a proof is held to."""
    broke: frozenset[str] = frozenset()
    """Done tasks that an earlier commit of this task turned out to break."""
    summary: str = ""
    """The agent's closing words, which are an investigation's result."""
    reason: str = ""
    """Why existing tests had to change, if the agent said so."""
    may_change_nothing: bool = False
    no_change: str = ""
    """Why the task needs no change, if the agent said so."""
    standard: Standard = "proof or suite"

    @property
    def needs_no_change(self) -> bool:
        return self.task.kind in ("investigation", "check") or self.may_change_nothing


@dataclass(frozen=True)
class Rejection:
    """The finding that ends a trial."""

    kind: RejectionKind
    summary: str
    output: str = ""
    command: str = ""
    results: tuple[CheckResult, ...] = ()
    """Of the checks and `verify` commands that had run on the work."""


def rejection_for(
    failure: CheckResult, results: Sequence[CheckResult] = (), blamed: Sequence[CaseResult] = ()
) -> Rejection:
    """`blamed` are the failed tests that count against the work."""
    kind: RejectionKind
    match failure.check.kind:
        case "setup":
            kind, what = "setup", "The setup command"
        case "verify":
            kind, what = "verify", "The task's verify"
        case _:
            kind, what = "check", "The check"
    summary = f"{what} `{failure.command}` failed ({failure.ending})."
    if not blamed:
        output = useful_part(failure.output)
        return Rejection(kind, summary, output, failure.command, tuple(results))
    summary += f" Failing: {some_of([test.id for test in blamed])}."
    return Rejection(kind, summary, failed_tests_in_words(blamed), failure.command, tuple(results))


@dataclass(frozen=True)
class ChecksPassed:
    """The work, with what the checks rewrote of it, passes every check that it must."""

    commit: str
    tree: str
    changes: SortedChanges
    standing: Standing
    left_out: tuple[str, ...] = ()
    """Our own files that a check objected to."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted(self.changes.paths))

    @property
    def results(self) -> tuple[CheckResult, ...]:
        return tuple(self.standing.results)


@dataclass(frozen=True)
class VerifyPassed:
    results: tuple[CheckResult, ...]
    flaky: frozenset[Check] = frozenset()
    """Those that passed only at the second try."""


@dataclass(frozen=True)
class ProtectedChanges:
    """What became of the protected files. `events.Accepted` explains the fields."""

    edited: tuple[str, ...] = ()
    advanced: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    review: ChangedExpectations | None = None
    retired: tuple[RetiredTest, ...] = ()


@dataclass(frozen=True)
class Witnesses:
    """What is run to see whether a fault in the changed lines is noticed."""

    checks: tuple[Check, ...] = ()
    tests: tuple[CaseResult, ...] = ()
    """With none, the checks' exit status tells."""
    seconds: float = 0
    """About how long they take."""


@dataclass(frozen=True)
class ProofFound:
    """What failed on the code before the change."""

    verify: tuple[VerifyEvidence, ...] = ()
    tests: tuple[ProvingTest, ...] = ()
    of_a_change: bool = True
    """False where nothing was changed, and an earlier task of the run had done the work."""
    was_flaky: bool = False
    """Something else failed before too, but not every time."""
    only_missing_names: bool = False
    """Then the tests may assert nothing, and fail only for what they import."""
    witnesses: Witnesses = field(default_factory=Witnesses)

    @property
    def failed_before(self) -> bool:
        return bool(self.tests) or any(each.failed_before for each in self.verify)


@dataclass(frozen=True)
class CodeReached:
    """Whether the existing tests reach what a refactor changed."""

    is_reached: bool


Finding = (
    Rejection | ChecksPassed | VerifyPassed | ProtectedChanges | ProofFound | Probes | CodeReached
)
F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class Acceptance:
    grade: Grade
    doubt: Doubt | None
    checks: ChecksPassed
    tests: ProtectedChanges
    proof: ProofFound
    probes: Probes | None
    results: tuple[CheckResult, ...]
    """Of the checks and `verify` commands on the work."""


def first(findings: Sequence[Finding], kind: type[F]) -> F | None:
    return next((finding for finding in findings if isinstance(finding, kind)), None)


def judged_as(task: Task, changes: SortedChanges) -> TaskKind:
    """A task that claims to change no source, and does, is judged as a fix and so needs proof."""
    claims_no_source = task.kind in ("docs", "check", "investigation")
    return "fix" if claims_no_source and changes.source else task.kind


def verdict_on(submission: Submission, findings: Sequence[Finding]) -> Acceptance | Rejection:
    passed = (each for each in findings if isinstance(each, ChecksPassed | VerifyPassed))
    results = tuple(result for finding in passed for result in finding.results)
    if rejection := first(findings, Rejection):
        return replace(rejection, results=results + rejection.results)
    checks = first(findings, ChecksPassed)
    assert checks, "no work is accepted that the checks have not seen"
    tests = first(findings, ProtectedChanges) or ProtectedChanges()
    proof, probes = first(findings, ProofFound) or ProofFound(), first(findings, Probes)
    doubt = _doubt(submission, checks, tests, proof, findings)
    grade = _grade(submission.task, checks, tests, proof, doubt)
    return Acceptance(grade, doubt, checks, tests, proof, probes, results)


def _doubt(
    submission: Submission,
    checks: ChecksPassed,
    tests: ProtectedChanges,
    proof: ProofFound,
    findings: Sequence[Finding],
) -> Doubt | None:
    if not checks.files:
        return None if proof.failed_before or submission.needs_no_change else "no change"
    if submission.standard == "checks":
        return None
    if submission.task.given_tests and not checks.changes.source:
        return None  # An earlier repair has mended this finding too.
    match judged_as(submission.task, checks.changes):
        case "fix" | "refactor" if not proof.failed_before and _left_only_notes(
            submission.task, checks
        ):
            return "empty"
        case "fix":
            return _doubt_of_a_fix(submission, checks, proof, first(findings, Probes))
        case "refactor" if tests.retired or tests.advanced or tests.edited:
            return "tests changed"
        case "refactor" if CodeReached(False) in findings:
            return "not reached"
    # Comments and docstrings are what a task of the other kinds may well be about.
    return "empty" if checks.changes.is_empty and not checks.changes.documents else None


def _doubt_of_a_fix(
    submission: Submission, checks: ChecksPassed, proof: ProofFound, probes: Probes | None
) -> Doubt | None:
    if checks.changes.is_empty:
        return "empty"
    if probes and probes.most_survive:
        return "weak tests"
    if proof.failed_before:
        return None
    if proof.was_flaky:
        return "flaky proof"
    if any(each.failed_before is False for each in proof.verify):
        return "passed before"
    if proof.verify or submission.standard == "proof":
        return "no proof"
    return None if checks.standing.has_a_suite else "no suite"


def _left_only_notes(task: Task, checks: ChecksPassed) -> bool:
    """Whether the work changed only AGENTS.md or the like, though the task was not about that."""
    words = " ".join((task.title, task.description, *task.criteria)).lower()
    is_asked = any(path.rpartition("/")[2].lower() in words for path in checks.files)
    return checks.changes.are_only_notes and not is_asked


def _grade(
    task: Task,
    checks: ChecksPassed,
    tests: ProtectedChanges,
    proof: ProofFound,
    doubt: Doubt | None,
) -> Grade:
    if task.investigation and not checks.files:
        return Grade.UNVERIFIED
    if tests.review or doubt == "no change":
        return Grade.NEEDS_REVIEW
    if proof.failed_before and proof.of_a_change and not doubt and task.kind != "refactor":
        return Grade.PROVEN
    was_judged = checks.standing.green or checks.standing.tests_passed
    return Grade.CHECKED if was_judged else Grade.UNVERIFIED
