"""The words with which a pull request or a commit closes an issue when it is merged."""

from __future__ import annotations

import re

_CLOSING = re.compile(
    r"\b((?:clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed))[*_`]{0,3} ?:?[*_`]{0,3}\s{0,9}[(\[]?)"
    r"(?=(?:([\w.-]{1,100}/[\w.-]{1,100})?[#!]|GH-"
    r"|https?://\S{1,200}?/([\w.-]{1,100}/[\w.-]{1,100})/(?:issues|pulls?)/)(\d{1,18})\b)",
    re.IGNORECASE,
)


def issues_closed_by(text: str, repository: str) -> set[int]:
    return {
        int(found[4])
        for found in _CLOSING.finditer(text)
        if (found[2] or found[3] or repository).lower() == repository.lower()
    }


def without_closing_keywords(text: str) -> str:
    """A forge acts on "fixes #1", and not on "fixes issue #1"."""
    return _CLOSING.sub(lambda found: f"{found[1].rstrip()} issue ", text)
