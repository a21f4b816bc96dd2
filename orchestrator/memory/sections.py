"""Cuts notes and progress logs into dated sections, and a section into its statements."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from zlib import crc32

from orchestrator.dates import day_in

_LONGEST_SECTION = 8000
_SHORTEST_GROUP = 4000
_HEADING_OR_FENCE = re.compile(r"(?m)^(?: *(`{3,}|~{3,})([^\n`]*)|(#{1,6})[ \t]+([^\n]*))$")
_FRONT_MATTER = re.compile(r"---\n(?:[\w -]+:.*\n|\s*- .*\n){1,50}---\n")
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w[^\n]{0,60}(?<![.!]))\n(?:(={3,})|-{3,}) *(?=\n)")
_DATE_LINE = re.compile(r"(?im)^\W{0,3}(?:date|created|started)\W{0,3}:(.{1,60})")
_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
_NOT_PROSE = re.compile(r"\s*(?:#{1,6}\s|[-=*_ ]{3,}$|\||<!--|$)")


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """Its own, after those above it."""
    body: str
    day: str
    """Empty if nothing in the text dates it."""
    repeat: int = 0
    """How many earlier sections have the same headings."""


@dataclass(frozen=True)
class Statement:
    text: str
    above: tuple[str, ...]
    """The bullets that it is nested in, or the label that its list follows."""
    in_list: bool


def sections_of(text: str, day: str = "") -> list[Section]:
    """`day` is the whole text's. Code blocks are left out."""
    text = text.replace("\r\n", "\n")
    if front := _FRONT_MATTER.match(text):
        text, day = text[front.end() :], day or _stated_day(front[0])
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


def _under_headings(text: str) -> Iterator[tuple[int, str, str]]:
    level, heading, start, fence = 0, "", 0, ""
    parts: list[str] = []
    for found in _HEADING_OR_FENCE.finditer(text):
        if fence:
            if (found[1] or "").startswith(fence) and not found[2].strip():
                fence, start = "", found.end()
            continue
        parts.append(text[start : found.start()])
        start, fence = found.end(), found[1] or ""
        if not fence:
            yield level, heading, "".join(parts)
            level, heading, parts = len(found[3]), found[4].strip()[:200], []
    yield level, heading, "".join(parts) + text[start:]


def _in_parts(section: Section) -> Iterator[Section]:
    """A long one is cut where a list item or paragraph starts, so no key is cut in two."""
    body, start = section.body, 0
    if len(body) > _LONGEST_SECTION:
        for cut in re.finditer(r"\n(?=[-*+] |\n)", body):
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


def statements_of(body: str) -> Iterator[Statement]:
    nest: list[tuple[int, str]] = []
    for indent, lines in _blocks(body):
        text = " ".join(lines)
        nest = [outer for outer in nest if outer[0] < indent]
        yield Statement(text, tuple(outer[1] for outer in nest[-3:]), indent >= 0)
        if indent >= 0 or text.rstrip("*_").endswith(":") or re.fullmatch(r"\*\*[^*]+\*\*", text):
            nest.append((indent, text[:200]))


def _blocks(body: str) -> Iterator[tuple[int, list[str]]]:
    """Each list item with its indent, and each paragraph with -1."""
    indent = -1
    lines: list[str] = []
    for line in body.expandtabs(4).split("\n"):
        bullet, is_prose = _BULLET.match(line), not _NOT_PROSE.match(line)
        goes_on = line.startswith(" ") or (indent < 0 and not re.match(r"[*\w ]{1,30}:", line))
        if lines and (bullet or not is_prose or not goes_on):
            yield indent, lines
            lines = []
        if is_prose:
            indent = len(bullet[1]) if bullet else indent if lines else -1
            lines.append(bullet[2].strip() if bullet else line.strip().lstrip("> "))
    if lines:
        yield indent, lines
