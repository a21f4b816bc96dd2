"""Chooses the few entries that bear on a task, and fits them into a fixed size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.core.text import shorten
from orchestrator.learning.memory import failures
from orchestrator.learning.memory.cues import domains_of
from orchestrator.learning.memory.entries import MemoryEntry, tidy
from orchestrator.learning.memory.search import SearchFilter, SearchHit, search
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.words import stems
from orchestrator.state.events import Rejected

BRIEF_CHARACTERS = 3500
_MOST_FOUND = 8
_LEAST_RELEVANCE = 0.2
_SAME_DOMAIN_LIFT = 1.1
_LONGEST_ENTRY = 500
_PATTERNS_CHARACTERS = 1100
_HANDED_ON_CHARACTERS = 900
_READ_CHARACTERS = 20_000
# Nearly every task and its criteria have these, and a lesson that shares no more is unrelated.
_OF_ANY_TASK = re.compile(
    r"(?i)(?<![\w./-])(?:add|change|create|ensure|fix|implement|make|new|pass|passes|update)"
    r"(?![\w(/-]|\.\w)"
)
_TURNED_OUT = {"positive": "It went well", "negative": "It went badly", "mixed": "It was mixed"}
_TITLES = {
    "fixes": "This error came up before, and this fixed it",
    "patterns": "Codebase patterns",
    "lessons": "Lessons",
    "failures": "Past failures",
    "decisions": "Decisions",
    "facts": "Facts",
}


@dataclass(frozen=True)
class BriefParts:
    domains: list[str]
    parts: dict[str, list[MemoryEntry]]
    """By the name of each part, such as `lessons`."""

    @property
    def entries(self) -> list[MemoryEntry]:
        return [entry for part in self.parts.values() for entry in part]

    @property
    def text(self) -> str:
        return "\n\n".join(
            "\n".join([f"{_TITLES[name]}:", *(_line(name, entry) for entry in part)])
            for name, part in self.parts.items()
            if part
        )


def related(memory: Memory, task: str) -> list[SearchHit]:
    """Best first. What notes say of people stays out of prompts."""
    task = _OF_ANY_TASK.sub(" ", task[:_READ_CHARACTERS])
    if not stems(task):  # A search would fall back on its common words.
        return []
    domains = domains_of(task)
    hits = [
        hit
        for hit in search(memory, task, 4 * _MOST_FOUND)
        if hit.relevance >= _LEAST_RELEVANCE and hit.entry.category != "relationship"
    ]
    hits.sort(key=lambda hit: -hit.score * _SAME_DOMAIN_LIFT ** (hit.entry.domain in domains))
    return hits[:_MOST_FOUND]


def _fix_for(memory: Memory, rejection: Rejected) -> MemoryEntry | None:
    if not failures.is_the_gates(rejection):
        return None
    query = f"{failures.error_line(rejection)} {rejection.output[-1000:]}"
    fixes = [hit.entry for hit in search(memory, query, 10, SearchFilter(failures=True))]
    alike = {
        entry: (likeness, bool(entry.detail), entry.day)
        for entry in fixes
        if entry.is_fix and (likeness := failures.likeness_to(entry.error, rejection))
    }
    return max(alike, key=alike.__getitem__, default=None)


def brief(
    memory: Memory,
    task: str,
    patterns: Sequence[MemoryEntry] = (),
    handed_on: Sequence[MemoryEntry] = (),
    rejection: Rejected | None = None,
) -> BriefParts:
    """`handed_on` is what the tasks just before this one learned."""
    found = [hit.entry for hit in related(memory, task)]
    fix = _fix_for(memory, rejection) if rejection else None
    parts: dict[str, list[MemoryEntry]] = {name: [] for name in _TITLES}
    room = BRIEF_CHARACTERS - sum(len(title) + 3 for title in _TITLES.values())
    taken = set()
    # In order of priority: the entries, their part unless each has its own, and their room.
    for entries, part, share in (
        ([fix] if fix else [], "fixes", room),
        (found[:3], None, room),
        (handed_on, None, _HANDED_ON_CHARACTERS),
        (patterns, "patterns", _PATTERNS_CHARACTERS),
        (found[3:], None, room),
    ):
        for entry in entries:
            name = part or ("patterns" if entry in patterns else _part_for(entry))
            size = len(_line(name, entry)) + 1
            if entry.id not in taken and size <= min(room, share):
                parts[name].append(entry)
                taken.add(entry.id)
                room, share = room - size, share - size
    domains = domains_of(task[:_READ_CHARACTERS]) or [entry.domain for entry in found[:1]]
    return BriefParts(domains or ["general"], parts)


def _part_for(entry: MemoryEntry) -> str:
    if entry.category == "lesson":
        return "failures" if entry.outcome == "negative" or entry.error else "lessons"
    return {"decision": "decisions", "fact": "facts"}.get(entry.category, "lessons")


def _line(part: str, entry: MemoryEntry) -> str:
    if part == "patterns":
        return f"- {shorten(entry.text, _LONGEST_ENTRY)}"
    who = "A reviewer objected: " if entry.kind == "review" else ""
    times = f", {entry.count} times" if entry.count > 1 else ""
    origin = f"({tidy(entry.source, 80)}, {entry.day}{times})"
    if part == "fixes":
        return f"- {entry.text} {origin}\n{entry.detail}".rstrip()
    result = _result(entry) if part == "decisions" else ""
    return f"- {who}{shorten(entry.text, _LONGEST_ENTRY)}{result} {origin}"


def _result(decision: MemoryEntry) -> str:
    """How it turned out. Without that, a bad decision would read as advice."""
    detail = "" if decision.detail in decision.text else shorten(decision.detail, 150)
    said = ": ".join(filter(None, [_TURNED_OUT.get(decision.outcome), detail]))
    return said and f" [{said}]"
