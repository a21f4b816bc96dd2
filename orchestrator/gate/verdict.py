"""What goes into the gate, and what comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from orchestrator.state.grades import Grade
from orchestrator.state.task import Task
from orchestrator.system.process import Finished


@dataclass(frozen=True)
class Promise:
    """A done task's `verify`, with the commit that holds its tests as it left them."""

    task_id: str
    verify: tuple[str, ...]
    commit: str
    files: tuple[str, ...]
    checks: frozenset[str]
    """Those that it passed, which stand in where it has no `verify`."""


@dataclass(frozen=True)
class Submission:
    task: Task
    base: str
    parent: str
    work: str
    """A git tree: the parent's, with the agent's changes."""
    own_files: Mapping[str, str]
    untouchable: frozenset[str]
    """Paths where only the orchestrator's version counts."""
    reference: str
    """A git tree that holds the protected files which judge the work."""
    green_checks: frozenset[str]
    green_at_start: frozenset[str]
    promises: Sequence[Promise] = ()
    tests_of: Callable[[Promise], str] = attrgetter("commit")
    """A git tree with the protected files that a promise is held to."""
    failed_last: str = ""
    """The check or `verify` that the task's last attempt failed."""
    broke: frozenset[str] = frozenset()
    """Done tasks that an earlier commit of this task turned out to break."""
    reason: str = ""
    """Why existing tests had to change, if the agent said so."""


@dataclass(frozen=True)
class Outcome(Finished):
    command: str = field(kw_only=True)

    @property
    def ending(self) -> str:
        return f"timed out after {self.seconds:.0f} s" if self.timed_out else f"exit {self.status}"


@dataclass(frozen=True)
class Acceptance:
    tree: str
    grade: Grade
    files: list[str]
    checks: dict[str, bool]
    verify: list[dict[str, object]]
    edited_tests: list[str] = field(default_factory=list)
    """Existing protected files that lost or changed lines, outside `mayChange`."""
    advanced: list[str] = field(default_factory=list)
    """Protected files whose new versions now belong to the reference."""
    supersedes: list[str] = field(default_factory=list)
    """Done tasks whose `verify` no longer holds, by plan or for a stated reason."""
    review: dict[str, object] | None = None
    left_out: list[str] = field(default_factory=list)
    """Our own files that a check objected to."""


class Rejection(Exception):
    def __init__(self, kind: str, summary: str, output: str = "", command: str = "") -> None:
        super().__init__(summary)
        self.kind = kind
        self.summary = summary
        self.output = output
        self.command = command
