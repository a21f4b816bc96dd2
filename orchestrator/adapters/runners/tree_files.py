"""Finds files in the tree in which a line runs."""

import os
from collections.abc import Iterator
from pathlib import Path

from orchestrator.adapters.runners.records import content_of

# Installed packages, caches, and the places to which a build copies the tests' own XML files.
_SKIPPED = frozenset((
    ".git", "node_modules", ".venv", "site-packages", "vendor", ".tox", ".nox", "__pycache__",
    ".mypy_cache", ".gradle", ".next", ".fingerprint", "incremental", "test-classes", "resources",
))  # fmt: skip


def files_in(root: Path, *endings: str) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [] if "pyvenv.cfg" in names else sorted(set(folders) - _SKIPPED)
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(endings))


def text_in(path: Path) -> str:
    return content_of(path).decode(errors="replace")
