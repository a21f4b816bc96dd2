"""Puts outside text into a pull request so that it stays text."""

import re
from html import escape

from orchestrator.core.text import one_line, shorten

_MARKUP = re.compile(r"[\\`*_\[\]|~$]")
_WORD_JOINER = "\u2060"


def plain(text: str, limit: int = 1000) -> str:
    """No markup, link or HTML, nobody mentioned, and no issue closed by "fixes #1"."""
    line = _MARKUP.sub(r"\\\g<0>", shorten(one_line(text), limit))
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    line = re.sub(r"^(\d*)([#+=-]|[.)](?!\d))", r"\1\\\2", line)
    return inert(line)


def html(text: str) -> str:
    return inert(escape(one_line(text)))


def inert(text: str) -> str:
    return re.sub(r"(@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.))", rf"\1{_WORD_JOINER}", text)


def code(text: str, limit: int = 300) -> str:
    line = shorten(one_line(text), limit)
    ticks = "`" * (max(map(len, re.findall(r"`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 else f"`{line}`"


def prose(text: str, limit: int = 1000) -> str:
    """Like `plain`, but what stands between backticks is still shown as code."""
    parts = re.split(r"(?<![`\\])`([^`]+)`(?!`)", shorten(one_line(text), limit))
    written = [code(part, limit) if at % 2 else _spaced(part) for at, part in enumerate(parts)]
    return "".join(written)


def _spaced(part: str) -> str:
    start, end = " " * part.startswith(" "), " " * part.endswith(" ")
    return start + plain(part, len(part)) + end if part.strip() else part
