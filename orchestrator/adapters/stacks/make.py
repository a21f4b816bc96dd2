"""Projects whose Makefile says how they are checked."""

import re
from pathlib import Path

from orchestrator.adapters.stacks.manifests import text_of


def _makefile(folder: Path) -> str:
    return next(filter(None, (text_of(folder / n) for n in ("GNUmakefile", "Makefile"))), "")


def checks(folder: Path) -> list[str]:
    """Only a Makefile that runs the tests speaks for the project."""
    targets = set(re.findall(r"(?m)^([\w-]+)\s*:(?!=)", _makefile(folder)))
    tests = [name for name in ("test", "check") if name in targets][:1]
    others = [name for name in ("lint", "typecheck") if name in targets]
    return [f"make {name}" for name in (*others, *tests)] if tests else []


def words(folder: Path) -> set[str]:
    return set(re.findall(r"[\w-]+", _makefile(folder)))
