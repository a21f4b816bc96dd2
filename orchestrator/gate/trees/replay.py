"""Carries work over from the commit that it was made on to a later one.

Git merges the code. The agents' notes in AGENTS.md are joined here instead: every task is asked to
add to them, and most do so at the end of the file, where git would find a conflict.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import PurePosixPath

from orchestrator.gate.trees.store import LINK_MODE, SUBMODULE_MODE, FileChange, GitStore, TreeEntry
from orchestrator.system.git import GitError

_LOST_CHARACTERS = 28_000
_MOST_LOST_FILES = 200
NOTES_NAMES = ("AGENTS.md", "CLAUDE.md")
"""Agents are asked to write these beside their work."""
_FENCE = re.compile(rb"\s*(?:```[^`]*$|~~~)")
_HEADING = re.compile(rb"#+ ")

Files = dict[str, TreeEntry | None]
"""What each changed path became."""


@dataclass(frozen=True)
class Replayed:
    tree: str
    conflicts: tuple[str, ...] = ()
    """The work's files that did not fit. The tree holds them as the later commit does."""


def replay(store: GitStore, parent: str, work: str, tip: str) -> Replayed:
    """Git is asked only where the two touch each other."""
    if parent == tip:
        return Replayed(work)
    their_changes = store.changes(parent, tip)
    theirs = _files(their_changes)
    notes: Files = {}
    changes = []
    for change in store.changes(parent, work):
        path = change.path
        is_shared = path in theirs and is_notes(store, tip, path)
        if is_shared and (joined := _joined_notes(store, change, theirs[path])):
            notes[path] = joined
        else:
            changes.append(change)
    ours = _files(changes)
    misplaced = _misplaced(store, changes, work, their_changes, tip)
    # A file that is gone from both may have been renamed by either.
    shared = {p for p in ours.keys() & theirs.keys() if not ours[p] or ours[p] != theirs[p]}
    if shared or misplaced:
        merged = _merge_what_fits(store, parent, ours, tip, (misplaced, shared))
    else:
        merged = Replayed(store.overlay(tip, ours))
    return Replayed(store.overlay(merged.tree, notes), merged.conflicts)


def lost_change(store: GitStore, parent: str, work: str, paths: Sequence[str]) -> str:
    """A diff for the agent. Each file has its share, or a lock file would fill it all."""
    patch = store.patch(parent, work, paths[:_MOST_LOST_FILES], binary=False)
    parts = re.split(r"(?m)^(?=diff --git )", patch.decode(errors="replace"))[1:]
    left, shown = _LOST_CHARACTERS, []
    for number, part in enumerate(sorted(parts, key=len)):
        share = left // (len(parts) - number)
        shown.append(part if len(part) <= share else part[: share - 3] + "\n…\n")
        left -= len(shown[-1])
    whole = f"# In full: git diff {parent} {work} -- FILE\n# As it was: git show {work}:FILE\n"
    return "".join(shown) + whole


def is_notes(store: GitStore, tree: str, path: str) -> bool:
    """Whether the path holds the agents' notes: by its name, or since a link of that name leads
    to it."""
    entries = (store.entry(tree, name) for name in NOTES_NAMES)
    links = (entry for entry in entries if entry and entry.mode == LINK_MODE)
    targets = (posixpath.normpath(os.fsdecode(store.content(link))) for link in links)
    return posixpath.basename(path) in NOTES_NAMES or path in targets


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
        elif kind == "insert":
            lines += _in_one_place(other[low:high], added.pop(start, []))
        else:
            lines += other[low:high]
            lines += [line for at in range(start, end) for line in added.pop(at, ())]
    return lines + added.get(len(base), [])


def _files(changes: Iterable[FileChange]) -> Files:
    return {change.path: change.new for change in changes}


def _folders(*paths: str) -> set[str]:
    return {str(up) for path in paths for up in PurePosixPath(path).parents[:-1]}


def _misplaced(
    store: GitStore, ours: list[FileChange], work: str, theirs: list[FileChange], tip: str
) -> set[str]:
    """Our paths at or below a place where one side adds to a folder and the other has none."""
    places = _without_a_folder(store, ours, theirs, tip)
    places |= _without_a_folder(store, theirs, ours, work)
    return {c.path for c in ours if places and places & {c.path, *_folders(c.path)}}


def _without_a_folder(
    store: GitStore, adding: list[FileChange], other: list[FileChange], others_tree: str
) -> set[str]:
    """The other side put a file there, or took the folder away, perhaps by renaming it."""
    needed = _folders(*(change.path for change in adding if not change.old))
    emptied = needed & _folders(*(change.path for change in other if not change.new))
    gone = {folder for folder in emptied if not store.git.object(f"{others_tree}:{folder}")}
    return gone | needed.intersection(change.path for change in other if change.new)


def _merge_what_fits(
    store: GitStore, parent: str, ours: Files, tip: str, suspects: Iterable[set[str]]
) -> Replayed:
    """Leaves out the files that git names, and then each group of suspects, until the rest fits.
    The two ends of a rename go together."""
    work = store.overlay(parent, ours)
    tree, unmerged = _merge(store, parent, work, tip)
    if tree:
        return Replayed(tree)
    our_renames = _renames(store, parent, work)
    lost = unmerged | {old for old, new in _renames(store, parent, tip) if new in unmerged}
    for group in (set(), *suspects):
        lost |= group
        lost.update(*(ends for ends in our_renames if not lost.isdisjoint(ends)))
        rest = {path: new for path, new in ours.items() if path not in lost}
        if tree := _merge(store, parent, store.overlay(parent, rest), tip)[0]:
            return Replayed(tree, tuple(path for path in ours if path in lost))
    return Replayed(store.tree_of(tip), tuple(ours))


def _merge(store: GitStore, parent: str, work: str, tip: str) -> tuple[str | None, set[str]]:
    """The tree, or the conflicts: under a renamed file's new name, or one that git made up."""
    sides = [store.draft(tree, parent) for tree in (store.tree_of(tip), work)]
    command = ("merge-tree", "--write-tree", "-z", "--name-only", *sides)
    try:
        output = os.fsdecode(store.git.raw(*command, ok=(0, 1)))
    except GitError:
        output = ""
    if not output:  # Before 2.38 git merges only by patch, and follows no rename.
        return store.apply(tip, store.patch(parent, work)), set()
    # Messages follow only on a conflict, and some conflicts over folders name no file.
    names, has_messages, _ = output.partition("\0\0")
    tree, *unmerged = filter(None, names.split("\0"))
    return None if has_messages or unmerged else tree, set(unmerged)


def _renames(store: GitStore, old: str, new: str) -> list[tuple[str, str]]:
    only_renames = ("--find-renames", "--diff-filter=R")
    items = store.git.fields("diff-tree", "-r", "-z", "--name-status", *only_renames, old, new)
    return list(zip(items[1::3], items[2::3], strict=True))


def _joined_notes(store: GitStore, ours: FileChange, theirs: TreeEntry | None) -> TreeEntry | None:
    """Both sides' notes in one file. None unless one of the two only adds lines."""
    if not (ours.new and theirs) or {ours.new.mode, theirs.mode} & {LINK_MODE, SUBMODULE_MODE}:
        return None
    base, mine, other = (store.content(e).splitlines() for e in (ours.old, ours.new, theirs))
    lines = with_additions(base, mine, other) or with_additions(base, other, mine)
    line_end = b"\r\n" if b"\r\n" in store.content(theirs) else b"\n"
    return store.add(b"".join(line + line_end for line in lines), theirs.mode) if lines else None


def _in_one_place(first: list[bytes], second: list[bytes]) -> list[bytes]:
    """What both begin with stands once, and no note comes under the other's new heading."""
    shared = len(list(takewhile(bool, map(eq, first, second))))
    fences = [at for at in range(shared) if _FENCE.match(first[at])]
    if len(fences) % 2:  # They part within a code block, so each needs its opening.
        shared = fences[-1]
    (lead, sections), (second_lead, second_sections) = (
        _split_at_heading(lines[shared:]) for lines in (first, second)
    )
    return [*first[:shared], *lead, *second_lead, *sections, *second_sections]


def _split_at_heading(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    in_code, end_of_text = False, 0
    for at, line in enumerate(lines):
        if not in_code and _HEADING.match(line):
            return lines[:end_of_text], lines[end_of_text:]
        in_code ^= bool(_FENCE.match(line))
        end_of_text = at + 1 if line.strip() else end_of_text
    return lines, []
