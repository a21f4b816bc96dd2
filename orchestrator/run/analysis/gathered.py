"""Writes the sources' items as a report, and tells which of them a priority is about."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import msgspec

from orchestrator.core.text import fenced, shorten
from orchestrator.run.analysis.answers import branch_for, cite
from orchestrator.run.analysis.reports import ItemLines, Report
from orchestrator.state.analysis import Priority
from orchestrator.state.items import Item

SOURCES = "sources"
"""The name of a report that has only their items."""
_CHARACTERS_FOR_RANKING = 3000


def lines_of(item: Item, most_characters: int | None = None) -> list[str]:
    if not item.key:
        return [f"## From {item.id}", "", *item.text.split("\n")]
    facts = ", ".join(filter(None, (item.numbers, item.url)))
    text = shorten(item.text, most_characters or len(item.text))
    parts = [f"## {item.id}: {item.title}", facts, fenced(text, "text") if text else ""]
    return "\n\n".join(filter(None, parts)).split("\n")


def report_of(items: Sequence[Item], files: Report | None = None) -> Report:
    """The files come first, so that their lines keep their numbers."""
    lines, places = list(files.lines if files else ["# Report from the sources"]), []
    for item in sorted(items, key=lambda item: bool(item.key)):
        own = lines_of(item, _CHARACTERS_FOR_RANKING)
        places.append(ItemLines(item, range(len(lines) + 2, len(lines) + 2 + len(own))))
        lines += ["", *own]
    name, earlier = (files.name, files.earlier) if files else (SOURCES, ())
    return Report((), name, tuple(lines), date.today(), earlier, tuple(places), files)


def with_items(priority: Priority, report: Report) -> Priority:
    """The priority with the items whose lines it cites. What else it says of itself does not
    count."""
    lines = [citation.line for citation in priority.citations]
    places = [place for place in report.items if any(line in place.lines for line in lines)]
    if not places:
        return replace(priority, items=(), partial=False)
    own = [c for c in priority.citations if any(c.line in place.lines for place in places)]
    items = tuple(_without_text(place.item) for place in places)
    # An item is counted again at its source, so no later report has to be searched for a number.
    metric = None if any(item.key for item in items) else priority.metric
    return replace(priority, citations=tuple(own), items=items, metric=metric)


def found_again(priority: Priority, report: Report) -> Priority | None:
    """A priority from an earlier report, with this one's lines. None if an item of it is gone."""
    numbers: list[int] = []
    for item in priority.items:
        places = [place for place in report.items if _is_same(place.item, item)]
        if not places:
            return None
        numbers += _lines_quoted(priority, report, places[0]) or [places[0].lines.start]
    if not numbers:
        return priority
    citations = tuple(cite(report.lines, number) for number in sorted(set(numbers)))
    return with_items(replace(priority, citations=citations), report)


def priority_for(place: ItemLines, report: Report, branch_prefix: str, why: str) -> Priority:
    """Takes up one item as it stands. A private one's title is not used."""
    item = place.item
    title = item.title if item.is_public else f"Resolve {item.key}"
    branch = branch_for(branch_prefix, "", f"{item.key} {item.title * (item.source == 'issues')}")
    citations = (cite(report.lines, place.lines.start),)
    return with_items(Priority(title, "", why, (), 0, branch, citations), report)


def _is_same(one: Item, other: Item) -> bool:
    return one.key == other.key and bool(one.key or other.id in ("", one.id))


def _lines_quoted(priority: Priority, report: Report, place: ItemLines) -> list[int]:
    by_words = {_without_digits(cite(report.lines, n).quote): n for n in reversed(place.lines)}
    found = (
        by_words.get(_without_digits(citation.quote)) if citation.quote else citation.line
        for citation in priority.citations
    )
    return [number for number in found if number is not None and number in place.lines]


def _without_digits(text: str) -> str:
    return re.sub(r"[\d,.]", "", text)


def _without_text(item: Item) -> Item:
    """The text reaches the planner as a passage."""
    return msgspec.structs.replace(item, text="", version="")
