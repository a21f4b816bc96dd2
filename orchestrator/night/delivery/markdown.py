"""Puts outside text into a pull request so that it stays text."""

import re
from collections.abc import Sequence
from html import escape
from urllib.parse import quote

from markdown_it import MarkdownIt

from orchestrator.core.text import one_line, shorten, some_of

_MARKUP = re.compile(r"[\\`*_\[\]|~$]")
_WORD_JOINER = "\u2060"


def plain(text: str, limit: int = 1000) -> str:
    """No markup, link or HTML, nobody mentioned, and no issue closed by "fixes #1"."""
    return _starting_no_block(_escaped(shorten(one_line(text), limit)))


def _escaped(text: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", text)
    return inert(line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def _starting_no_block(line: str) -> str:
    line = re.sub(r"^(\d*)([#+=-]|[.)](?!\d))", r"\1\\\2", line)
    # Some bots take a line that starts with a slash for an order.
    return re.sub(r"^/", f"/{_WORD_JOINER}", line)


def link(text: str, url: str) -> str:
    """Only to a web page, and the address cannot end the link."""
    is_a_page = url.startswith(("https://", "http://"))
    return f"[{text}]({quote(url, safe=':/?=&%#')})" if is_a_page else text


def html(text: str) -> str:
    return inert(escape(one_line(text)))


def inert(text: str) -> str:
    return re.sub(r"(@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.))", rf"\1{_WORD_JOINER}", text)


def code(text: str, limit: int = 300) -> str:
    if not (line := shorten(one_line(text), limit)):
        return ""  # Two backticks alone would open a span.
    ticks = "`" * (max(map(len, re.findall(r"`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 else f"`{line}`"


def codes(texts: Sequence[str], most: int) -> str:
    return some_of([code(text) for text in texts], most)


def cut(text: str, limit: int) -> str:
    """Between two lines, and never within a block of code or a fold."""
    lines = text[:limit].split("\n")[:-1]
    blocks = MarkdownIt("commonmark").disable("inline").parse("\n".join(lines))
    if blocks and blocks[-1].type == "fence" and blocks[-1].map:
        lines = lines[: blocks[-1].map[0]]
    marks = [line for line in lines if line.startswith(("<details>", "</details>"))]
    is_in_a_fold = bool(marks) and marks[-1].startswith("<details>")
    return "\n".join(lines) + "\n\n</details>" * is_in_a_fold


def prose(text: str, limit: int = 1000) -> str:
    """Like `plain`, but what stands between backticks is still shown as code."""
    parts = re.split(r"(?<![`\\])`([^`]+)`(?!`)", shorten(one_line(text), limit))
    written = [
        code(part, limit) or " " if at % 2 else _escaped(part) for at, part in enumerate(parts)
    ]
    return _starting_no_block("".join(written).strip())
