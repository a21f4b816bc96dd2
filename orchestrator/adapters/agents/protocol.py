"""What every coding agent offers: it is called with a request, works in a tree, and replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Protocol

from orchestrator.system.process import Finished, LineReader


class Trouble(StrEnum):
    """Why a call gave no answer. Never taken from the words of a successful one."""

    LOGGED_OUT = "logged out"
    NO_CREDIT = "out of credit"
    NO_MODEL = "no such model"
    CANNOT_START = "cannot start"
    USAGE_LIMIT = "usage limit"
    OVERLOADED = "overloaded"
    OVER_BUDGET = "over budget"
    TIMED_OUT = "timed out"
    FAILED = "failed"


class Metering(Enum):
    """When an agent tells what it uses."""

    NEVER = auto()
    AT_THE_END = auto()
    AS_IT_WORKS = auto()
    SELF_LIMITED = auto()
    """As it works, and it ends by itself at the request's budget."""


class Watcher(Protocol):
    """Whoever made the call. The agent tells it how the call goes."""

    def doing(self, step: str) -> None: ...

    def used(self, usd: float, metering: Metering) -> None:
        """The price of all the call's tokens so far."""

    def must_end(self) -> bool:
        """Whether to end the call now, as if its time had run out."""


@dataclass(frozen=True)
class AgentRequest:
    prompt: str
    phase: str
    task_id: str | None
    read_only: bool
    model: str | None
    budget_usd: float
    seconds: float
    silent_seconds: float | None
    """How long it may print nothing. None leaves that to the adapter."""
    watcher: Watcher
    command_seconds: float = 0
    """How long one of its commands may have to run, since it is told to run the checks."""


@dataclass(frozen=True)
class Reply:
    text: str
    cost_usd: float | None = None
    trouble: Trouble | None = None
    resets_at: float | None = None
    denied: tuple[str, ...] = ()
    """What it was not allowed to do, each in the words of a step."""
    printed: str = ""
    """All of its output, for the log."""


class AgentTree(Protocol):
    """Where an agent works. What is run there gets the tree's environment and its sandbox."""

    @property
    def path(self) -> Path: ...

    @property
    def home(self) -> Path:
        """The folder that holds the tree and what belongs to it, such as its virtualenv."""

    @property
    def out_of_reach(self) -> Path:
        """A folder for files that the agent reads, and must not change."""

    @property
    def temporary(self) -> Path:
        """Its $TMPDIR."""

    @property
    def is_confined(self) -> bool: ...

    def run_agent(
        self,
        argv: Sequence[str],
        *,
        stdin: str,
        variables: Mapping[str, str],
        read_only: bool,
        timeout: float,
        silence: float,
        on_line: LineReader,
    ) -> Finished: ...


class Agent(Protocol):
    name: str
    login_fix: str
    is_priced: bool
    """Whether it tells what it uses, so that `maxCostUsd` can bound it."""

    def check_ready(self, variables: Mapping[str, str]) -> None:
        """Raises if it is not installed or logged in. It spends nothing."""

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply: ...

    def loads_agents_md(self, tree: Path) -> bool: ...
