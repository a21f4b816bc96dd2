"""What became of our pull requests. The forge is the truth; this is the copy of the last look."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from orchestrator.system.files import to_json, write_text
from orchestrator.system.records import known_fields, read_record
from orchestrator.system.redaction import redact

FATES_VERSION = 1
_FILE = "pull-requests.json"


@dataclass(frozen=True)
class Reading:
    """A number, with the line of the report that gives it."""

    value: float
    report: str
    day: str
    line: int
    quote: str


@dataclass(frozen=True)
class Effect:
    """The number that a pull request was meant to move."""

    name: str
    wanted: str
    """`down` or `up`."""
    before: Reading
    since: tuple[Reading, ...] = ()
    """From the reports after the merge, oldest first."""
    verdict: str | None = None
    """`better`, `same`, `worse` or `not reported`. None until a report follows the merge."""


@dataclass(frozen=True)
class Fate:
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
    effect: Effect | None = None
    updated_at: float = 0
    report_digest: str = ""
    vouched: bool = False
    """We opened it, or the forge says that its author may write. Else its words reach no prompt."""
    commit: str = ""
    """Of one that is vouched for: the commit that its record speaks of."""


def load_fates(state_dir: Path) -> list[Fate]:
    """Oldest first."""
    fix = "The next run asks the forge again."
    document = read_record(state_dir, _FILE, "pull requests", FATES_VERSION, fix)
    return [_fate(item) for item in document["pull_requests"]] if document else []


def save_fates(state_dir: Path, fates: Iterable[Fate]) -> None:
    listed = [asdict(fate) for fate in sorted(fates, key=lambda fate: fate.number)]
    document = {"version": FATES_VERSION, "pull_requests": listed}
    write_text(state_dir / _FILE, redact(to_json(document)))


def _fate(item: dict[str, Any]) -> Fate:
    if effect := item["effect"]:
        before, *since = (known_fields(Reading, r) for r in (effect["before"], *effect["since"]))
        effect = known_fields(Effect, effect | {"before": before, "since": tuple(since)})
    item |= {"reasons": tuple(item["reasons"]), "needs": tuple(item["needs"]), "effect": effect}
    return known_fields(Fate, item)
