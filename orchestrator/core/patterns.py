"""Matches paths against patterns as .gitignore has them, with the last match deciding."""

from __future__ import annotations

import re
from collections.abc import Iterable

_PIECE = re.compile(r"(?<![^/])\*\*/|(?<=/)\*\*$|\*+|\?|\[!?\w[\w-]*\]|\\?.", re.DOTALL)


class Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._rules = [
            (not pattern.startswith("!"), _compile(pattern.removeprefix("!").removeprefix("./")))
            for pattern in reversed(list(patterns))
        ]

    def match(self, path: str) -> bool:
        return next((includes for includes, rule in self._rules if rule.search(path)), False)


def _compile(pattern: str) -> re.Pattern[str]:
    name = pattern.rstrip("/")
    start = "^" if "/" in name else "(?:^|/)"
    end = "/" if pattern.endswith("/") else "(?:/|$)"
    return re.compile(start + "".join(map(_translate, _PIECE.findall(name.lstrip("/")))) + end)


def _translate(piece: str) -> str:
    if piece == "**/":
        return "(?:.*/)?"
    if piece.startswith("*"):
        return "[^/]*"
    if piece == "?":
        return "[^/]"
    if piece.startswith("[") and len(piece) > 1:
        # Routes have brackets in their names, so the piece also matches as it is written.
        choice = f"{piece.replace('!', '^')}|" if _is_valid(piece) else ""
        return f"(?:{choice}{re.escape(piece)})"
    return re.escape(piece[-1])


def _is_valid(brackets: str) -> bool:
    return "--" not in brackets and all(a <= b for a, b in re.findall(r"(?=(\w)-(\w))", brackets))
