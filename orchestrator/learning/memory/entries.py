"""What the memory holds: entries, in the pieces of the sources that they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

from orchestrator.core.text import one_line, shorten
from orchestrator.system.redaction import without_secrets

CATEGORIES = ("lesson", "decision", "skill", "relationship", "fact")
OUTCOMES = ("positive", "negative", "mixed", "neutral")
USUAL_IMPORTANCE = {"lesson": 3, "decision": 3, "skill": 4, "relationship": 4, "fact": 2}
SHARED = ""
"""The project of what was synced outside any repository. Every project sees it."""
RULES = "rules"

_LONGEST_TEXT = 800


@dataclass(frozen=True)
class Entry:
    category: str
    text: str
    domain: str = "general"
    outcome: str = "neutral"
    """A decision's is its quality: positive for good, negative for bad."""
    importance: int = 3
    day: str = ""
    occasion: str = ""
    """When it was noted. Copies of one note share it, and count once."""
    context: str = ""
    """What it was noted about: a task's title and files, or a heading."""
    error: str = ""
    """The line of a failure, where the entry tells of one."""
    detail: str = ""
    """The change that fixed the failure, or how a decision turned out."""


@dataclass(frozen=True)
class Piece:
    """A part of a source that is distilled as one, and again only when it changes."""

    slot: str
    digest: str
    by: str
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class Source:
    project: str
    name: str
    kind: str
    """`progress`, `journal`, `notes`, `experience` or `review`."""


@dataclass(frozen=True)
class Record:
    """All that one source gave."""

    source: Source
    stamp: str
    """Cheap to read, and changes whenever the content does."""
    digest: str
    pieces: tuple[Piece, ...]


def is_sound(values: Mapping[str, object]) -> bool:
    """For an entry's fields as they come back from a disk."""
    numbers = ("importance", "count", "merges")
    if any(type(value) is not (int if name in numbers else str) for name, value in values.items()):
        return False
    try:
        date.fromisoformat(str(values.get("day")))
    except ValueError:
        return False
    return True


def tidy(text: str, limit: int = _LONGEST_TEXT) -> str:
    return shorten(one_line(text), limit)


def made_safe(entry: Entry) -> Entry:
    """For an entry whose source was not redacted as a whole."""
    return replace(
        entry,
        text=tidy(without_secrets(entry.text)),
        context=tidy(without_secrets(entry.context), 300),
        error=without_secrets(entry.error),
        detail=without_secrets(entry.detail),
    )
