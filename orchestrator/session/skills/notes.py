"""What one session remembers of its skills, from one hook to the next."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from orchestrator.core import places
from orchestrator.core.files import write_private

NOTES_VERSION = 1
RULE, PROCEDURE = "rule", "procedure"


@dataclass
class Uses:
    """Of one turn."""

    turn: str = ""
    in_use: list[str] = field(default_factory=list)
    """Loaded or applied."""
    unrecorded: list[str] = field(default_factory=list)
    """Applied, and the store has yet to hear how that went."""


@dataclass
class Notes:
    given: dict[str, str] = field(default_factory=dict)
    """The kind of each skill whose text the agent has had. No other can be used."""
    listed: list[str] = field(default_factory=list)
    """The procedures that the agent was told it may load."""
    searches: bool = False
    """There are too many skills for one briefing, so each message looks for those that fit."""
    is_stale: bool = False
    """The store has changed since the agent was briefed."""
    latest: Uses = field(default_factory=Uses)
    """The user has yet to react to these."""
    earlier: Uses = field(default_factory=Uses)
    """The user's reaction looked like no correction. The agent may yet say that it was one."""
    loop: str = ""
    """When the one that `applied_in_loop` is about began."""
    applied_in_loop: list[str] = field(default_factory=list)
    offer: dict[str, str] = field(default_factory=dict)
    """The rule that a yes would save."""
    was_corrected: bool = False
    nudged_at: float = 0
    owes_nudge: bool = False

    @property
    def is_waiting(self) -> bool:
        """For the next event, whatever that holds."""
        flags = self.was_corrected or self.owes_nudge or self.is_stale
        return bool(self.latest.in_use or self.earlier.in_use or self.offer or flags)

    def forget(self, name: str) -> None:
        """Something has been recorded for its present use."""
        for names in (self.latest.in_use, self.latest.unrecorded, self.applied_in_loop):
            if name in names:
                names.remove(name)


def read_notes(session: str) -> Notes:
    """Damaged notes, or a later release's, cost the session at most one unrecorded use."""
    try:
        stored = json.loads(Path(places.notes_path(session)).read_bytes())
        fields = stored["notes"] | {k: Uses(**stored["notes"][k]) for k in ("latest", "earlier")}
        return Notes(**fields) if stored["version"] == NOTES_VERSION else Notes()
    except (OSError, KeyError, TypeError, ValueError):
        return Notes()


@contextmanager
def open_notes(session: str) -> Iterator[Notes]:
    """For one who holds the session's lock."""
    notes = read_notes(session)
    before = asdict(notes)
    try:
        yield notes
    finally:
        if asdict(notes) != before:
            stored = {"version": NOTES_VERSION, "is_waiting": notes.is_waiting}
            text = json.dumps(stored | {"notes": asdict(notes)})
            write_private(Path(places.notes_path(session)), text)
