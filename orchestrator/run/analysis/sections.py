"""Cuts a report at its headings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

from orchestrator.core.text import shorten


@dataclass(frozen=True)
class ReportSection:
    start: int
    end: int
    headings: tuple[str, ...]
    """The headings above it and then its own, without the report's title."""


def sections_in(lines: Sequence[str]) -> list[ReportSection]:
    starts: dict[int, tuple[str, ...]] = {0: ()}
    above: dict[int, str] = {}
    # Lists and tables are left as paragraphs: parsing them would take most of the time.
    parser = MarkdownIt("zero").enable(["heading", "fence", "code"]).disable("inline")
    for token, inline in pairwise(parser.parse("\n".join(lines))):
        if token.type == "heading_open" and token.map:
            at, level = token.map[0], len(token.markup)
            above = {outer: text for outer, text in above.items() if outer < level}
            above |= {} if (at, level) == (0, 1) else {level: shorten(inline.content, 200)}
            starts[at] = tuple(above.values())
    ends = [*list(starts)[1:], len(lines)]
    return [ReportSection(at, end, starts[at]) for at, end in zip(starts, ends, strict=True)]
