"""Linux's Landlock."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import py_landlock
from py_landlock import AccessFs, LandlockError
from py_landlock.abi import get_supported_fs
from py_landlock.prctl import set_no_new_privs

from orchestrator.adapters.sandbox.rules import ROOT, Access, Rules

# The first version refuses to move a file between two folders, which every installer does.
_OLDEST_VERSION = 2
_READ = AccessFs.READ_FILE | AccessFs.EXECUTE
_OF_A_FILE = _READ | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_NEVER = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK


def obstacle() -> str | None:
    """Why this machine cannot confine."""
    try:
        version = py_landlock.get_abi_version()
    except LandlockError as error:
        return str(error)
    return "Landlock needs Linux 5.19 or newer" if version < _OLDEST_VERSION else None


def grants(
    rules: Rules, path: Path = ROOT, inherited: Access = Access.READ
) -> Iterator[tuple[Path, Access]]:
    """Landlock can only add rights to a folder. So one that holds a stricter place gets the
    stricter right, and each of its other entries gets the folder's own. `rules` are those at or
    beneath `path`."""
    own, depth = rules.get(path, inherited), len(path.parts)
    least = min([own, *rules.values()])
    if least > Access.HIDDEN:
        yield path, least
    by_entry: dict[str, dict[Path, Access]] = {}
    for place, access in rules.items():
        if len(place.parts) > depth:
            by_entry.setdefault(place.parts[depth], {})[place] = access
    if own > least:
        with suppress(OSError):
            yield from ((entry, own) for entry in path.iterdir() if entry.name not in by_entry)
    for name, deeper in by_entry.items():
        yield from grants(deeper, path / name, own)


@contextmanager
def ruleset(rules: Rules) -> Iterator[Callable[[], None]]:
    """Yields what a child calls to confine itself, between fork and exec."""
    known = get_supported_fs(py_landlock.get_abi_version())
    handled = known & ~(AccessFs.READ_DIR | AccessFs.IOCTL_DEV)
    descriptor = py_landlock.create_ruleset(py_landlock.RulesetAttr(handled))

    def enter() -> None:
        set_no_new_privs()
        py_landlock.restrict_self(descriptor, None)

    try:
        for path, access in grants(rules):
            _allow(descriptor, path, handled & ~_NEVER if access is Access.WRITE else _READ)
        yield enter
    finally:
        os.close(descriptor)


def _allow(descriptor: py_landlock.RulesetFd, path: Path, rights: AccessFs) -> None:
    # An entry may be gone by now, or lie on a file system that takes no rules. It stays closed.
    with suppress(OSError, LandlockError):
        opened = os.open(path, os.O_PATH | os.O_NOFOLLOW | os.O_CLOEXEC)
        try:
            facts = os.fstat(opened)
            if not stat.S_ISDIR(facts.st_mode):
                rights &= _OF_A_FILE
            if not stat.S_ISLNK(facts.st_mode):
                py_landlock.add_rule(descriptor, py_landlock.PathBeneathAttr(rights, opened))
        finally:
            os.close(opened)
