"""What a confined command may do, and where."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from os.path import realpath
from pathlib import Path


class Access(IntEnum):
    """The names in a folder can always be listed, since many tools walk up to the root."""

    HIDDEN = 0
    READ = 1
    WRITE = 2


Rules = Mapping[Path, Access]
"""Each rule holds for all that lies beneath its path, until a deeper one says otherwise."""

ROOT = Path("/")


def granting(access: Access, paths: Iterable[str | Path]) -> dict[Path, Access]:
    """Links are followed, since the kernel judges where a path leads."""
    return {Path(realpath(path)): access for path in paths}


def deciding_path(rules: Rules, path: Path) -> Path:
    return next((place for place in (path, *path.parents) if place in rules), ROOT)


def access_at(rules: Rules, path: Path) -> Access:
    return rules.get(deciding_path(rules, path), Access.READ)
