"""Makes a git directory hold exactly the given files, whatever a command left in it."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from orchestrator.system.files import remove

_FOLDERS = ("info", "objects", "objects/info", "refs", "refs/heads")


def lay_out(git_dir: Path, files: Mapping[str, bytes]) -> None:
    """What is right already stays, since most of the cost is in making and removing files."""
    if git_dir.is_symlink() or not git_dir.is_dir():
        git_dir.unlink(missing_ok=True)
    try:
        _bring_into_line(git_dir, files)
    except OSError:  # A command has taken permissions away.
        remove(git_dir)
        _bring_into_line(git_dir, files)


def _bring_into_line(git_dir: Path, files: Mapping[str, bytes]) -> None:
    wanted = dict(files)
    for folder in ("", *_FOLDERS):
        (git_dir / folder).mkdir(parents=True, exist_ok=True)
        for found in list(os.scandir(git_dir / folder)):
            name = f"{folder}/{found.name}".lstrip("/")
            if name in wanted and _holds(found, wanted[name]):
                del wanted[name]
            elif not (name in _FOLDERS and found.is_dir(follow_symlinks=False)):
                remove(Path(found))
    for name, content in wanted.items():
        with (git_dir / name).open("xb") as file:
            file.write(content)


def _holds(found: os.DirEntry[str], content: bytes) -> bool:
    facts = found.stat(follow_symlinks=False)
    is_plain = stat.S_ISREG(facts.st_mode) and facts.st_nlink == 1
    return is_plain and facts.st_size == len(content) and Path(found).read_bytes() == content
