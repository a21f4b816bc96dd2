"""Finds entries by BM25, and lifts the recent, the important and those that proved useful."""

from dataclasses import asdict, dataclass
from datetime import date

from orchestrator.core.text import printable
from orchestrator.learning.memory.entries import MemoryEntry
from orchestrator.learning.memory.store import ENTRY_COLUMNS, Memory, entry_from
from orchestrator.learning.words import asked

HALF_LIFE_DAYS = 30
_CONTEXT_WEIGHT = 0.5
_MOST_WORDS = 120
_MOST_SCORED = 500


@dataclass(frozen=True)
class SearchHit:
    entry: MemoryEntry
    score: float
    relevance: float
    """Its BM25 as a share of the best one's."""


@dataclass(frozen=True)
class SearchFilter:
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


_EVERYTHING = SearchFilter()


def search(
    memory: Memory,
    query: str,
    limit: int,
    among: SearchFilter = _EVERYTHING,
    today: date | None = None,
) -> list[SearchHit]:
    """Best first."""
    # Twice the limit, since a note may have been synced both in the project and outside it.
    matches = _best_matches(memory, query, among, max(2 * limit, _MOST_SCORED))
    best, today = max(matches.values(), default=1), today or date.today()
    hits = [
        SearchHit(entry, bm25 / best * _weight(entry, today), bm25 / best)
        for entry, bm25 in matches.items()
    ]
    distinct: dict[tuple[str, str], SearchHit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.entry.id)):
        owner = hit.entry.project if memory.sees_all_projects else ""
        distinct.setdefault((owner, hit.entry.text), hit)
    return list(distinct.values())[:limit]


def _weight(entry: MemoryEntry, today: date) -> float:
    """It lies between 0.5 and 1, so that no age or importance makes up for a poor match."""
    age = max(0, (today - date.fromisoformat(entry.day)).days)
    recency: float = 0.5 ** (age / HALF_LIFE_DAYS)
    use: float = 1 - 0.5 ** (entry.merges + (entry.count - 1) / 2)
    return 0.5 + 0.15 * recency + 0.2 * entry.importance / 5 + 0.15 * use


def _best_matches(
    memory: Memory, query: str, among: SearchFilter, most: int
) -> dict[MemoryEntry, float]:
    """Each with its BM25. A query without a word, such as `=>`, is looked for as it stands."""
    if words := asked(query)[:_MOST_WORDS]:
        # A word holds no quote, so once it is quoted FTS5 cannot take it for syntax.
        wanted = " OR ".join(f'"{word}"' for word in words)
        strength = f"-bm25(words, 1, {_CONTEXT_WEIGHT})"
        matching = "words CROSS JOIN entries ON number = words.rowid WHERE words MATCH :wanted"
    elif wanted := printable(query).strip():
        strength, matching = "1", "entries WHERE instr(text, :wanted)"
    else:
        return {}
    rows = memory.rows(
        f"SELECT {strength} AS strength, {ENTRY_COLUMNS} FROM {matching} "
        f"AND {memory.visible} AND {among.condition} ORDER BY strength DESC, day DESC LIMIT :most",
        wanted=wanted,
        most=most,
        **asdict(among),
    )
    return {entry_from(columns): bm25 for bm25, *columns in rows}
