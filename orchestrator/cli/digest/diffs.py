"""A task's change, cut to a size that a person would read on this page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.system.git import Git, GitError
from orchestrator.system.redaction import redact_output

_MOST_FILES = 12
_MOST_LINES_A_FILE = 160
# Git is not asked for more, since the page could show only a sliver of it.
_MOST_LINES_CHANGED = 2000
_MOST_BYTES_READ = 200_000


@dataclass(frozen=True)
class FileDiff:
    path: str
    added: int | None
    """None for a binary file."""
    removed: int | None
    lines: tuple[str, ...] = ()
    is_whole: bool = False


@dataclass(frozen=True)
class Diff:
    files: tuple[FileDiff, ...]
    more_files: int


def of_commit(git: Git, parent: str, commit: str, paths: Sequence[str]) -> Diff | None:
    """Only `paths`, which leaves out our own plan and notes. None once git has dropped it."""
    git = git.with_env(GIT_LITERAL_PATHSPECS="1")
    shown = paths[:_MOST_FILES]
    if not shown:
        return None
    between = ("--end-of-options", parent, commit, "--")
    try:
        counted = git.fields("diff-tree", "-r", "-z", "--numstat", *between, *shown)
    except GitError:
        return None
    files = []
    for added, removed, path in (row.split("\t", 2) for row in counted):
        if added == "-":
            files.append(FileDiff(path, None, None))
        elif int(added) + int(removed) > _MOST_LINES_CHANGED:
            files.append(FileDiff(path, int(added), int(removed)))
        else:
            patch = git.raw("diff-tree", "-r", "-p", *between, path)
            lines = _hunks(_text(patch))
            is_whole = len(lines) <= _MOST_LINES_A_FILE and len(patch) <= _MOST_BYTES_READ
            shortened = lines[:_MOST_LINES_A_FILE]
            files.append(FileDiff(path, int(added), int(removed), shortened, is_whole))
    return Diff(tuple(files), len(paths) - len(shown))


def of_patch(path: Path) -> Diff | None:
    """Work that never landed. Of a very long patch, only the first files are seen and counted."""
    try:
        with path.open("rb") as file:
            patch = file.read(_MOST_BYTES_READ + 1)
    except FileNotFoundError:
        return None
    parts, files = re.split(r"(?m)^diff --git ", _text(patch))[1:], []
    for part in parts[:_MOST_FILES]:
        names, lines = part.partition("\n")[0], _hunks(part)
        added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
        is_cut = part is parts[-1] and len(patch) > _MOST_BYTES_READ
        name = names[len(names) // 2 + 1 :].strip('"').removeprefix("b/")
        is_whole = len(lines) <= _MOST_LINES_A_FILE and not is_cut
        shown = FileDiff(name, added, removed, lines[:_MOST_LINES_A_FILE], is_whole)
        files.append(FileDiff(name, None, None) if "\nGIT binary patch\n" in part else shown)
    return Diff(tuple(files), len(parts) - len(files)) if files else None


def _text(patch: bytes) -> str:
    """Masked as a whole, since a key in the lines around a change may span several."""
    return redact_output(patch[:_MOST_BYTES_READ].decode(errors="replace"))


def _hunks(patch: str) -> tuple[str, ...]:
    _, start, rest = patch.partition("\n@@ ")
    return tuple(f"@@ {rest}".rstrip("\n").split("\n")) if start else ()
