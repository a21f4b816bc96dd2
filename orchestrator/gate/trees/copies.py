"""A pristine copy of what an install made, which can be laid into another tree.

No command ever runs in a copy, and no file is shared with a tree through a hard link.
"""

import hashlib
import mmap
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.system.files import remove

MOST_BYTES = 2_000_000_000
_CLONE = "-c" if sys.platform == "darwin" else "--reflink=auto"
_BLOCK_BYTES = 4096

Succeeds = Callable[[Sequence[str]], bool]
"""Runs a program of ours."""


@dataclass(frozen=True)
class Contents:
    origin: str
    """The name of the tree that it was taken from."""
    paths: list[str]
    """From a tree's home."""
    mentions: list[str]
    """The text files and links that name the origin, and are rewritten for each tree."""
    size: int
    seal: str
    """Changes with any file in the copy."""


def take(home: Path, paths: list[str], folder: Path, succeeds: Succeeds) -> Contents | None:
    """None if it is too large, or would not work in another place."""
    mentions, size = [], 0
    for path, status in _walk(home, paths):
        size += status.st_size + -status.st_size % _BLOCK_BYTES
        named = _names_its_home(home, path, status) if size <= MOST_BYTES else None
        if named is None:
            return None
        mentions += [path] if named else []
    # The copy must not be what fills the disk: at least one more tree needs as much.
    if shutil.disk_usage(home).free < 3 * size or not _copy(home, paths, folder, succeeds):
        return None
    return Contents(_name_of(home), paths, mentions, size, _seal(folder, paths))


def lay(contents: Contents, folder: Path, home: Path, succeeds: Succeeds) -> bool:
    """False, with nothing left behind, if the copy is no longer what was taken."""
    places = [home / path for path in contents.paths]
    if any(place.parent.resolve() != place.parent for place in places):
        return False
    is_whole = False
    try:
        for place in places:
            remove(place)
        # The seal is checked last, since another run may remove the copy at any moment.
        copied = _copy(folder, contents.paths, home, succeeds)
        if copied and _seal(folder, contents.paths) == contents.seal:
            for path in contents.mentions:
                _rewrite(home / path, contents.origin, _name_of(home))
            is_whole = True
    except OSError:
        pass
    finally:
        for place in [] if is_whole else places:
            remove(place)
    return is_whole


def _copy(source: Path, paths: list[str], target: Path, succeeds: Succeeds) -> bool:
    for path in paths:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        ends = (str(source / path), str(target / path))
        if not succeeds(["cp", "-RPp", _CLONE, *ends]):  # Not every `cp` can clone.
            remove(target / path)
            if not succeeds(["cp", "-RPp", *ends]):
                return False
    return True


def _walk(root: Path, paths: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    waiting = sorted(paths)
    while waiting:
        path = waiting.pop()
        yield path, (status := os.lstat(f"{root}/{path}"))
        if stat.S_ISDIR(status.st_mode):
            waiting += sorted(f"{path}/{entry.name}" for entry in os.scandir(f"{root}/{path}"))


def _seal(folder: Path, paths: list[str]) -> str:
    # The time of a file's last change, unlike that of its last write, cannot be set back.
    seal = hashlib.sha256()
    for path, status in _walk(folder, paths):
        seal.update(b"%a %d %d\n" % (path, status.st_size, status.st_ctime_ns))
    return seal.hexdigest()


def _names_its_home(home: Path, path: str, status: os.stat_result) -> bool | None:
    """None if it is tied to this place in a way that rewriting cannot mend."""
    place = f"{home}/{path}"
    if stat.S_ISLNK(status.st_mode):
        link = (home / path).readlink()
        if os.path.normpath((home / path).parent / link).startswith(f"{home}/"):
            return link.is_absolute()
        return False if "/bin/python" in path else None  # A virtualenv's link to its interpreter.
    if not stat.S_ISREG(status.st_mode):
        return False if stat.S_ISDIR(status.st_mode) else None
    # Python mends the path in cached bytecode as it loads it.
    if not status.st_size or "/__pycache__/" in path:
        return False
    with (
        open(place, "rb", buffering=0) as file,  # noqa: PTH123
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if content.find(_name_of(home).encode()) < 0:
            return False
        return content.find(b"\0") < 0 or None


def _name_of(home: Path) -> str:
    """The run's and the tree's: all that differs between a project's trees, however the rest of
    the path is quoted."""
    return f"{home.parent.name}/{home.name}"


def _rewrite(place: Path, old: str, new: str) -> None:
    if place.is_symlink():
        target = str(place.readlink()).replace(old, new)
        place.unlink()
        place.symlink_to(target)
        return
    content, mode = place.read_bytes(), place.stat().st_mode
    place.unlink()  # It may be read-only.
    place.write_bytes(content.replace(old.encode(), new.encode()))
    place.chmod(mode)
