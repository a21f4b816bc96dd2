"""What the memory asks of a model: to distil sections, and to sum a brief or a report up."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.adapters.models.protocol import Model, json_in
from orchestrator.adapters.models.providers import configured_model, small_model
from orchestrator.core.text import printable, shorten
from orchestrator.learning.memory.domains import DOMAINS
from orchestrator.learning.memory.entries import OUTCOMES, Entry
from orchestrator.learning.memory.experiences import LISTS, has_lists, listed_entries
from orchestrator.learning.memory.sections import Section
from orchestrator.system.errors import InvalidAnswer
from orchestrator.system.redaction import without_secrets
from orchestrator.system.resources import render

_LONGEST_SECTION = 40_000
_LONGEST_SYNTHESIS = 1200
_STARTS_AS_JSON = re.compile(r'\s*(?:```\w*\s*)?\{\s*"')


@dataclass(frozen=True)
class Asker:
    """An API's model or the agent. `ask` takes a prompt and its answer's schema."""

    name: str
    ask: Callable[[str, dict[str, Any]], str]


def model_for(variables: Mapping[str, str], named: str | None) -> Model | None:
    return configured_model(variables, named or small_model(variables))


def distil_with(asker: Asker, sections: list[Section]) -> list[tuple[Section, Entry]]:
    """The sections have had their secrets taken out."""
    texts = [
        shorten(f"{' > '.join(section.headings)}\n{section.body}", _LONGEST_SECTION)
        for section in sections
    ]
    prompt = render("learning/memory/distill", sections=texts, domains=DOMAINS)
    document = json_in(asker.ask(prompt, _DISTILLED), set(LISTS))
    if not has_lists(document):
        raise InvalidAnswer("The answer holds no JSON object with lessons.")
    by_number = {str(number): section for number, section in enumerate(sections, 1)}
    return [
        (by_number.get(str(item.get("section")), sections[-1]), entry)
        for item, entry in listed_entries(document)
    ]


def synthesis(asker: Asker, template: str, **values: object) -> str:
    prompt = without_secrets(render(f"learning/memory/{template}", **values))
    summary = _summary_in(asker.ask(prompt, _object(summary=_TEXT)))
    if not isinstance(summary, str) or not summary.strip():
        raise InvalidAnswer("The answer is empty.")
    return shorten(printable(without_secrets(summary)).strip(), _LONGEST_SYNTHESIS)


def _summary_in(answer: str) -> object:
    """An agent may answer in plain words. Broken JSON is not that."""
    try:
        return json_in(answer, {"summary"})["summary"]
    except InvalidAnswer:
        if _STARTS_AS_JSON.match(answer):
            raise
        return answer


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
