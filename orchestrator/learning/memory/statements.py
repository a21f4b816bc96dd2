"""Cuts a section into its statements: list items, rows of tables and paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.learning.memory.cues import LABELS

_PARAGRAPH = -1
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
_QUOTE = re.compile(r"^(?:> ?)+")
_NOT_PROSE = re.compile(r"#{1,6}\s|[-=*_ ]{3,}$|<!--|$")
_TABLE_HEAD = re.compile(r"(?m)^\|.*\n\|[-:| ]+$")
_BOLD = re.compile(r"\*\*[^*]{1,40}\*\*")


@dataclass(frozen=True)
class Statement:
    text: str
    above: tuple[str, ...]
    """The bullets that it is nested in, or the label that its list follows."""
    in_list: bool


def is_only_a_label(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "\uff1a")) or bool(_BOLD.fullmatch(text))


def statements_of(body: str) -> Iterator[Statement]:
    nest: list[tuple[float, str]] = []
    for indent, lines in _blocks(body):
        text = " ".join(lines)
        is_label = is_only_a_label(text)
        if nest and not is_label and _lists_lessons_beside_it(*nest[-1], indent):
            nest[-1] = (indent - 0.5, nest[-1][1])
        while nest and nest[-1][0] >= indent - 0.5 * is_label:
            nest.pop()
        yield Statement(text, tuple(outer[1] for outer in nest[-3:]), indent != _PARAGRAPH)
        if indent != _PARAGRAPH or is_label:
            nest.append((indent, text[:200]))


def _lists_lessons_beside_it(its_indent: float, previous: str, indent: int) -> bool:
    """A "- Learnings:" whose items were not indented."""
    is_beside = its_indent == indent != _PARAGRAPH
    return is_beside and is_only_a_label(previous) and bool(LABELS["lesson"].search(previous))


def _blocks(body: str) -> Iterator[tuple[int, list[str]]]:
    """Each list item or row with its indent, and each paragraph."""
    indent = _PARAGRAPH
    lines: list[str] = []
    for written in _TABLE_HEAD.sub("", body).expandtabs(4).split("\n"):
        line = _QUOTE.sub("", written).rstrip()
        text = line.lstrip()
        depth = len(line) - len(text)
        if text.startswith("|"):
            text = "- " + "; ".join(filter(None, (cell.strip() for cell in text.split("|"))))
        bullet, is_prose = _BULLET.match(text), not _NOT_PROSE.match(text)
        goes_on = depth or (indent == _PARAGRAPH and not re.match(r"[*\w ]{1,30}:", text))
        if lines and (bullet or not is_prose or not goes_on):
            yield indent, lines
            lines = []
        if is_prose:
            indent = depth if bullet else indent if lines else _PARAGRAPH
            lines.append(bullet[1] if bullet else text.lstrip("> "))
    if lines:
        yield indent, lines
