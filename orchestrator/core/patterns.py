"""Patterns of paths, as .gitignore has them. The hooks may import no library for that."""

from __future__ import annotations

import re
from collections.abc import Iterable

_PIECE = re.compile(r"(?<![^/])\*\*/|\*+|\?|\[[!^]?[^\]/]+\]|\\?.", re.DOTALL)


class Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._rules = [
            (not pattern.startswith("!"), _compile(pattern.removeprefix("!").removeprefix("./")))
            for pattern in (written.rstrip().rstrip("\\") for written in patterns)
            if not pattern.startswith("#")
        ]

    def match(self, path: str) -> bool:
        """The last pattern that names the file decides, or else the last that names its folder."""
        matches = [(includes, m) for includes, rule in self._rules if (m := rule.match(path))]
        by_name = [includes for includes, match in matches if match["below"] is None]
        by_folder = [includes for includes, match in matches if match["below"] is not None]
        return (by_name or by_folder or [False])[-1]


def _compile(pattern: str) -> re.Pattern[str]:
    name = pattern.rstrip("/")
    start = "" if "/" in name else "(?:.+/)?"
    middle = "".join(map(_translate, _PIECE.findall(name.lstrip("/"))))
    if name.endswith("/**"):
        middle += ".+"
    end = "(?P<below>/)" if pattern.endswith("/") else r"(?:(?P<below>/)|\Z)"
    return re.compile(start + middle + end, re.DOTALL)


def _translate(piece: str) -> str:
    if piece == "**/":
        return "(?:.+/)?"
    if piece == "?":
        return "[^/]"
    if piece.startswith("*"):
        return "[^/]*"
    if piece.startswith("[") and len(piece) > 1:
        # Routes have brackets in their names, so the piece also matches as it is written.
        return f"(?:{_one_of(piece[1:-1])}|{re.escape(piece)})"
    return re.escape(piece[-1])


def _one_of(written: str) -> str:
    is_negated = written.startswith(("!", "^"))
    spans = re.findall(r"(.)(?:-(.))?", written[is_negated:], re.DOTALL)
    spans = [(first, last or first) for first, last in spans]
    ranges = "".join(f"{re.escape(a)}-{re.escape(b)}" for a, b in spans if a <= b)
    if is_negated:
        return f"[^/{ranges}]"
    return f"[{ranges}]" if ranges else "(?!)"
