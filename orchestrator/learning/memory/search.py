"""Finds entries by BM25, and lifts the recent, the important and those that proved useful."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from heapq import nlargest
from itertools import accumulate

from orchestrator.core.text import printable
from orchestrator.learning.memory.database import FAILURE, tag
from orchestrator.learning.memory.entries import SHARED
from orchestrator.learning.memory.store import (
    KNOWN_COLUMNS,
    Known,
    Memory,
    known_from,
    require_sound,
)
from orchestrator.learning.words import asked

HALF_LIFE_DAYS = 30
_CONTEXT_WEIGHT = 0.5
_MOST_WORDS = 120
# Scoring costs time for each matching entry and each word. Past these, the rarest words choose.
_MOST_SCORED = 1000
_MOST_FREQUENT_WORDS = 4
_ENOUGH_RARE_WORDS = 4
# A score is between this share of the relevance and all of it.
_LEAST_FACTOR = 0.5


@dataclass(frozen=True)
class Hit:
    entry: Known
    score: float
    relevance: float
    """Its BM25 as a share of the best one's."""


@dataclass(frozen=True)
class Among:
    category: str | None = None
    domain: str | None = None
    failures: bool = False

    @property
    def condition(self) -> str:
        wanted = {
            "category = :category": self.category,
            "domain = :domain": self.domain,
            "error != ''": self.failures,
        }
        return " AND ".join(["1", *(condition for condition, on in wanted.items() if on)])


EVERYTHING = Among()


@lru_cache(maxsize=4096)
def _factor(today: date, day: str, importance: int, merges: int, count: int) -> float:
    """A score is relevance times this, so that no age or importance makes up for a poor match."""
    require_sound({"day": day, "importance": importance, "merges": merges, "count": count})
    recency: float = 0.5 ** (max(0, (today - date.fromisoformat(day)).days) / HALF_LIFE_DAYS)
    use: float = 1 - 0.5 ** (merges + (count - 1) / 2)
    return _LEAST_FACTOR + 0.15 * recency + 0.2 * importance / 5 + 0.15 * use


def search(
    memory: Memory, query: str, limit: int, among: Among = EVERYTHING, today: date | None = None
) -> list[Hit]:
    words = asked(query)[:_MOST_WORDS]
    found = _by_words(memory, words, limit, among) if words else _literally(memory, query, among)
    for number in memory.hidden():
        found.pop(number, None)
    best = max(found.values(), default=1)
    relevance = {number: bm25 / best for number, bm25 in found.items()}
    floor = _LEAST_FACTOR * min(nlargest(limit, relevance.values()), default=0)
    today = today or date.today()

    def rows(columns: str, numbers: Iterable[int]) -> list[sqlite3.Row]:
        listed = f"number IN ({','.join(map(str, numbers))}) AND {memory.visible}"
        query = f"SELECT number, {columns} FROM entries WHERE {listed} AND {among.condition}"
        return memory.rows(query, **vars(among))

    in_reach = rows("day, importance, merges, count", (n for n in found if relevance[n] >= floor))
    scores = {number: relevance[number] * _factor(today, *rest) for number, *rest in in_reach}
    # Twice the limit, since notes may have been synced both in the project and outside it.
    leaders = rows(KNOWN_COLUMNS, nlargest(2 * limit, scores, key=scores.__getitem__))
    hits = [Hit(known_from(rest), scores[number], relevance[number]) for number, *rest in leaders]
    once: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.entry.id)):
        once.setdefault((hit.entry.project * memory.sees_all_projects, hit.entry.text), hit)
    return list(once.values())[:limit]


def _by_words(memory: Memory, words: list[str], limit: int, among: Among) -> dict[int, float]:
    """Words are quoted, and hold no quote, so that nothing in a query is FTS5's syntax."""
    scored, filters = max(limit, _MOST_SCORED), _filters(memory, among)
    rare, frequent = _by_rarity(memory, [f'"{word}"' for word in words], filters, scored)
    found: dict[int, float] = {}

    def rank(expression: str) -> None:
        for number, bm25 in memory.rows(
            f"SELECT rowid, -bm25(words, 1, {_CONTEXT_WEIGHT}, 0) FROM words "
            "WHERE words MATCH :expression ORDER BY rowid DESC LIMIT :scored",
            expression=f"({expression}){filters}",
            scored=scored,
        ):
            found[number] = max(bm25, found.get(number, 0))

    if rare:
        rank(" OR ".join(rare))
    if rare and frequent:
        rank(f"({' OR '.join(rare)}) AND ({' OR '.join(frequent)})")
    for joint in (" AND ", " OR "):
        if frequent and len(found) < limit:
            rank(joint.join(frequent))
    return found


def _filters(memory: Memory, among: Among) -> str:
    wanted = [[tag(name, value)] for name in ("category", "domain") if (value := vars(among)[name])]
    if among.failures:
        wanted.append([FAILURE])
    if not memory.sees_all_projects and memory.holds_other_projects():
        wanted.append([tag("project", name) for name in {memory.project, SHARED}])
    return "".join(' AND ("{}")'.format('" OR "'.join(tags)) for tags in wanted)


def _by_rarity(
    memory: Memory, words: list[str], filters: str, room: int
) -> tuple[list[str], list[str]]:
    """The rarest words, whose matches fit the room together, and a few of the others."""
    query = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH :word LIMIT :room + 1)"
    counts = {word: memory.rows(query, word=word + filters, room=room)[0][0] for word in words}
    by_count = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)
    fitting = sum(total <= room for total in accumulate(map(counts.__getitem__, by_count)))
    others = by_count[fitting:]
    if fitting >= _ENOUGH_RARE_WORDS:
        others = [word for word in others if counts[word] <= room]
    return by_count[:fitting], others[:_MOST_FREQUENT_WORDS]


def _literally(memory: Memory, query: str, among: Among) -> dict[int, float]:
    """For a query without a word, such as `=>`."""
    if not (signs := printable(query).strip()):
        return {}
    holding = f"instr(text, :signs) AND {memory.visible} AND {among.condition}"
    query = f"SELECT number FROM entries WHERE {holding} ORDER BY number DESC LIMIT {_MOST_SCORED}"
    return {row[0]: 1 for row in memory.rows(query, signs=signs, **vars(among))}
