"""What a confined command may do, and where; and which of these rules a command ran into."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from os.path import realpath
from pathlib import Path

from orchestrator.system.files import expand_home


class Access(IntEnum):
    """The names in a folder can always be listed, since many tools walk up to the root."""

    HIDDEN = 0
    READ = 1
    WRITE = 2


Rules = Mapping[Path, Access]
"""Each rule holds for all that lies beneath its path, until a deeper one says otherwise."""

ROOT = Path("/")

_REFUSED = re.compile(
    r"permission denied|operation not permitted|EACCES|EPERM|AccessDenied|is denied"
    r"|read-?only (?:file|data)",
    re.IGNORECASE,
)
# A path ends where its quotes do, or at the colon or bracket before the cause.
_PATH = re.compile(r"""(?<![\w./~:-])~?/(?:(?! [/(~])[^'"`\u2018\u2019:\\\n])+""")
_LONGEST_LINE = 2000
_MOST_LINES = 50


def granting(access: Access, paths: Iterable[str | Path]) -> dict[Path, Access]:
    """Links are followed, since the kernel judges where a path leads."""
    return {Path(realpath(path)): access for path in paths}


def access_at(rules: Rules, path: Path) -> Access:
    return next((rules[place] for place in (path, *path.parents) if place in rules), Access.READ)


def refused_paths(output: str, rules: Rules) -> Iterator[Path]:
    """The paths that the sandbox refused, each once, by the words of the command that failed.

    A line may start with the program's own path, so its last one is taken.
    """
    seen = set()
    lines = output.replace("\\n", "\n").splitlines()
    telling = [at for at, line in enumerate(lines) if _REFUSED.search(line)]
    for at in telling[:_MOST_LINES]:
        # Rust's tools give the cause on a line of its own, below the path.
        first = max(0, at - 3) if _REFUSED.match(lines[at].lstrip()) else at
        nearby = (_PATH.findall(line[:_LONGEST_LINE]) for line in lines[first : at + 1])
        if found := [path for paths in nearby for path in paths]:
            path = Path(os.path.realpath(expand_home(found[-1].replace("\0", "").rstrip(" .,)"))))
            if path not in seen and _is_refused(path, rules):
                seen.add(path)
                yield path


def _is_refused(path: Path, rules: Rules) -> bool:
    """The sandbox is to blame only where the user could have done it."""
    access = access_at(rules, path)
    existing = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110
    if access is Access.WRITE:  # Landlock makes no new entry beside a place that it protects.
        stricter = (place for place, other in rules.items() if other < access)
        return existing != path and any(existing in place.parents for place in stricter)
    return os.access(existing, os.R_OK if access is Access.HIDDEN else os.W_OK)
