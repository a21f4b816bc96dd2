"""The JSON of `search`, `report`, `mistakes` and `stats`. Their text is made from it."""

from collections import Counter
from datetime import date
from typing import Any

from orchestrator.learning.memory import growth
from orchestrator.learning.memory.entries import CATEGORIES
from orchestrator.learning.memory.mistakes import Mistake, all_mistakes, repeated
from orchestrator.learning.memory.store import Known, Memory
from orchestrator.state.weeks import Week

Json = dict[str, Any]
_MISTAKES_IN_A_REPORT = 5
_MOST_WORDINGS = 5


def entry_json(entry: Known) -> Json:
    renamed = {
        "day": "date",
        "first_day": "first_date",
        "kind": "source_kind",
        "by": "distilled_by",
    }
    return {renamed.get(name, name): value for name, value in vars(entry).items()}


def mistake_json(mistake: Mistake) -> Json:
    latest = mistake.latest
    return {
        "text": latest.text,
        "domain": latest.domain,
        "count": sum(entry.count for entry in mistake.entries),
        "dates": sorted(mistake.days),
        "entries": list(map(entry_json, mistake.entries[-_MOST_WORDINGS:])),
    }


def report_json(memory: Memory, weeks: list[Week], today: date) -> Json:
    entries, mistakes = memory.known(), all_mistakes(memory)
    now = growth.growth(entries, mistakes, today)
    decisions = [entry for entry in entries if entry.category == "decision"]
    quality = growth.tally(decisions)
    return {
        "growth": {
            "score": now.score,
            "why_no_score": now.why_not,
            "formula": growth.FORMULA,
            "parts": [vars(part) | {"share": part.share} for part in now.parts],
            "trend": [
                {"date": day.isoformat(), "score": score}
                for day, score in growth.trend(entries, mistakes, today)
            ],
        },
        "domains": {
            domain: {"lessons": len(lessons), **growth.tally(lessons), "ratio": _ratio(lessons)}
            for domain, lessons in growth.lessons_by_domain(entries).items()
        },
        "decisions": {
            "good": quality["positive"],
            "bad": quality["negative"],
            "mixed": quality["mixed"],
            "neutral": quality["neutral"],
            "quality": _ratio(decisions),
        },
        "mistakes": list(map(mistake_json, repeated(mistakes)[:_MISTAKES_IN_A_REPORT])),
        "weeks": [week.to_json() for week in weeks],
    }


def stats_json(memory: Memory, weeks: list[Week], today: date) -> Json:
    entries = memory.known()
    categories = Counter(entry.category for entry in entries)
    return {
        "entries": len(entries),
        "categories": {name: categories[name] for name in CATEGORIES},
        "domains": dict(Counter(entry.domain for entry in entries).most_common()),
        "sources": dict(Counter(source.kind for source in memory.sources()).most_common()),
        "distilled_by": dict(Counter(entry.by for entry in entries).most_common()),
        "first_date": min((entry.first_day for entry in entries), default=None),
        "last_date": max((entry.day for entry in entries), default=None),
        "growth": growth.growth(entries, all_mistakes(memory), today).score,
        "weeks": [week.to_json() for week in weeks],
        "folder": str(memory.archive.folder),
    }


def _ratio(entries: list[Known]) -> float | None:
    return growth.went_well("", 0, entries).share
