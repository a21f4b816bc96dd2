"""Joins what two tasks added to AGENTS.md. All are asked to, and most do so at its end."""

import os
import posixpath
import re
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq

from orchestrator.gate.trees.store import LINK_MODE, SUBMODULE_MODE, FileChange, GitStore, TreeEntry

_NAMES = ("AGENTS.md", "CLAUDE.md")
_FENCE = re.compile(rb"\s*(?:```[^`]*$|~~~)")
_HEADING = re.compile(rb"#+ ")


def is_notes(store: GitStore, tree: str, path: str) -> bool:
    """By its name, or as what a link of that name leads to."""
    entries = (store.entry(tree, name) for name in _NAMES)
    links = (entry for entry in entries if entry and entry.mode == LINK_MODE)
    targets = (posixpath.normpath(os.fsdecode(store.content(link))) for link in links)
    return posixpath.basename(path) in _NAMES or path in targets


def joined_notes(store: GitStore, ours: FileChange, theirs: TreeEntry | None) -> TreeEntry | None:
    """None unless one of the two only adds."""
    if not (ours.new and theirs) or {ours.new.mode, theirs.mode} & {LINK_MODE, SUBMODULE_MODE}:
        return None
    base, mine, other = (store.content(e).splitlines() for e in (ours.old, ours.new, theirs))
    lines = with_additions(base, mine, other) or with_additions(base, other, mine)
    line_end = b"\r\n" if b"\r\n" in store.content(theirs) else b"\n"
    return store.add(b"".join(line + line_end for line in lines), theirs.mode) if lines else None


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
