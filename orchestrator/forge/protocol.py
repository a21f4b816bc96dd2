"""What a forge offers."""

from dataclasses import dataclass
from typing import Protocol

from orchestrator.errors import BadEnvironment


@dataclass(frozen=True)
class Proposal:
    branch: str
    base: str
    title: str
    body: str
    draft: bool


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: str
    """`open`, `merged` or `closed`."""
    commit: str


class ForgeUnavailable(BadEnvironment):
    """The kind of failure that may well be over by the end of a run."""


class Forge(Protocol):
    name: str

    def check_access(self) -> None: ...

    def find(self, branch: str) -> PullRequest | None:
        """The branch's open pull request, or else its latest."""

    def publish(self, proposal: Proposal) -> PullRequest:
        """Updates the branch's open pull request, or opens one."""
