"""What the memory holds. A source gives sightings, and sightings that say the same are an entry."""

from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from orchestrator.core.text import one_line, shorten
from orchestrator.system.redaction import without_secrets

CATEGORIES = ("lesson", "decision", "skill", "relationship", "fact")
OUTCOMES = ("positive", "negative", "mixed", "neutral")
USUAL_IMPORTANCE = {"lesson": 3, "decision": 3, "skill": 4, "relationship": 4, "fact": 2}
SHARED = ""
"""The project of what was synced outside any repository. Every project sees it."""
RULES = "rules"
"""Who distilled a piece, if no model did."""

_LONGEST_TEXT = 800
_JSON_NAMES = {
    "day": "date",
    "first_day": "first_date",
    "kind": "source_kind",
    "by": "distilled_by",
}


class Sighting(Struct, frozen=True):
    """One thing that one source says."""

    category: str
    text: str
    domain: str = "general"
    outcome: str = "neutral"
    """For a decision this is its quality: positive for good, negative for bad."""
    importance: int = 3
    day: str = ""
    occasion: str = ""
    """When it was noted. Copies of one note share it, and count once."""
    context: str = ""
    """What it was noted about: a task's title and files, or a heading."""
    error: str = ""
    """The telling line of a failure at the gate, if it is about one."""
    detail: str = ""
    """The change that fixed the failure, or how a decision turned out."""


class SourcePiece(Struct, frozen=True):
    """A part of a source that is distilled as one, and again only when it changes."""

    slot: str
    """A source has one piece in each slot."""
    digest: str
    by: str
    entries: tuple[Sighting, ...]

    def __post_init__(self) -> None:
        for sighting in self.entries:
            require_day(sighting.day)


class MemorySource(Struct, frozen=True):
    project: str
    name: str
    kind: str
    """`progress`, `journal`, `notes`, `experience` or `review`."""


class DistilledSource(Struct, frozen=True):
    """All that one source gave."""

    source: MemorySource
    stamp: str
    """It is cheap to read, and changes whenever the content does."""
    digest: str
    pieces: tuple[SourcePiece, ...]


class MemoryEntry(Struct, frozen=True, rename=_JSON_NAMES):
    """Sightings that say the same, added up. The day and the source are the latest one's."""

    id: str
    project: str
    category: str
    text: str
    domain: str
    outcome: str
    importance: int
    day: str
    first_day: str
    count: int
    merges: int
    """How many merged pull requests had it in a prompt."""
    error: str
    detail: str
    source: str
    kind: str
    by: str

    def __post_init__(self) -> None:
        require_day(self.day)

    @property
    def is_fix(self) -> bool:
        """Whether it tells how a failure at the gate was fixed."""
        return bool(self.error) and self.outcome == "mixed"


def require_day(day: str) -> None:
    """Raises ValueError, which msgspec reports as invalid data."""
    date.fromisoformat(day)


def tidy(text: str, limit: int = _LONGEST_TEXT) -> str:
    return shorten(one_line(text), limit)


def made_safe(sighting: Sighting) -> Sighting:
    """Masks secrets, for a sighting whose source was not masked as a whole."""
    return replace(
        sighting,
        text=tidy(without_secrets(sighting.text)),
        context=tidy(without_secrets(sighting.context), 300),
        error=without_secrets(sighting.error),
        detail=without_secrets(sighting.detail),
    )
