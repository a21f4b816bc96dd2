"""Cuts notes and progress logs into dated sections."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from zlib import crc32

from orchestrator.system.dates import dates_in, day_in

_LONGEST_SECTION = 8000
_SHORTEST_GROUP = 4000
_HEADING = re.compile(r"(?m)^ {0,3}(#{1,6})(?:[^\S\n]+|(?<=##)(?=\w))([^\n]*)$")
_FENCE_OR_ENTRY = re.compile(r"(?m)^(?: *(`{3,}|~{3,})([^\n`]*)$|## \d{4}-\d\d-\d\d.{0,10} - )")
_COMMENT = re.compile(r"(?ms)^<!--(?:(?!<!--).){0,2000}?-->")
_FRONT_MATTER = re.compile(r"---\n(?=[\w -]+:)(?:(?=[\w -]+:|- |\s).*\n){1,50}?---\n")
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w[^\n]{0,60}(?<![.!]))\n(?:(={3,})|-{3,}) *(?=\n)")
_DATE_LINE = re.compile(r"(?im)^\W{0,3}(?:date|created|started)\W{0,3}:(.{1,60})")


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """Its own, after those above it."""
    body: str
    day: str
    """Empty if nothing in the text dates it."""
    repeat: int = 0
    """How many earlier sections have the same headings."""


def sections_of(text: str, day: str = "") -> list[Section]:
    """`day` is the whole text's. Code blocks and comments are left out."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if front := _FRONT_MATTER.match(text):
        text, day = text[front.end() :], day or _stated_day(front[0])
    text = _COMMENT.sub("", _without_code(text))
    text = _UNDERLINED.sub(lambda found: f"{'#' if found[2] else '##'} {found[1]}", text)
    above: list[tuple[int, str, str]] = []
    seen: Counter[tuple[str, ...]] = Counter()
    sections: list[Section] = []
    for level, heading, body in _under_headings(text):
        above = [outer for outer in above if outer[0] < level]
        dated = day_in(heading) or _stated_day(body[:200]) or (above[-1][2] if above else day)
        # A log's "Started" dates nothing that follows it.
        above.append((level, heading, day if "Started:" in body[:200] else dated))
        headings = tuple(outer[1] for outer in above if outer[1])
        if body.strip():
            section = Section(headings, body.strip("\n"), dated, seen[headings])
            sections += _in_parts(section)
            seen[headings] += 1
    return sections


def _stated_day(text: str) -> str:
    return day_in(stated[1]) if (stated := _DATE_LINE.search(text)) else ""


def unclear_date(name: str, text: str) -> str:
    """The first name, heading or `Date:` line with a date such as 03/04/2026, and no clear one."""
    lines = chain([name], (found[0] for p in (_DATE_LINE, _HEADING) for found in p.finditer(text)))
    return next((line for line in lines if dates_in(line[:200]) and not day_in(line)), "")


def _without_code(text: str) -> str:
    """A fence that is left open hides nothing, and none lasts into a log's next entry."""
    kept, start, fence = [], 0, ""
    for found in _FENCE_OR_ENTRY.finditer(text):
        if not found[1]:
            fence = ""
        elif not fence:
            kept.append(text[start : found.start()])
            start, fence = found.end(), found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            start, fence = found.end(), ""
    return "".join(kept) + text[start:]


def _under_headings(text: str) -> Iterator[tuple[int, str, str]]:
    level, heading, start = 0, "", 0
    for found in _HEADING.finditer(text):
        yield level, heading, text[start : found.start()]
        level, heading, start = len(found[1]), found[2].strip()[:200], found.end()
    yield level, heading, text[start:]


def _in_parts(section: Section) -> Iterator[Section]:
    """A long one is cut where a list item or paragraph starts, so no key is cut in two."""
    body, start = section.body, 0
    if len(body) > _LONGEST_SECTION:
        for cut in re.finditer(r"\n(?=[-*+] |\d+[.)] |\n)", body):
            if cut.start() - start > _LONGEST_SECTION:
                yield replace(section, body=body[start : cut.start()])
                start = cut.end()
    yield replace(section, body=body[start:]) if start else section


def in_groups(sections: list[Section]) -> Iterator[list[Section]]:
    """Where a group ends depends on the text there, so an edit leaves the other groups alone."""
    group, size = [], 0
    for section in sections:
        group.append(section)
        size += len(section.body)
        is_landmark = crc32(section.body[:200].encode()) % 8 == 0
        if size > _LONGEST_SECTION or (size > _SHORTEST_GROUP and is_landmark):
            yield group
            group, size = [], 0
    if group:
        yield group
