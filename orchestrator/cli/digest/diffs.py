"""A task's change, in the order and at the length in which a person would read it."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from orchestrator.night.delivery.reading_order import in_reading_order
from orchestrator.night.delivery.size import FileSize, size_between
from orchestrator.system.git import Git, GitError
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

_MOST_BYTES_READ = 200_000
# Git is not asked for more, since the page could show only a sliver of it.
_MOST_LINES_CHANGED = 5000


@dataclass(frozen=True)
class DiffLimits:
    files: int
    """Of the others, only the name and the size are given."""
    lines_a_file: int


BRIEF = DiffLimits(files=12, lines_a_file=160)
FULL = DiffLimits(files=200, lines_a_file=_MOST_LINES_CHANGED)


@dataclass(frozen=True)
class FileDiff:
    size: FileSize
    lines: tuple[str, ...] = ()
    is_whole: bool = False
    is_binary: bool = False


def of_commit(
    project: Project, parent: str, commit: str, paths: Collection[str], limits: DiffLimits
) -> list[FileDiff]:
    """Only `paths`, which leaves out our own plan and notes. Empty once git has dropped it."""
    try:
        return _between(project, project.git, (parent, commit), limits, paths) if paths else []
    except GitError:
        return []


def of_patch(project: Project, parent: str, patch: Path, limits: DiffLimits) -> list[FileDiff]:
    """Work that never landed. It is laid over `parent` outside the repository, so that git can
    tell a rename. Empty if it no longer applies."""
    with tempfile.TemporaryDirectory(prefix="compound-") as folder:
        git = project.git.with_env(GIT_INDEX_FILE=f"{folder}/index", GIT_OBJECT_DIRECTORY=folder)
        Path(folder, "info").mkdir()
        Path(folder, "info/alternates").write_bytes(bytes(project.git_dir / "objects"))
        apart = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        try:
            git(*apart, "read-tree", parent)
            git(*apart, "apply", "--cached", "--whitespace=nowarn", str(patch))
            return _between(project, git, (parent, git(*apart, "write-tree")), limits)
        except GitError:
            return []


def _between(
    project: Project,
    git: Git,
    ends: tuple[str, str],
    limits: DiffLimits,
    only: Collection[str] | None = None,
) -> list[FileDiff]:
    changed = size_between(git, *ends, own_paths=()).work
    wanted = set(only or ())
    files = in_reading_order(project, [f for f in changed if only is None or f.path in wanted])
    shown = [_read(git, ends, file, limits.lines_a_file) for file in files[: limits.files]]
    return shown + [FileDiff(f, is_whole=not (f.added or f.removed)) for f in files[len(shown) :]]


def _read(git: Git, ends: tuple[str, str], file: FileSize, most_lines: int) -> FileDiff:
    if file.added + file.removed > _MOST_LINES_CHANGED:
        return FileDiff(file)
    patch = git.raw("diff-tree", "-r", "-M", "-p", *ends, "--", *file.pathspecs)
    # Masked as a whole, since a key in the lines around a change may span several.
    text = redact_output(patch[:_MOST_BYTES_READ].decode(errors="replace"))
    head, start, rest = text.partition("\n@@ ")
    lines = tuple(f"@@ {rest}".rstrip("\n").split("\n")) if start else ()
    is_whole = len(lines) <= most_lines and len(patch) <= _MOST_BYTES_READ
    return FileDiff(file, lines[:most_lines], is_whole, is_binary="\nBinary files " in head)
