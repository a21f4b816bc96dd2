"""Carries work over from the commit that it was made on to a later one."""

import os
import posixpath
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import PurePosixPath

from orchestrator.git import GitError
from orchestrator.trees.objects import FILE_MODE
from orchestrator.trees.store import Change, Entry, Store

# Every task is asked to add to these, and mostly does so at the end.
_NOTES = ("AGENTS.md", "CLAUDE.md")


@dataclass(frozen=True)
class Replayed:
    tree: str
    conflicts: tuple[str, ...] = ()
    """The work's files that did not fit. The tree holds them as the later commit does."""


def replay(store: Store, parent: str, work: str, tip: str) -> Replayed:
    if parent == tip:
        return Replayed(work)
    theirs = {change.path: change.new for change in store.changes(parent, tip)}
    their_folders = {up for path in theirs for up in _folders(path)}
    settled: dict[str, Entry | None] = {}
    clashing = []
    for change in store.changes(parent, work):
        path = change.path
        if path in theirs and (joined := _joined_notes(store, change, theirs[path])):
            settled[path] = joined
        elif (
            theirs.get(path, change.new) != change.new
            or (change.new and path in their_folders)
            or (change.new and any(map(theirs.get, _folders(path))))
        ):
            clashing.append(change)
        else:
            settled[path] = change.new
    rest = store.overlay(parent, {change.path: change.new for change in clashing})
    merged = _merge(store, parent, rest, tip) if clashing else Replayed(tip)
    return Replayed(store.overlay(merged.tree, settled), merged.conflicts)


def _folders(path: str) -> list[str]:
    return [str(up) for up in PurePosixPath(path).parents[:-1]]


def _merge(store: Store, parent: str, work: str, tip: str) -> Replayed:
    changed = [change.path for change in store.changes(parent, work)]
    sides = [store.draft(tree, parent) for tree in (store.tree_of(tip), work)]
    command = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    try:
        tree, *unmerged = filter(None, os.fsdecode(store.git.raw(*command, ok=(0, 1))).split("\0"))
    except (GitError, ValueError):  # Before 2.38 git merges only by patch, and follows no rename.
        applied = store.apply(tip, store.patch(parent, work))
        return Replayed(applied) if applied else Replayed(store.tree_of(tip), tuple(changed))
    if not unmerged:
        return Replayed(tree)
    # A conflict may show under another name: that of a rename, or one that git made up.
    fitting = set(changed).difference(unmerged)
    taken = {
        c.path: c.new for c in store.changes(tip, tree) if c.path in fitting and c.old and c.new
    }
    return Replayed(store.overlay(tip, taken), tuple(p for p in changed if p not in taken))


def _joined_notes(store: Store, ours: Change, theirs: Entry | None) -> Entry | None:
    is_text = all(entry and entry.mode == FILE_MODE for entry in (ours.new, theirs))
    if posixpath.basename(ours.path) not in _NOTES or not is_text:
        return None
    base, mine, other = (store.content(e).splitlines() for e in (ours.old, ours.new, theirs))
    lines = with_additions(base, mine, other) or with_additions(base, other, mine)
    line_end = b"\r\n" if b"\r\n" in store.content(theirs) else b"\n"
    return store.add(b"".join(line + line_end for line in lines)) if lines else None


def with_additions(
    base: list[bytes], longer: list[bytes], other: list[bytes]
) -> list[bytes] | None:
    """`other` with the lines that `longer` adds to `base`, or None if it does more than add."""
    added: dict[int, list[bytes]] = {}
    at = 0
    for line in longer:
        if base[at : at + 1] == [line]:
            at += 1
        else:
            added.setdefault(at, []).append(line)
    if at < len(base):
        return None
    lines: list[bytes] = []
    for kind, start, end, low, high in SequenceMatcher(None, base, other, False).get_opcodes():
        if kind == "equal":
            for at in range(start, end):
                lines += [*added.pop(at, ()), base[at]]
        elif kind == "insert":  # A heading that both wrote, or the very same note, stands once.
            mine = added.pop(start, [])
            shared = len(list(takewhile(bool, map(eq, mine, other[low:high]))))
            lines += [*other[low:high], *mine[shared:]]
        else:
            lines += other[low:high]
            lines += [line for at in range(start, end) for line in added.pop(at, ())]
    return lines + added.get(len(base), [])
