"""Within a run, the gate's tree installs the dependencies and the agents' trees get a copy.

No command ever runs in a copy, and no file is shared with a tree through a hard link.
"""

import hashlib
import mmap
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.stacks.build_output import DEPENDENCIES
from orchestrator.gate.trees.runner import Runner
from orchestrator.system import process
from orchestrator.system.files import remove

_MOST_COPIES = 2
_MOST_BYTES = 2_000_000_000
_BLOCK_BYTES = 4096
_CLONE = "-c" if sys.platform == "darwin" else "--reflink=auto"


@dataclass(frozen=True)
class InstallResult:
    """The paths that the installs left in a tree."""

    installed: frozenset[str]
    built: frozenset[str]
    builds: tuple[str, ...]
    """The commands that built from the source."""


@dataclass(frozen=True)
class InstallCopy:
    folder: Path
    result: InstallResult
    source: str
    """The git tree that it was installed for."""
    origin: str
    """The name of the tree that it was taken from."""
    paths: list[str]
    """Relative to a tree's home."""
    mentions: list[str]
    """The text files and links that name the origin, and are rewritten for each tree."""
    seal: str
    """Changes with any file in the copy."""


Copies = dict[str, InstallCopy]
"""What the gate's tree has installed in this run, by a digest of what went into it."""


class SharedInstall:
    """One install in one tree. Make it before the install runs."""

    def __init__(
        self, runner: Runner, time_left: Callable[[], float], copies: Copies, key: str, source: str
    ) -> None:
        """`source` is the git tree that the files match, less our own files."""
        self._runner = runner
        self._tree = runner.tree
        self._time_left = time_left
        self._copies = copies
        self._key = key
        self._source = source
        # An installer builds on dependencies that `copyFiles` brought, and they are the tree's own.
        is_shared = not any(DEPENDENCIES.search(path) for path in self._tree.kept)
        self._gives = is_shared and runner.job == 0
        self._receives = is_shared and runner.job != 0

    def receive(self) -> InstallResult | None:
        """Lays a copy into an agent's tree, if there is one that fits."""
        copy = self._copies.get(self._key) if self._receives else None
        return copy.result if copy and self._fits(copy) and self._lay(copy) else None

    def give(self, result: InstallResult) -> None:
        """Call it straight after the install, before anything else has run in the gate's tree."""
        if not self._gives:
            return
        folder = self._tree.home.with_name(f"copy-{os.urandom(4).hex()}")
        try:
            copy = self._take(result, folder)
        except OSError:
            copy = None
        if copy is None:
            remove(folder)
            return
        if replaced := self._copies.pop(self._key, None):
            remove(replaced.folder)
        self._copies[self._key] = copy
        for key in list(self._copies)[:-_MOST_COPIES]:
            remove(self._copies.pop(key).folder)

    def _fits(self, copy: InstallCopy) -> bool:
        if copy.result.builds and copy.source != self._source:
            return False
        # No committed file may be in the way.
        git, paths = self._tree.store.git, copy.result.installed | copy.result.built
        return not any(git.object(f"{self._source}:{path}") for path in paths)

    def _take(self, result: InstallResult, folder: Path) -> InstallCopy | None:
        """None if the install is too large, or would not work in another place."""
        home = self._tree.home
        places = [self._tree.path / path for path in sorted(result.installed | result.built)]
        places += filter(Path.exists, [self._runner.virtualenv.path])
        # Plug'n'Play leaves the packages in a cache outside the tree.
        if not places or any(place.name.startswith(".pnp.") for place in places):
            return None
        paths = [str(place.relative_to(home)) for place in places]
        mentions, size = [], 0
        for path, status in _walk(home, paths):
            size += status.st_size + -status.st_size % _BLOCK_BYTES
            if size > _MOST_BYTES or (named := _names_its_home(home, path, status)) is None:
                return None
            if named:
                mentions.append(path)
        # The copy must not be what fills the disk: at least one more tree needs as much.
        if shutil.disk_usage(home).free < 3 * size or not self._copy(home, paths, folder):
            return None
        seal = _seal(folder, paths)
        return InstallCopy(folder, result, self._source, _name_of(home), paths, mentions, seal)

    def _lay(self, copy: InstallCopy) -> bool:
        """False, with nothing left behind, if the copy has changed since it was taken."""
        home = self._tree.home
        places = [home / path for path in copy.paths]
        if any(place.parent.resolve() != place.parent for place in places):
            return False
        self._tree.note_use()
        with suppress(OSError):
            for place in places:
                remove(place)
            # The seal is checked last, since the gate may remove the copy at any moment.
            is_copied = self._copy(copy.folder, copy.paths, home)
            if is_copied and _seal(copy.folder, copy.paths) == copy.seal:
                for path in copy.mentions:
                    _rewrite(home / path, copy.origin, _name_of(home))
                return True
        for place in places:
            remove(place)
        return False

    def _copy(self, source: Path, paths: list[str], target: Path) -> bool:
        """With `cp`, which clones files where the file system can, and can be interrupted."""
        for path in paths:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            finished = process.run(
                ["cp", "-RPp", _CLONE, str(source / path), str(target / path)],
                cwd=self._tree.home,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                timeout=self._time_left(),
                stopping=self._runner.stopping,
            )
            if not finished.ok:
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
    """A digest that changes with any of the files."""
    seal = hashlib.sha256()
    for path, status in _walk(folder, paths):
        seal.update(b"%a %d %d\n" % (path, status.st_size, status.st_ctime_ns))
    return seal.hexdigest()


def _names_its_home(home: Path, path: str, status: os.stat_result) -> bool | None:
    """Whether the file or link names its tree. None if rewriting cannot mend that."""
    place = home / path
    if stat.S_ISLNK(status.st_mode):
        link = place.readlink()
        if os.path.normpath(place.parent / link).startswith(f"{home}/"):
            return link.is_absolute()
        return False if "/bin/python" in path else None  # A virtualenv's link to its interpreter.
    if not stat.S_ISREG(status.st_mode):
        return False if stat.S_ISDIR(status.st_mode) else None
    # Python mends the path in cached bytecode as it loads it.
    if not status.st_size or "/__pycache__/" in path:
        return False
    with (
        place.open("rb", buffering=0) as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if content.find(_name_of(home).encode()) < 0:
            return False
        return content.find(b"\0") < 0 or None


def _name_of(home: Path) -> str:
    """The last two parts of its path. Unlike the rest, they never need quoting or escaping."""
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
