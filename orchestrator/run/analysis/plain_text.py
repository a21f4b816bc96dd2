"""Rewrites the lists and headings of plain text as Markdown, a line for a line."""

import re
from collections.abc import Iterator, Sequence

from orchestrator.run.analysis import cues

LABEL_LEVEL = 6
"""Below any real heading that a report is likely to have."""
# Bullets and numbers as word processors and East Asian keyboards write them.
_OTHER_BULLET = re.compile(r"^(\s*)(?:[•・●◦▪‣]\s*|[\u2013—] +)")
_OTHER_NUMBER = re.compile(r"^(\s*)(\d{1,3})[、\uff0e\uff09]\s*")
_BARE_BOX = re.compile(r"^(?=\[[ xX]\] |[☐☑☒✅])")
_LIST_ITEM = re.compile(r"(\s*)(?:[-*+]|\d{1,3}[.)]) ")
_LABEL = re.compile(r"(\*\*)?([^\W\d][\w/&'-]{0,20}(?: [\w/&'-]{1,20}){0,2})([*:\uff1a]{0,3})\s*")


def as_markdown(lines: Sequence[str]) -> Iterator[str]:
    margin: str | None = None  # That of the list which is open. Markdown takes a wide one for code.
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        line = _OTHER_NUMBER.sub(r"\1\2. ", _OTHER_BULLET.sub(r"\1- ", line))
        line = _BARE_BOX.sub("- ", line)
        if item := _LIST_ITEM.match(line):
            margin = item[1] if margin is None else min(margin, item[1], key=len)
        elif line[:1].strip():
            margin = None
            if not following.startswith(("===", "---")) and (label := _label(line)):
                line = f"{'#' * LABEL_LEVEL} {label}"
        yield line.removeprefix(margin or "")


def _label(line: str) -> str:
    """As in "Problems:", "ISSUES" or "**High priority**". Other bold words may be an item."""
    if not (found := _LABEL.fullmatch(line)):
        return ""
    bold, words, ending = found.groups("")
    is_usual = cues.SECTION_NAME.fullmatch(words)
    return words if ending.strip("*") or ((bold or words.isupper()) and is_usual) else ""
