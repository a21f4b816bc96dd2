"""The figures of `memory report`, `mistakes` and `stats`. The fields are those of their JSON.

Growth judges what the notes say, while the weeks show what the journals prove.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from msgspec import Struct
from msgspec.structs import replace

from orchestrator.core.text import count
from orchestrator.learning.memory.entries import CATEGORIES, MemoryEntry
from orchestrator.learning.memory.failures import ERRORS_ALIKE, essence
from orchestrator.learning.memory.likeness import overlap
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.words import stems
from orchestrator.state.weeks import FEWEST_FOR_A_FIGURE, Week

_FEWEST_LESSONS = 10
_FULL_STOCK = 50
_TREND_WEEKS = 12
_FORMULA = "the sum of weight x share, where a part with too few cases counts half"
_MISTAKES_IN_A_REPORT = 5
_MOST_WORDINGS = 5
_LESSONS_ALIKE = 0.45
_GROUPS_FOR_A_WORD = 16
_MOST_COMPARED = 4
_IN_ANY_MISTAKE = stems("mistake again today yesterday forgot failed")


class Mistake(Struct, frozen=True):
    """Entries that tell of the same mistake. The text and the domain are the latest one's."""

    text: str
    domain: str
    count: int
    dates: list[str]
    entries: list[MemoryEntry]


class GrowthPart(Struct, frozen=True):
    name: str
    weight: int
    count: float
    of: int
    share: float | None


class GrowthPoint(Struct, frozen=True):
    date: str
    score: int


class Growth(Struct, frozen=True):
    score: int | None
    why_no_score: str | None
    formula: str
    parts: tuple[GrowthPart, ...]
    trend: tuple[GrowthPoint, ...] = ()


class DomainFigures(Struct, frozen=True):
    lessons: int
    positive: int
    negative: int
    mixed: int
    neutral: int
    ratio: float | None


class DecisionFigures(Struct, frozen=True):
    good: int
    bad: int
    mixed: int
    neutral: int
    quality: float | None


class MemoryReport(Struct, frozen=True):
    growth: Growth
    domains: dict[str, DomainFigures]
    decisions: DecisionFigures
    mistakes: list[Mistake]
    weeks: list[Week]


class MemoryStats(Struct, frozen=True):
    entries: int
    categories: dict[str, int]
    domains: dict[str, int]
    sources: dict[str, int]
    distilled_by: dict[str, int]
    first_date: str | None
    last_date: str | None
    growth: int | None
    weeks: list[Week]
    folder: str


def memory_report(memory: Memory, weeks: list[Week], today: date) -> MemoryReport:
    entries, mistakes = memory.entries(), all_mistakes(memory)
    growth = _growth(entries, mistakes, today)
    lessons = defaultdict(list)
    for lesson in _in_category("lesson", entries):
        lessons[lesson.domain].append(lesson)
    largest_first = sorted(lessons, key=lambda domain: (-len(lessons[domain]), domain))
    decisions = _in_category("decision", entries)
    return MemoryReport(
        replace(growth, trend=_trend(entries, mistakes, today)),
        {
            domain: DomainFigures(len(lessons[domain]), *_outcomes(lessons[domain]))
            for domain in largest_first
        },
        DecisionFigures(*_outcomes(decisions)),
        repeated(mistakes)[:_MISTAKES_IN_A_REPORT],
        weeks,
    )


def memory_stats(memory: Memory, weeks: list[Week], today: date) -> MemoryStats:
    entries = memory.entries()
    return MemoryStats(
        entries=len(entries),
        categories={name: len(_in_category(name, entries)) for name in CATEGORIES},
        domains=_commonest_first(entry.domain for entry in entries),
        sources=_commonest_first(source.kind for source in memory.sources()),
        distilled_by=_commonest_first(entry.by for entry in entries),
        first_date=min((entry.first_day for entry in entries), default=None),
        last_date=max((entry.day for entry in entries), default=None),
        growth=_growth(entries, all_mistakes(memory), today).score,
        weeks=weeks,
        folder=str(memory.archive.folder),
    )


def _in_category(category: str, entries: Iterable[MemoryEntry]) -> list[MemoryEntry]:
    return [entry for entry in entries if entry.category == category]


def _commonest_first(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(names).most_common())


def _outcomes(entries: Sequence[MemoryEntry]) -> tuple[int, int, int, int, float | None]:
    """How many are positive, negative, mixed and neutral, and the share that went well."""
    counts = Counter(entry.outcome for entry in entries)
    share = _share(*_went_well(entries))
    return counts["positive"], counts["negative"], counts["mixed"], counts["neutral"], share


def _went_well(entries: Iterable[MemoryEntry]) -> tuple[float, int]:
    """How many went well, of how many. A mixed outcome counts half, a neutral one not at all."""
    counts = Counter(entry.outcome for entry in entries)
    judged = counts["positive"] + counts["mixed"] + counts["negative"]
    return counts["positive"] + counts["mixed"] / 2, judged


def _share(part: float, of: int) -> float | None:
    return round(part / of, 4) if of >= FEWEST_FOR_A_FIGURE else None


def _growth(entries: Sequence[MemoryEntry], mistakes: Sequence[Mistake], until: date) -> Growth:
    """From 0 to 100, by what was known on that day."""
    day = until.isoformat()
    known = [entry for entry in entries if entry.first_day <= day]
    lessons = _in_category("lesson", known)
    times = Counter(sum(made <= day for made in mistake.dates) for mistake in mistakes)
    parts = (
        _part("lessons that went well", 40, *_went_well(lessons)),
        _part("good decisions", 20, *_went_well(_in_category("decision", known))),
        _part("mistakes made on one date only", 20, times[1], times.total() - times[0]),
        _part(f"lessons, up to {_FULL_STOCK}", 20, min(len(lessons), _FULL_STOCK), _FULL_STOCK),
    )
    days = {lesson.first_day for lesson in lessons}
    if len(lessons) < _FEWEST_LESSONS or len(days) < 2 or parts[0].share is None:
        why_not = (
            f"A score needs {_FEWEST_LESSONS} lessons from 2 dates, {FEWEST_FOR_A_FIGURE} of them "
            f"with an outcome. The memory has {count(len(lessons), 'lesson')} from "
            f"{count(len(days), 'date')}, {parts[0].of} with an outcome."
        )
        return Growth(None, why_not, _FORMULA, parts)
    score = sum(part.weight * (0.5 if part.share is None else part.share) for part in parts)
    return Growth(round(score), None, _FORMULA, parts)


def _part(name: str, weight: int, cases: float, of: int) -> GrowthPart:
    return GrowthPart(name, weight, cases, of, _share(cases, of))


def _trend(
    entries: Sequence[MemoryEntry], mistakes: Sequence[Mistake], today: date
) -> tuple[GrowthPoint, ...]:
    """The score in each of the weeks up to the latest entry."""
    last = min(today, max((date.fromisoformat(entry.day) for entry in entries), default=today))
    days = (last - timedelta(weeks=back) for back in reversed(range(_TREND_WEEKS)))
    scores = ((day, _growth(entries, mistakes, day).score) for day in days)
    return tuple(GrowthPoint(day.isoformat(), score) for day, score in scores if score is not None)


@dataclass
class _MistakeGroup:
    words: frozenset[str]
    entries: list[MemoryEntry] = field(default_factory=list)


def all_mistakes(memory: Memory) -> list[Mistake]:
    """Those that were made on the most dates come first."""
    days, mistakes = memory.mistakes(), []
    for group in _grouped(sorted(days, key=lambda entry: (entry.first_day, entry.id))):
        latest = max(group, key=lambda entry: entry.day)
        times = sum(entry.count for entry in group)
        dates = sorted({day for entry in group for day in days[entry]})
        mistakes.append(Mistake(latest.text, latest.domain, times, dates, group[-_MOST_WORDINGS:]))
    return sorted(mistakes, key=lambda each: (len(each.dates), each.dates[-1]), reverse=True)


def repeated(mistakes: Iterable[Mistake]) -> list[Mistake]:
    return [mistake for mistake in mistakes if len(mistake.dates) > 1]


def _grouped(entries: Iterable[MemoryEntry]) -> list[list[MemoryEntry]]:
    """Each is compared only with the few recent groups that share most of its words."""
    groups: list[_MistakeGroup] = []
    having: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_GROUPS_FOR_A_WORD))
    for entry in entries:
        words = essence(entry.error) if entry.error else stems(entry.text) - _IN_ANY_MISTAKE
        votes = Counter(number for word in sorted(words) for number in having[word])
        near = [groups[number] for number, _ in votes.most_common(_MOST_COMPARED)]
        group = max(near, key=lambda group: overlap(words, group.words), default=None)
        needed = ERRORS_ALIKE if entry.error else _LESSONS_ALIKE
        if group is None or overlap(words, group.words) < needed:
            for word in words:
                having[word].append(len(groups))
            groups.append(group := _MistakeGroup(words))
        group.entries.append(entry)
    return [group.entries for group in groups]
