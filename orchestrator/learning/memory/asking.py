"""Asks a model to distil sections, or to sum up a brief or a report.

A model answers with the five lists of CompoundMind's experience files, so those are read here too.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.adapters.models.protocol import json_in
from orchestrator.core.text import printable, shorten
from orchestrator.learning.memory.cues import DOMAINS, domain_of
from orchestrator.learning.memory.entries import (
    OUTCOMES,
    USUAL_IMPORTANCE,
    Sighting,
    made_safe,
    tidy,
)
from orchestrator.learning.memory.sections import NoteSection
from orchestrator.system.dates import day_in
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import parse_json
from orchestrator.system.redaction import without_secrets
from orchestrator.system.resources import render

_LONGEST_SECTION = 40_000
_LONGEST_SYNTHESIS = 1200
_STARTS_AS_JSON = re.compile(r'\s*(?:```\w*\s*)?\{\s*"')
_CATEGORY_OF_LIST = {
    "lessons": "lesson",
    "decisions": "decision",
    "skill_updates": "skill",
    "relationships": "relationship",
    "facts": "fact",
}
_OUTCOME_OF_QUALITY = {"good": "positive", "bad": "negative"}


@dataclass(frozen=True)
class Asker:
    """An API's model or the agent. `ask` takes a prompt and the schema of its answer."""

    name: str
    ask: Callable[[str, dict[str, Any]], str]


class _ExperienceItem(Struct):
    """An item of any of the lists. A model wrote it, so a field may hold anything."""

    section: object = None
    text: object = None
    fact: object = None
    action: object = None
    skill: object = None
    change: object = None
    person: object = None
    insight: object = None
    context: object = None
    evidence: object = None
    interaction_type: object = None
    tags: object = None
    domain: object = None
    outcome: object = None
    quality: object = None
    importance: object = None


class _ExperienceOrigin(Struct):
    source: object = None
    source_date: object = None
    distilled_at: object = None


def synthesis(asker: Asker, template: str, **values: object) -> str:
    prompt = without_secrets(render(f"learning/memory/{template}", **values))
    summary = _summary_in(asker.ask(prompt, _object(summary=_TEXT)))
    if not isinstance(summary, str) or not summary.strip():
        raise InvalidAnswer("The answer is empty.")
    return shorten(printable(without_secrets(summary)).strip(), _LONGEST_SYNTHESIS)


def _summary_in(answer: str) -> object:
    """An agent may answer in plain words, but broken JSON is refused."""
    try:
        return json_in(answer, {"summary"})["summary"]
    except InvalidAnswer:
        if _STARTS_AS_JSON.match(answer):
            raise
        return answer


def distil_with(asker: Asker, sections: list[NoteSection]) -> list[tuple[NoteSection, Sighting]]:
    """The caller has masked the secrets in the sections."""
    texts = [
        shorten(f"{' > '.join(section.headings)}\n{section.body}", _LONGEST_SECTION)
        for section in sections
    ]
    prompt = render("learning/memory/distill", sections=texts, domains=DOMAINS)
    document = json_in(asker.ask(prompt, _DISTILLED), set(_CATEGORY_OF_LIST))
    if not (lists := _lists_in(document)):
        raise InvalidAnswer("The answer holds no JSON object with lessons.")
    by_number = {str(number): section for number, section in enumerate(sections, 1)}
    return [
        (by_number.get(str(item.section), sections[-1]), sighting)
        for item, sighting in _sightings(lists)
    ]


def read_experience(text: str, name: str, default_day: str) -> list[Sighting]:
    document = parse_json(text, name)
    if not (lists := _lists_in(document)):
        raise BadInput(
            f"{name} is not one of CompoundMind's experience files: it has no list of "
            f"{', '.join(_CATEGORY_OF_LIST)}.",
            "Name its data/experiences folder, or a folder of Markdown notes.",
        )
    origin = msgspec.convert(_with_plain_keys(document), _ExperienceOrigin)
    dates = (origin.source_date, origin.source, origin.distilled_at)
    day = next(filter(None, (day_in(str(value)) for value in dates)), default_day)
    occasion = note_occasion(tidy(str(origin.source or name)), day)
    return [replace(sighting, day=day, occasion=occasion) for _, sighting in _sightings(lists)]


def note_occasion(name: str, day: str) -> str:
    """It is the same for a note and for the experience file that was made from it."""
    return f"{day} {PurePath(name).name}"


def _lists_in(document: object) -> dict[str, list[_ExperienceItem]]:
    """By category. A bare value in a list is taken as an item's text."""
    if not isinstance(document, dict):
        return {}
    return {
        category: [
            msgspec.convert(_with_plain_keys(item), _ExperienceItem)
            if isinstance(item, dict)
            else _ExperienceItem(text=item)
            for item in document[name]
        ]
        for name, category in _CATEGORY_OF_LIST.items()
        if isinstance(document.get(name), list)
    }


def _with_plain_keys(fields: dict[str, object]) -> dict[str, object]:
    """JSON allows a lone surrogate in a key, and msgspec fails on it."""
    return {key: value for key, value in fields.items() if key.isascii()}


def _sightings(
    lists: Mapping[str, list[_ExperienceItem]],
) -> Iterator[tuple[_ExperienceItem, Sighting]]:
    for category, items in lists.items():
        for item in items:
            if (sighting := made_safe(_sighting(category, item))).text:
                yield item, sighting


def _sighting(category: str, item: _ExperienceItem) -> Sighting:
    tags = item.tags if isinstance(item.tags, list) else []
    about = _joined(item.context, item.evidence, item.interaction_type)
    text = _joined(
        item.text, item.fact, item.action, item.skill, item.change, item.person, item.insight
    )
    outcome, detail = _joined(item.outcome).lower(), ""
    if category == "decision":
        outcome = _OUTCOME_OF_QUALITY.get(_joined(item.quality).lower(), "")
        text, detail = text or _joined(item.context), tidy(_joined(item.outcome))
    importance = str(item.importance).strip().partition(".")[0][:9]
    return Sighting(
        category,
        text,
        tidy(_joined(item.domain).lower(), 30) or domain_of(text),
        outcome if outcome in OUTCOMES else "neutral",
        min(5, max(1, int(importance))) if importance.isdecimal() else USUAL_IMPORTANCE[category],
        context=" ".join([about, *map(str, tags)]),
        detail=detail,
    )


def _joined(*values: object) -> str:
    return ": ".join(value.strip() for value in values if isinstance(value, str) and value)


def _object(**properties: object) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _list(**properties: object) -> dict[str, Any]:
    return {"type": "array", "items": _object(section={"type": "integer"}, **properties)}


def _one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


_TEXT = {"type": "string"}
_DOMAIN = _one_of(*DOMAINS)
_QUALITY = _one_of("good", "bad", "neutral")
_DISTILLED = _object(
    lessons=_list(
        text=_TEXT, domain=_DOMAIN, outcome=_one_of(*OUTCOMES), importance={"type": "integer"}
    ),
    decisions=_list(context=_TEXT, action=_TEXT, outcome=_TEXT, domain=_DOMAIN, quality=_QUALITY),
    skill_updates=_list(skill=_TEXT, change=_TEXT, domain=_DOMAIN),
    relationships=_list(person=_TEXT, insight=_TEXT),
    facts=_list(fact=_TEXT, domain=_DOMAIN),
)
