"""How large a branch's change is, counted as a forge counts it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from orchestrator.core.text import count
from orchestrator.system.git import Git

_HUNK = re.compile(r"(?m)^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass(frozen=True)
class FileSize:
    path: str
    added: int
    removed: int
    old_path: str = ""
    """Set if it was renamed."""


@dataclass(frozen=True)
class ChangeSize:
    work: tuple[FileSize, ...] = ()
    own: tuple[FileSize, ...] = ()
    """The plan, the notes and our other files."""

    def __str__(self) -> str:
        whole = in_words([*self.work, *self.own])
        if not self.own:
            return whole
        work, own = in_words(self.work), in_words(self.own)
        return f"{whole}. The change is {work}; compound's plan and notes are {own}"


def in_words(files: Sequence[FileSize]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{count(len(files), 'file')} (+{added} -{removed})"


def size_between(git: Git, fork: str, tip: str, own_paths: Collection[str]) -> ChangeSize:
    """A renamed file counts once, and a binary one has no lines."""
    fields = iter(git.fields("diff-tree", "-r", "-z", "-M", "--numstat", fork, tip))
    files = []
    for field in fields:
        *lines, path = field.split("\t", 2)
        old_path, path = ("", path) if path else (next(fields), next(fields))
        added, removed = (0 if number == "-" else int(number) for number in lines)
        files.append(FileSize(path, added, removed, old_path))
    return ChangeSize(
        tuple(file for file in files if file.path not in own_paths),
        tuple(file for file in files if file.path in own_paths),
    )


def line_of_largest_change(git: Git, fork: str, tip: str, file: FileSize) -> int | None:
    paths = (f":(literal){path}" for path in (file.old_path, file.path) if path)
    patch = git("diff-tree", "-r", "-M", "-p", "-U0", fork, tip, "--", *paths)
    hunks = [(int(old or 1) + int(new or 1), int(at)) for old, at, new in _HUNK.findall(patch)]
    return max(hunks, key=lambda hunk: hunk[0])[1] or None if hunks else None
