"""Reads CompoundMind's lists of lessons, decisions and the rest: from its files, or a model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from orchestrator.learning.memory.domains import domain_of
from orchestrator.learning.memory.entries import OUTCOMES, USUAL_IMPORTANCE, Entry, made_safe, tidy
from orchestrator.system.dates import day_in
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json

LISTS = {
    "lessons": "lesson",
    "decisions": "decision",
    "skill_updates": "skill",
    "relationships": "relationship",
    "facts": "fact",
}
_QUALITY = {"good": "positive", "bad": "negative"}


def read_experience(text: str, name: str, otherwise_day: str) -> list[Entry]:
    document = parse_json(text, name)
    if not has_lists(document):
        raise BadInput(
            f"{name} is not one of CompoundMind's experience files: it has no list of "
            f"{', '.join(LISTS)}.",
            "Name its data/experiences folder, or a folder of Markdown notes.",
        )
    dates = (day_in(str(document.get(key))) for key in ("source_date", "source", "distilled_at"))
    day = next(filter(None, dates), otherwise_day)
    occasion = note_occasion(tidy(str(document.get("source") or name)), day)
    return [replace(entry, day=day, occasion=occasion) for _, entry in listed_entries(document)]


def note_occasion(name: str, day: str) -> str:
    """The same for a note and for the experience file that was made from it."""
    return f"{day} {PurePath(name).name}"


def has_lists(document: object) -> bool:
    return isinstance(document, dict) and any(isinstance(document.get(key), list) for key in LISTS)


def listed_entries(document: Mapping[str, Any]) -> Iterator[tuple[Mapping[str, Any], Entry]]:
    """Each with the item that it was read from."""
    for key, category in LISTS.items():
        for item in document[key] if isinstance(document.get(key), list) else ():
            fields = item if isinstance(item, dict) else {"text": item}
            if (entry := made_safe(_entry(category, fields))).text:
                yield fields, entry


def _entry(category: str, item: Mapping[str, Any]) -> Entry:
    def said(*keys: str) -> str:
        values = (item.get(key) for key in keys)
        return ": ".join(value.strip() for value in values if isinstance(value, str) and value)

    tags = item["tags"] if isinstance(item.get("tags"), list) else []
    context = " ".join([said("context", "evidence", "interaction_type"), *map(str, tags)])
    text = said("text", "fact", "action", "skill", "change", "person", "insight")
    outcome, detail = said("outcome").lower(), ""
    if category == "decision":
        outcome, detail = _QUALITY.get(said("quality").lower(), ""), tidy(said("outcome"))
        text = text or said("context")
    importance = str(item.get("importance")).strip().partition(".")[0][:9]
    return Entry(
        category,
        text,
        tidy(said("domain").lower(), 30) or domain_of(text),
        outcome if outcome in OUTCOMES else "neutral",
        min(5, max(1, int(importance))) if importance.isdecimal() else USUAL_IMPORTANCE[category],
        context=context,
        detail=detail,
    )
