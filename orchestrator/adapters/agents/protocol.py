"""What every agent adapter offers."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import Finished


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


@dataclass(frozen=True)
class Call:
    read_only: bool
    model: str | None
    budget_usd: float
    scratch: Path
    writable: tuple[Path, ...] = ()
    """What belongs to the tree, but lies beside it."""
    sandboxed: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    cost_usd: float | None = None
    trouble: Trouble | None = None
    resets_at: float | None = None
    denied_writes: tuple[str, ...] = ()


class Transcript(Protocol):
    def feed(self, line: bytes) -> bool:
        """Takes a line of the agent's stdout, and returns whether it was the last event."""

    def doing(self) -> str:
        """What that line showed the agent to be doing, in a few words. It may show nothing."""

    def reply(self, finished: Finished) -> Reply: ...


class Agent(Protocol):
    name: str
    login_fix: str
    streams: bool
    """Whether it prints as it works, so that long silence means that it hangs."""

    def check_ready(self, variables: Mapping[str, str]) -> None:
        """Raises if it is not installed or logged in. It spends nothing."""

    def command(self, call: Call) -> list[str]: ...

    def transcript(self) -> Transcript: ...

    def loads_agents_md(self, tree: Path) -> bool: ...


def program(name: str, package: str) -> str:
    if found := shutil.which(name):
        return str(Path(found).absolute())
    raise BadEnvironment(
        f"The agent `{name}` is not on PATH.",
        f'Install it with `npm install -g {package}`, or set another "tool" in the config.',
    )


def parse_event(line: bytes) -> dict[str, Any]:
    """Empty for a line that is no event: a CLI may print anything."""
    if not line.lstrip().startswith(b"{"):
        return {}
    try:
        event: dict[str, Any] = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return event


def without_result(finished: Finished) -> Reply:
    """The reply of a CLI that ended before its final event."""
    if finished.timed_out:
        return Reply("", trouble=Trouble.TIMED_OUT)
    said = finished.stderr.strip() or finished.stdout.strip()
    return Reply(f"exit status {finished.status}: {said[-1000:]}", trouble=Trouble.CANNOT_START)
