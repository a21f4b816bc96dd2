"""Small operations on text that came from outside."""

import hashlib
import itertools
import re
from collections.abc import Iterator

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without anything that would drive a terminal or reorder what a reader sees."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def numbered(name: str) -> Iterator[str]:
    """name, name-2, name-3 and so on."""
    return (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def slug(text: str) -> str:
    """A name that is safe as part of a branch and of a path, whatever the script."""
    from slugify import slugify

    return slugify(text[:500], max_length=50, word_boundary=True, save_order=True) or digest(text)


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that the text cannot close."""
    longest = max((len(run) for run in re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def title_of(markdown: str) -> str:
    heading = re.search(r"(?m)^# +(?:PRD: *)?(.+)", markdown)
    return shorten(one_line(heading[1]), 200) if heading else ""
