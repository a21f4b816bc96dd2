"""What became of our pull requests. The forge is the truth; this is the copy of the last look."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from orchestrator.system.files import to_json, write_text
from orchestrator.system.records import known_fields, read_record
from orchestrator.system.redaction import redact

PULL_REQUESTS_VERSION = 1
_FILE = "pull-requests.json"


@dataclass(frozen=True)
class MetricReading:
    """A number, with the line of the report that gives it."""

    value: float
    report: str
    day: str
    line: int
    quote: str


@dataclass(frozen=True)
class MetricEffect:
    """The number that a pull request was meant to move."""

    name: str
    wanted: str
    """`down` or `up`."""
    before: MetricReading
    since: tuple[MetricReading, ...] = ()
    """From the reports after the merge, oldest first."""
    verdict: str | None = None
    """`better`, `same`, `worse` or `not reported`. None until a report follows the merge."""


@dataclass(frozen=True)
class PullRequestState:
    number: int
    url: str
    branch: str
    priority: str
    state: str
    """`open`, `merged` or `closed`."""
    draft: bool
    opened_at: float
    decided_at: float | None = None
    reasons: tuple[str, ...] = ()
    """What its reviewers said against it."""
    needs: tuple[str, ...] = ()
    """Why an open one waits for a person, if there is more to do than to merge it."""
    effect: MetricEffect | None = None
    updated_at: float = 0
    report_digest: str = ""
    vouched: bool = False
    """We opened it, or the forge says that its author may write. Else its words reach no prompt."""
    commit: str = ""
    """Of one that is vouched for: the commit that its record speaks of."""


def load_pull_requests(state_dir: Path) -> list[PullRequestState]:
    """Oldest first."""
    fix = "The next run asks the forge again."
    document = read_record(state_dir, _FILE, "pull requests", PULL_REQUESTS_VERSION, fix)
    return [_fate(item) for item in document["pull_requests"]] if document else []


def save_pull_requests(state_dir: Path, pulls: Iterable[PullRequestState]) -> None:
    listed = [asdict(pull) for pull in sorted(pulls, key=lambda pull: pull.number)]
    document = {"version": PULL_REQUESTS_VERSION, "pull_requests": listed}
    write_text(state_dir / _FILE, redact(to_json(document)))


def _fate(item: dict[str, Any]) -> PullRequestState:
    if effect := item["effect"]:
        before, *since = (
            known_fields(MetricReading, r) for r in (effect["before"], *effect["since"])
        )
        effect = known_fields(MetricEffect, effect | {"before": before, "since": tuple(since)})
    item |= {"reasons": tuple(item["reasons"]), "needs": tuple(item["needs"]), "effect": effect}
    return known_fields(PullRequestState, item)
