"""How large a branch's change is, counted as a forge counts it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from orchestrator.core.text import count
from orchestrator.system.git import Git


@dataclass(frozen=True)
class FileSize:
    path: str
    added: int
    removed: int
    old_path: str = ""
    """Set if it was renamed."""

    @property
    def pathspecs(self) -> list[str]:
        """For git, which needs both names to see a rename."""
        return [f":(literal){path}" for path in (self.old_path, self.path) if path]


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
