"""What a forge offers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Protocol

from orchestrator.system.errors import BadEnvironment


@dataclass(frozen=True)
class Proposal:
    branch: str
    base: str
    title: str
    body: str
    draft: bool


@dataclass(frozen=True)
class Person:
    login: str
    is_bot: bool = False
    is_owner: bool = False


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    commit: str
    branch: str
    base: str
    title: str
    body: str
    draft: bool
    author: Person
    from_elsewhere: bool
    """Its branch is not in the repository that we push to."""
    opened_at: float
    updated_at: float
    decided_at: float | None


@dataclass(frozen=True)
class Remark:
    """A comment on a line, a review's own text, or a comment on the whole pull request."""

    id: str
    """`C-`, `R-` or `N-` for these three kinds, and the forge's number."""
    author: Person
    text: str
    at: float
    url: str
    verdict: Literal["", "changes", "approved", "dismissed"] = ""
    """Of the review that it is or belongs to."""
    commit: str = ""
    thread: str = ""
    """For a comment on a line: the id of its thread's first comment."""
    resolved: bool = False
    path: str = ""
    line: int | None = None
    hunk: str = ""


@dataclass(frozen=True)
class CiCheck:
    name: str
    state: Literal["passed", "failed", "pending"]
    said: str = ""
    run_id: int | None = None
    has_log: bool = False


class CiKind(StrEnum):
    ACTIONS = "Actions"
    STATUSES = "commit statuses"
    OTHER_APPS = "the checks of other apps"


@dataclass(frozen=True)
class CiResults:
    checks: tuple[CiCheck, ...]
    unseen: tuple[CiKind, ...] = ()
    """What the token may not read."""

    @property
    def is_blind(self) -> bool:
        """No fine-grained token sees other apps, so that counts only if it sees nothing else."""
        return bool(self.unseen) and not (self.checks and self.unseen == (CiKind.OTHER_APPS,))


class BranchRule(StrEnum):
    NO_CREATION = "creation"
    SIGNED_COMMITS = "required_signatures"


class ForgeUnavailable(BadEnvironment):
    """The kind of failure that may well be over by the end of a run."""


class Reviews(Protocol):
    def remarks(self, number: int) -> list[Remark]:
        """Oldest first."""

    def may_write(self, person: Person) -> bool | None:
        """None where the forge will not tell."""

    def is_self(self, person: Person) -> bool:
        """Whether the token is theirs."""

    def answer(self, number: int, remark: Remark, text: str) -> None: ...


class CiChecks(Protocol):
    def on(self, commit: str) -> CiResults:
        """The latest result of each. Just after a push there are none, which is not green."""

    def output(self, check: CiCheck) -> str:
        """As much of a failed one's log as can be had."""


class Rights(Protocol):
    def rehearse_opening(self, base: str) -> None:
        """Raises if the token may not open a pull request. It opens none."""

    def rules_on(self, branch: str) -> set[BranchRule]:
        """Those that are known to bind this token."""

    def workflow_may_open(self, secret: str) -> bool | None:
        """With its own token, or one in that secret. None where the forge will not tell."""


class Forge(Protocol):
    @property
    def name(self) -> str:
        """The repository that has the pull requests."""

    @property
    def rights(self) -> Rights: ...

    @property
    def reviews(self) -> Reviews: ...

    @property
    def checks(self) -> CiChecks: ...

    def check_access(self) -> None: ...

    def is_upstream_of_ours(self) -> bool:
        """Whether the repository that we push to is a fork that may send it pull requests."""

    def is_public(self) -> bool | None:
        """None where the forge will not tell, or cannot be reached."""

    def pulls(self, state: Literal["open", "closed"]) -> list[PullRequest]:
        """All the open ones, or the latest of those that are merged or closed."""

    def get(self, number: int) -> PullRequest | None: ...

    def find(self, branch: str) -> PullRequest | None:
        """The branch's open pull request, or else its latest."""

    def publish(self, proposal: Proposal) -> PullRequest:
        """Updates the branch's open pull request, or opens one."""

    def revise(self, pull: PullRequest, body: str, draft: bool) -> None: ...
