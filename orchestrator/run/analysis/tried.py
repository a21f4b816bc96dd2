"""Keeps a run from taking up what was tried before."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.state.analysis import Analysis, Priority

_FILLER = frozenset(("a", "an", "the"))


@dataclass(frozen=True)
class TriedPriority:
    title: str
    branch: str
    outcome: str
    """A few words, such as "rejected in #12"."""
    details: tuple[str, ...] = ()
    may_return: bool = False
    """Whether the priority may be chosen again."""
    is_ours: bool = True
    """False if a stranger may have written it. It still bars its priority, but no model sees it."""


def normalised(title: str) -> str:
    """Without letter case, punctuation, articles and plurals."""
    text = unicodedata.normalize("NFKC", title).casefold().replace("\u2060", "")
    words = re.findall(r"[^\W_]+[+#]*", re.sub(r"^\s*compound:", "", text))
    return " ".join(word.removesuffix("s") for word in words if word not in _FILLER)


def is_same(title: str, branch: str, other_title: str, other_branch: str) -> bool:
    return branch == other_branch or "" != normalised(title) == normalised(other_title)


def without_tried(analysis: Analysis, tried: Sequence[TriedPriority]) -> tuple[Analysis, list[str]]:
    """Also returns a sentence for each priority that it takes out."""
    barred = [earlier for earlier in tried if not earlier.may_return]
    kept: list[Priority] = []
    refusals = []
    for priority in analysis.priorities:
        title, branch = priority.priority_item, priority.branch_name
        if match := next((t for t in barred if is_same(title, branch, t.title, t.branch)), None):
            refusals.append(f'"{title}" is passed over: it is {match.outcome}.')
        elif not any(is_same(title, branch, k.priority_item, k.branch_name) for k in kept):
            kept.append(priority)
    why_nothing = "" if kept else " ".join(refusals) or analysis.why_nothing
    return replace(analysis, priorities=tuple(kept), why_nothing=why_nothing), refusals
