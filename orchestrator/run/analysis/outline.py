"""Walks a report's lines for its headings, much quicker than a Markdown parser would."""

import re
from collections.abc import Iterator, Sequence

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})[^`]*$")


def outline(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """For each line that is no fenced code: its index, and its level and text as a heading, or
    0 and nothing. The fences themselves are given."""
    fence = ""
    for at, line in enumerate(lines):
        if fence:
            if not line.strip().startswith(fence):
                continue
            fence = ""
        elif ("``" in line or "~~" in line) and (opening := _FENCE.match(line)):
            fence = opening[1]
        elif "#" in line and (heading := _HEADING.match(line)):
            yield at, len(heading[1]), heading[2]
            continue
        yield at, 0, ""
