"""What goes into the gate, what its steps find, and the verdict that follows. It runs nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import TypeVar

from orchestrator.gate.checks import Check, CheckResult
from orchestrator.gate.output import useful_part
from orchestrator.gate.protected import Protected
from orchestrator.state.events import ChangedExpectations, Grade, RejectionKind, VerifyEvidence
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.task import Task


@dataclass(frozen=True)
class TaskProof:
    """A done task's `verify`, with the commit that holds its tests as it left them."""

    task_id: str
    verify: tuple[Check, ...]
    commit: str
    files: tuple[str, ...]
    checks: frozenset[Check]
    """Those that it passed, which stand in where it has no `verify`."""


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
    own_files: Mapping[str, str] = field(default_factory=dict)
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


@dataclass(frozen=True)
class Rejection:
    """The finding that ends a trial."""

    kind: RejectionKind
    summary: str
    output: str = ""
    command: str = ""
    results: tuple[CheckResult, ...] = ()
    """Of the checks and `verify` commands that had run on the work."""


def rejection_for(failure: CheckResult, results: Sequence[CheckResult] = ()) -> Rejection:
    kind: RejectionKind
    match failure.check.kind:
        case "setup":
            kind, what = "setup", "The setup command"
        case "verify":
            kind, what = "verify", "The task's verify"
        case _:
            kind, what = "check", "The check"
    summary = f"{what} `{failure.command}` failed ({failure.ending})."
    return Rejection(kind, summary, useful_part(failure.output), failure.command, tuple(results))


@dataclass(frozen=True)
class ChecksPassed:
    """The work, with what the checks rewrote of it, passes every check that it must."""

    commit: str
    tree: str
    files: tuple[str, ...]
    results: tuple[CheckResult, ...]
    left_out: tuple[str, ...] = ()
    """Our own files that a check objected to."""


@dataclass(frozen=True)
class VerifyPassed:
    results: tuple[CheckResult, ...]


@dataclass(frozen=True)
class ProtectedChanges:
    """What became of the protected files. `events.Accepted` explains the fields."""

    edited: tuple[str, ...] = ()
    advanced: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    review: ChangedExpectations | None = None


@dataclass(frozen=True)
class VerifyBefore:
    """How each `verify` command did on the code before the change."""

    evidence: tuple[VerifyEvidence, ...]
    of_a_change: bool = True
    """False where nothing was changed, and an earlier task of the run had done the work."""

    @property
    def failed(self) -> bool:
        return any(each.failed_before for each in self.evidence)


Finding = Rejection | ChecksPassed | VerifyPassed | ProtectedChanges | VerifyBefore
F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class Acceptance:
    grade: Grade
    checks: ChecksPassed
    tests: ProtectedChanges
    verify: tuple[VerifyEvidence, ...]
    results: tuple[CheckResult, ...]
    """Of the checks and `verify` commands on the work."""


def first(findings: Sequence[Finding], kind: type[F]) -> F | None:
    return next((finding for finding in findings if isinstance(finding, kind)), None)


def verdict_on(task: Task, findings: Sequence[Finding]) -> Acceptance | Rejection:
    passed = (each for each in findings if isinstance(each, ChecksPassed | VerifyPassed))
    results = tuple(result for finding in passed for result in finding.results)
    if rejection := first(findings, Rejection):
        return replace(rejection, results=results + rejection.results)
    checks = first(findings, ChecksPassed)
    assert checks, "no work is accepted that the checks have not seen"
    tests = first(findings, ProtectedChanges) or ProtectedChanges()
    before = first(findings, VerifyBefore) or VerifyBefore(())
    return Acceptance(_grade(task, checks, tests, before), checks, tests, before.evidence, results)


def _grade(
    task: Task, checks: ChecksPassed, tests: ProtectedChanges, before: VerifyBefore
) -> Grade:
    if task.investigation and not checks.files:
        return Grade.UNVERIFIED
    if tests.review:
        return Grade.NEEDS_REVIEW
    if before.failed and before.of_a_change:
        return Grade.PROVEN
    return Grade.CHECKED if any(result.ok for result in checks.results) else Grade.UNVERIFIED
