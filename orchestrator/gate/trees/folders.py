"""Claims the folders of one workspace, and removes them, with those that a crash left."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from orchestrator.system.files import remove
from orchestrator.system.orphans import end_strays, watchdog
from orchestrator.system.project import Project

_LONGEST_TEMPORARY_BASE = 20


@dataclass(frozen=True)
class Folders:
    main: Path
    temporary: Path
    """It holds each tree's TMPDIR."""
    marker: str
    """The variable by which the workspace's processes are found."""


@contextmanager
def claimed_folders(project: Project) -> Iterator[Folders]:
    """No process that was started in them outlasts them."""
    marker = f"COMPOUND_OWNER_{project.key.upper()}"
    project.trees_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    _remove_abandoned(project.trees_dir, marker)
    for former in project.former_trees_dirs:
        _remove_abandoned(former, marker)
        with suppress(OSError):
            former.rmdir()
    folder = project.trees_dir / os.urandom(4).hex()
    temporary = _temporary_base() / f"compound-{folder.name}"
    with FileLock(folder.with_suffix(".lock")):
        try:
            temporary.mkdir()
            temporary.chmod(0o711)  # Under root, a database server runs in it as another user.
            with watchdog(marker, folder.name, [folder, temporary]):
                yield Folders(folder, temporary, marker)
        finally:
            _remove(folder)


def _temporary_base() -> Path:
    """A socket's path may have only 103 characters on macOS, whose own folder takes 56."""
    usual = Path(tempfile.gettempdir()).resolve()
    is_short = len(str(usual)) <= _LONGEST_TEMPORARY_BASE
    return usual if is_short or not os.access("/tmp", os.W_OK) else Path("/tmp").resolve()


def _with_temporary(folder: Path) -> list[Path]:
    """The command that made them may have had another TMPDIR."""
    bases = {Path(tempfile.gettempdir()).resolve(), Path("/tmp").resolve()}
    return [*(path for base in bases for path in base.glob(f"compound-{folder.name}*")), folder]


def _remove_abandoned(trees_dir: Path, marker: str) -> None:
    for folder in [path for path in trees_dir.glob("*") if path.is_dir()]:
        with suppress(Timeout), FileLock(folder.with_suffix(".lock"), blocking=False):
            end_strays(marker, folder.name, _with_temporary(folder))
            _remove(folder)


def _remove(folder: Path) -> None:
    for path in _with_temporary(folder):
        remove(path)
    folder.with_suffix(".lock").unlink(missing_ok=True)
