"""Keeps a run from taking up what was tried before."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.state.analysis import Analysis, Priority
from orchestrator.state.items import Item
from orchestrator.system.text import numbered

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
    items: tuple[Item, ...] = ()
    ended_at: float | None = None
    """None while it is open or under way."""

    def covers(self, item: Item) -> bool:
        """An item that was asked for again, or broke again, after this ended is new work."""
        is_renewed = self.ended_at is not None and item.renewed_at > self.ended_at
        return bool(item.key) and not is_renewed and item.key in (own.key for own in self.items)

    def is_same_work(self, title: str, branch: str, items: Sequence[Item]) -> bool:
        """Items of the same source are compared by id, and other work by title or branch."""
        ours, theirs = ({i.source for i in listed if i.key} for listed in (self.items, items))
        if not (ours and theirs):
            return is_same(title, branch, self.title, self.branch)
        if ours.isdisjoint(theirs):  # An issue and an error may be one fault.
            return "" != normalised(title) == normalised(self.title)
        return any(map(self.covers, items))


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
    above: list[TriedPriority] = []
    refusals = []
    for priority in analysis.priorities:
        work = priority.priority_item, priority.branch_name, priority.items
        if match := next((earlier for earlier in barred if earlier.is_same_work(*work)), None):
            refusals.append(f'"{priority.priority_item}" is passed over: it is {match.outcome}.')
        elif not any(other.is_same_work(*work) for other in above):
            branch = _branch_of(priority, [*tried, *above])
            kept.append(replace(priority, branch_name=branch))
            above.append(TriedPriority(priority.priority_item, branch, "", items=priority.items))
    why_nothing = "" if kept else " ".join(refusals) or analysis.why_nothing
    return replace(analysis, priorities=tuple(kept), why_nothing=why_nothing), refusals


def _branch_of(priority: Priority, others: Sequence[TriedPriority]) -> str:
    """Work goes on where its branch was left, so that branch must be about the same items."""
    if not (keys := {item.key for item in priority.items if item.key}):
        return priority.branch_name
    for other in others:
        if other.may_return and keys == {item.key for item in other.items}:
            return other.branch
    taken = {other.branch for other in others}
    return next(name for name in numbered(priority.branch_name) if name not in taken)
