"""Tells which path the sandbox refused, from the words of the command that failed on it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from orchestrator.adapters.sandbox.rules import Access, Rules, access_at
from orchestrator.system.files import expand_home

_REFUSED = re.compile(
    r"permission denied|operation not permitted|EACCES|EPERM|AccessDenied|is denied"
    r"|read-?only (?:file|data)",
    re.IGNORECASE,
)
# A path ends where its quotes do, or at the colon or bracket before the cause.
_PATH = re.compile(r"""(?<![\w./~:-])~?/(?:(?! [/(~])[^'"`\u2018\u2019:\\\n])+""")
_LONGEST_LINE = 2000
_MOST_LINES = 50


def refused_paths(output: str, rules: Rules) -> Iterator[Path]:
    """Each once. A line may start with the program's own path, so its last one is taken."""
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
    """Only where the user could have done it."""
    access = access_at(rules, path)
    existing = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110
    if access is Access.WRITE:  # Landlock makes no new entry beside a place that it protects.
        stricter = (place for place, other in rules.items() if other < access)
        return existing != path and any(existing in place.parents for place in stricter)
    return os.access(existing, os.R_OK if access is Access.HIDDEN else os.W_OK)
