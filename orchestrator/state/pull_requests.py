"""pull-requests.json: a copy of what the forge last said about our pull requests."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from orchestrator.state.draft_reasons import DraftReason, TypedReasons, as_sentences, read_reasons
from orchestrator.state.items import Item
from orchestrator.system.files import to_json, write_text
from orchestrator.system.records import UnixTime, read_record
from orchestrator.system.redaction import redact

PULL_REQUESTS_VERSION = 1
_FILE = "pull-requests.json"

MetricVerdict = Literal["better", "same", "worse", "not reported"]


@dataclass(frozen=True)
class MetricReading:
    """A number, with the line of the report that gives it."""

    value: int | float
    report: str
    day: str
    line: int
    quote: str


@dataclass(frozen=True)
class MetricEffect:
    """The number that a pull request was meant to move."""

    name: str
    wanted: Literal["down", "up"]
    before: MetricReading
    since: tuple[MetricReading, ...] = ()
    """From the reports after the merge, oldest first."""
    verdict: MetricVerdict | None = None
    """None until a report follows the merge."""


@dataclass(frozen=True)
class PullRequestState:
    number: int
    url: str
    branch: str
    priority: str
    state: Literal["open", "merged", "closed"]
    draft: bool
    opened_at: UnixTime
    decided_at: UnixTime | None = None
    reasons: tuple[str, ...] = ()
    """What its reviewers said against it."""
    needs: tuple[DraftReason, ...] = ()
    """Why an open one waits for a person, if there is more to do than to merge it."""
    effect: MetricEffect | None = None
    updated_at: float = 0
    report_digest: str = ""
    vouched: bool = False
    """We opened it, or its author has write access. If not, its words reach no prompt."""
    commit: str = ""
    """The commit that its hidden block describes. Empty unless it is vouched for."""
    items: tuple[Item, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {**msgspec.to_builtins(self), "needs": as_sentences(self.needs)}


class _StoredList(Struct):
    pull_requests: list[dict[str, Any]]


class _StoredNeeds(Struct):
    needs: list[str]
    typed_needs: TypedReasons | None = None


def load_pull_requests(state_dir: Path) -> list[PullRequestState]:
    """Oldest first."""
    fix = "The next run asks the forge again."
    return read_record(state_dir, _FILE, _decode, PULL_REQUESTS_VERSION, fix) or []


def save_pull_requests(state_dir: Path, pulls: Iterable[PullRequestState]) -> None:
    listed = [
        pull.to_json() | {"typed_needs": msgspec.to_builtins(pull.needs)}
        for pull in sorted(pulls, key=lambda pull: pull.number)
    ]
    document = {"version": PULL_REQUESTS_VERSION, "pull_requests": listed}
    write_text(state_dir / _FILE, redact(to_json(document)))


def _decode(document: object) -> list[PullRequestState]:
    pulls = []
    for item in msgspec.convert(document, _StoredList).pull_requests:
        stored = msgspec.convert(item, _StoredNeeds)
        needs = read_reasons(stored.needs, stored.typed_needs)
        pulls.append(msgspec.convert(item | {"needs": needs}, PullRequestState))
    return pulls
