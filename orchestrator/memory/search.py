"""Finds entries by BM25, and lifts the recent, the important and those that proved useful."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from orchestrator.memory.store import KNOWN_COLUMNS, Known, Memory
from orchestrator.memory.words import asked
from orchestrator.text import printable

HALF_LIFE_DAYS = 30
_CONTEXT_WEIGHT = 0.5
_MOST_WORDS = 64
# Scoring costs time for each matching entry and each word. Past these, the rarest words choose.
_MOST_SCORED = 3000
_MOST_FREQUENT_WORDS = 3
_RERANKED = 100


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


def score(relevance: float, entry: Known, today: date) -> float:
    """From 0 to 1. As a product, so that no age or importance makes up for a poor match."""
    recency: float = 0.5 ** (max(0, (today - date.fromisoformat(entry.day)).days) / HALF_LIFE_DAYS)
    use: float = 1 - 0.5 ** (entry.merges + (entry.count - 1) / 2)
    return relevance * (0.5 + 0.15 * recency + 0.2 * entry.importance / 5 + 0.15 * use)


def search(
    memory: Memory, query: str, limit: int, among: Among = EVERYTHING, today: date | None = None
) -> list[Hit]:
    words = asked(query)
    most = max(limit, _RERANKED)
    found = _by_words(memory, words, most, among) if words else _literally(memory, query, among)
    best = max(found.values(), default=1)
    today = today or date.today()
    hits = [Hit(e, score(bm25 / best, e, today), bm25 / best) for e, bm25 in found.items()]
    return sorted(hits, key=lambda hit: (-hit.score, hit.entry.id))[:limit]


def _by_words(memory: Memory, words: list[str], most: int, among: Among) -> dict[Known, float]:
    found: dict[Known, float] = {}
    for expression in _expressions(memory, words[:_MOST_WORDS], max(most, _MOST_SCORED)):
        rows = memory.rows(
            f"SELECT {KNOWN_COLUMNS}, bm25 FROM ("
            f"  SELECT number, day, -bm25(words, 1, {_CONTEXT_WEIGHT}) AS bm25"
            "   FROM words CROSS JOIN entries ON number = words.rowid"
            f"  WHERE words MATCH :expression AND {memory.visible} AND {among.condition}"
            "   ORDER BY words.rowid DESC LIMIT :scored"
            ") AS scored JOIN entries USING (number) ORDER BY bm25 DESC, scored.day DESC "
            "LIMIT :most",
            expression=expression,
            scored=max(most, _MOST_SCORED),
            most=most,
            **vars(among),
        )
        for *columns, bm25 in rows:
            entry = Known(*columns)
            found[entry] = max(bm25, found.get(entry, 0))
    return found


def _expressions(memory: Memory, words: list[str], room: int) -> Iterator[str]:
    """Words are quoted, and hold no quote, so that nothing in a query is FTS5's syntax."""
    counts = {f'"{word}"': _matches(memory, f'"{word}"', room + 1) for word in words}
    rare: list[str] = []
    frequent: list[str] = []
    for word in sorted(filter(counts.__getitem__, counts), key=counts.__getitem__):
        room -= counts[word]
        (rare if room >= 0 else frequent).append(word)
    frequent = frequent[:_MOST_FREQUENT_WORDS]
    if rare:
        yield " OR ".join(rare)
    if rare and frequent:
        yield f"({' OR '.join(rare)}) AND ({' OR '.join(frequent)})"
    if frequent:
        yield " AND ".join(frequent)
    if len(frequent) > 1 and not rare:
        yield " OR ".join(frequent)


def _matches(memory: Memory, word: str, most: int) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH :word LIMIT :most)"
    return int(memory.rows(query, word=word, most=most)[0][0])


def _literally(memory: Memory, query: str, among: Among) -> dict[Known, float]:
    """For a query without a word, such as `=>`."""
    if not (signs := printable(query).strip()):
        return {}
    condition = f"instr(text, :signs) AND {among.condition} ORDER BY number DESC LIMIT :most"
    return dict.fromkeys(memory.known(condition, signs=signs, most=_MOST_SCORED, **vars(among)), 1)
