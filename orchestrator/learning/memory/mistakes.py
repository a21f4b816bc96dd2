"""Finds the same mistake on different dates, in time that grows only with their number."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from orchestrator.learning.memory.failures import ERRORS_ALIKE, essence
from orchestrator.learning.memory.likeness import overlap
from orchestrator.learning.memory.store import Known, Memory
from orchestrator.learning.words import stems

_ALIKE = 0.45
_GROUPS_FOR_A_WORD = 16
_MOST_COMPARED = 4
_IS_MISTAKE = (
    "entries.category = 'lesson' AND (entries.outcome = 'negative' OR entries.error != '')"
)
_SAYS_NOTHING = stems("mistake again today yesterday forgot failed")


@dataclass
class Mistake:
    words: frozenset[str]
    entries: list[Known] = field(default_factory=list)
    days: set[str] = field(default_factory=set)

    @property
    def latest(self) -> Known:
        return max(self.entries, key=lambda entry: entry.day)


def all_mistakes(memory: Memory) -> list[Mistake]:
    """Those on the most dates first."""
    days = defaultdict(set)
    # An undated note takes the date of the file that holds it, so its copies count as one.
    for entry_id, day in memory.rows(
        "SELECT id, min(sightings.day) FROM entries JOIN sightings ON entry = number "
        f"WHERE {memory.visible} AND {_IS_MISTAKE} GROUP BY number, occasion"
    ):
        days[entry_id].add(day)
    entries = sorted(memory.known(_IS_MISTAKE), key=lambda entry: (entry.first_day, entry.id))
    groups = grouped((entry, days[entry.id]) for entry in entries)
    return sorted(groups, key=lambda group: (len(group.days), max(group.days)), reverse=True)


def repeated(mistakes: Iterable[Mistake]) -> list[Mistake]:
    return [mistake for mistake in mistakes if len(mistake.days) > 1]


def grouped(entries: Iterable[tuple[Known, set[str]]]) -> list[Mistake]:
    """Each is compared only with the few groups that share most of its words."""
    groups: list[Mistake] = []
    having: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_GROUPS_FOR_A_WORD))
    for entry, days in entries:
        words = essence(entry.error) if entry.error else stems(entry.text) - _SAYS_NOTHING
        votes = Counter(number for word in sorted(words) for number in having[word])
        near = [groups[number] for number, _ in votes.most_common(_MOST_COMPARED)]
        group = max(near, key=lambda group: overlap(words, group.words), default=None)
        if not group or overlap(words, group.words) < (ERRORS_ALIKE if entry.error else _ALIKE):
            for word in words:
                having[word].append(len(groups))
            groups.append(group := Mistake(words))
        group.entries.append(entry)
        group.days |= days
    return groups
