"""Growth from 0 to 100. It judges what the notes say, while the weeks judge what happened."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from orchestrator.core.text import count
from orchestrator.learning.memory.entries import OUTCOMES
from orchestrator.learning.memory.mistakes import Mistake
from orchestrator.learning.memory.store import Known
from orchestrator.state.weeks import FEWEST_FOR_A_FIGURE

FEWEST_LESSONS = 10
FULL_STOCK = 50
TREND_WEEKS = 12
FORMULA = "the sum of weight x share, where a part with too few cases counts half"


@dataclass(frozen=True)
class Part:
    name: str
    weight: int
    count: float
    of: int

    @property
    def share(self) -> float | None:
        return round(self.count / self.of, 4) if self.of >= FEWEST_FOR_A_FIGURE else None


@dataclass(frozen=True)
class Growth:
    parts: tuple[Part, ...]
    score: int | None
    why_not: str | None


def tally(entries: Iterable[Known]) -> dict[str, int]:
    counts = Counter(entry.outcome for entry in entries)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def went_well(name: str, weight: int, entries: Iterable[Known]) -> Part:
    """A mixed outcome counts half, and a neutral one not at all."""
    counts = tally(entries)
    judged = counts["positive"] + counts["mixed"] + counts["negative"]
    return Part(name, weight, counts["positive"] + counts["mixed"] / 2, judged)


def growth(entries: Sequence[Known], mistakes: Sequence[Mistake], until: date) -> Growth:
    day = until.isoformat()
    known = [entry for entry in entries if entry.first_day <= day]
    lessons = [entry for entry in known if entry.category == "lesson"]
    times = Counter(sum(made <= day for made in mistake.days) for mistake in mistakes)
    parts = (
        went_well("lessons that went well", 40, lessons),
        went_well("good decisions", 20, (e for e in known if e.category == "decision")),
        Part("mistakes made on one date only", 20, times[1], times.total() - times[0]),
        Part(f"lessons, up to {FULL_STOCK}", 20, min(len(lessons), FULL_STOCK), FULL_STOCK),
    )
    days = {lesson.first_day for lesson in lessons}
    if len(lessons) < FEWEST_LESSONS or len(days) < 2 or parts[0].share is None:
        why_not = (
            f"A score needs {FEWEST_LESSONS} lessons from 2 dates, {FEWEST_FOR_A_FIGURE} of them "
            f"with an outcome. The memory has {count(len(lessons), 'lesson')} from "
            f"{count(len(days), 'date')}, {parts[0].of} with an outcome."
        )
        return Growth(parts, None, why_not)
    score = sum(part.weight * (0.5 if part.share is None else part.share) for part in parts)
    return Growth(parts, round(score), None)


def trend(
    entries: Sequence[Known], mistakes: Sequence[Mistake], today: date
) -> list[tuple[date, int]]:
    """The score in each of the weeks up to the latest entry, from what was known by then."""
    last = min(today, max((date.fromisoformat(entry.day) for entry in entries), default=today))
    days = (last - timedelta(weeks=back) for back in reversed(range(TREND_WEEKS)))
    scores = ((day, growth(entries, mistakes, day).score) for day in days)
    return [(day, score) for day, score in scores if score is not None]


def lessons_by_domain(entries: Iterable[Known]) -> dict[str, list[Known]]:
    """The largest first."""
    found = defaultdict(list)
    for entry in entries:
        if entry.category == "lesson":
            found[entry.domain].append(entry)
    return dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[0])))
