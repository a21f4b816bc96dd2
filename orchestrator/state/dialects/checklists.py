"""Reads a Markdown checklist, such as tasks.md or TODO.md, as the entries of a plan."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.core.text import one_line, shorten
from orchestrator.state.dialects.fields import CRITERIA_KEYS, LONGEST_TITLE
from orchestrator.state.dialects.json_values import spelling
from orchestrator.system.text import plain_markdown

_BOX = re.compile(r"\[([xX]|[^\w\]]?)\](?![(\[:])\*?(?:\s+|(?=\w))")
_TICKS = frozenset("xX✓✔")
_STRUCK_OUT = re.compile(r"~~.+~~")
_ID = re.compile(r"\W{0,3}(?P<id>(?P<series>[A-Za-z]*)[-_]?\d[\w.-]*?)\W{0,4}\s(?P<title>.*\w.*)")
# Under these names a list says when work is done. "Steps" and "Tests" may as well list the work.
_CRITERIA = re.compile("|".join(key for key in CRITERIA_KEYS if re.search("criteria|done", key)))


@dataclass(frozen=True)
class _Entry:
    """An item of a list, with all that is indented below it."""

    title: str
    below: str
    section: str
    is_done: bool


def checklist_entries(markdown: str) -> list[dict[str, Any]]:
    """Empty unless the boxes are most of what the text lists, which they are not in a PRD."""
    lines = plain_markdown(markdown).split("\n")
    tokens = MarkdownIt("commonmark").disable(["inline", "blockquote"]).parse("\n".join(lines))
    entries, unboxed = [], 0
    for item, section in _items(tokens):
        if _box_of(item, 0) and not _CRITERIA.search(spelling(section)):
            entries.append(_entry(item, section, lines))
        else:
            unboxed += len(_text_of(item, 0))
    if sum(len(entry.title) + len(entry.below) for entry in entries) < unboxed / 2:
        return []
    named = zip(entries, _named(entries), strict=True)
    return [_as_task(entry, name, title) for entry, (name, title) in named]


def _as_task(entry: _Entry, name: str, title: str) -> dict[str, Any]:
    short = shorten(title, LONGEST_TITLE)
    return {
        "id": name,
        "title": short,
        "description": entry.below if short == title else f"{title}\n{entry.below}".strip(),
        "section": entry.section,
        "passes": entry.is_done,
        "skip": not entry.is_done and bool(_STRUCK_OUT.match(title)),
    }


def _items(tokens: Sequence[Token]) -> Iterator[tuple[Sequence[Token], str]]:
    """Each item that no box encloses, with the headings, label and items that it stands under."""
    above: dict[tuple[int, int], str] = {}  # By what it is, and by its depth.
    at = 0
    while at < len(tokens):
        token, place, name = tokens[at], None, ""
        if token.type == "heading_open":
            place = (0, int(token.tag[1]))
            name = tokens[at + 1].content if token.tag != "h1" else ""
        elif token.type == "paragraph_open" and token.level == 0:
            last = tokens[at + 1].content.rpartition("\n")[2]
            place, name = (1, 0), last if last.endswith((":", "**")) else ""
        elif token.type == "list_item_open":
            place, name = (2, token.level), _text_of(tokens, at)
        if place:
            above = {outer: text for outer, text in above.items() if outer < place}
        if token.type == "list_item_open":
            end = _end_of(tokens, at) if _box_of(tokens, at) else at + 3
            yield tokens[at:end], " > ".join(filter(None, above.values()))
            at = end - 1 if _box_of(tokens, at) else at
        if place:
            above[place] = one_line(name[:200]).strip("*: ")
        at += 1


def _end_of(tokens: Sequence[Token], item: int) -> int:
    return next(at for at in range(item + 1, len(tokens)) if tokens[at].level == tokens[item].level)


def _text_of(tokens: Sequence[Token], item: int) -> str:
    """The item's first paragraph."""
    opens_with_text = tokens[item + 1 : item + 2] and tokens[item + 1].type == "paragraph_open"
    return tokens[item + 2].content if opens_with_text else ""


def _box_of(tokens: Sequence[Token], item: int) -> re.Match[str] | None:
    return _BOX.match(_text_of(tokens, item))


def _entry(item: Sequence[Token], section: str, lines: Sequence[str]) -> _Entry:
    """A ticked task with an open step is still open."""
    assert item[0].map and item[1].map
    opened = (at for at, token in enumerate(item) if token.type == "list_item_open")
    boxes = [box for at in opened if (box := _box_of(item, at))]
    title = one_line(_text_of(item, 0)[boxes[0].end() :])
    below = dedent("\n".join(lines[item[1].map[1] : item[0].map[1]])).strip()
    return _Entry(title, below, section, all(box[1] in _TICKS for box in boxes))


def _named(entries: Sequence[_Entry]) -> list[tuple[str, str]]:
    """Ids and titles. A first word is an id if most tasks have one like it, each its own.

    A lone "T001" shows by its zeros that it is one, and a lone "S3" does not.
    """
    found = [_ID.fullmatch(entry.title.replace("**", "")) for entry in entries]
    series = Counter(each["series"] for each in found if each)
    found = [each if each and 2 * series[each["series"]] > len(found) else None for each in found]
    ids = [each["id"] for each in found if each]
    is_series = len(set(ids)) == len(ids) > 1 or (len(ids) == 1 and "00" in ids[0][1:-1])
    spare = (name for number in count(1) if (name := f"T-{number}") not in ids)
    return [
        (each["id"], each["title"]) if each and is_series else (next(spare), entry.title)
        for each, entry in zip(found, entries, strict=True)
    ]
