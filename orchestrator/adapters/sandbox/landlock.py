"""Linux's Landlock."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import py_landlock
from py_landlock import AccessFs, AccessNet, LandlockError
from py_landlock.abi import get_supported_fs
from py_landlock.prctl import set_no_new_privs

from orchestrator.adapters.sandbox.rules import ROOT, Access, Rules

# The first version refuses to move a file between two folders, which every installer does.
_OLDEST_VERSION = 2
_FIRST_WITH_PORTS = 4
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
def ruleset(rules: Rules, closed_ports: frozenset[int]) -> Iterator[Callable[[], None]]:
    """Yields what a child calls to confine itself, between fork and exec."""
    version = py_landlock.get_abi_version()
    ports = _closing(closed_ports) if closed_ports and version >= _FIRST_WITH_PORTS else None
    known = get_supported_fs(version)
    handled = known & ~(AccessFs.READ_DIR | AccessFs.IOCTL_DEV)
    descriptor = py_landlock.create_ruleset(py_landlock.RulesetAttr(handled))

    def enter() -> None:
        set_no_new_privs()
        py_landlock.restrict_self(descriptor, None)
        if ports is not None:
            py_landlock.restrict_self(ports, None)

    try:
        for path, access in grants(rules):
            _allow(descriptor, path, handled & ~_NEVER if access is Access.WRITE else _READ)
        yield enter
    finally:
        os.close(descriptor)


@cache
def _closing(ports: frozenset[int]) -> py_landlock.RulesetFd:
    """Each other port takes a rule of its own, so these are a second layer that is made once."""
    handled = py_landlock.RulesetAttr(AccessFs.REFER, AccessNet.CONNECT_TCP)
    descriptor = py_landlock.create_ruleset(handled)
    _allow(descriptor, ROOT, AccessFs.REFER)  # Or this layer would refuse to move a file.
    for port in set(range(2**16)) - ports:
        py_landlock.add_rule(descriptor, py_landlock.NetPortAttr(AccessNet.CONNECT_TCP, port))
    return descriptor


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
