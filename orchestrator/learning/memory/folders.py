"""Finds the notes, logs and experiences in a folder that a user names."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from orchestrator.learning.memory.documents import Document, on_disk
from orchestrator.system.errors import BadInput

_EXPERIENCE = re.compile(r"(?:/experiences/[^/]+|/[0-9a-f]{12})\.json$")
_NOT_NOTES = ("node_modules", "__pycache__", "venv")
# A memory's folder, ours or CompoundMind's, whose briefs only repeat its entries.
_BESIDE_BRIEFS = {"distilled", "experiences"}


def documents_in(path: Path, root: Path | None, skip: Callable[[str], None]) -> list[Document]:
    """A file, or all below a folder. Inside the repository's `root`, names are relative to it."""
    if path.is_dir():
        kinds = [(file, kind) for file in sorted(_walk(str(path), skip)) if (kind := _kind(file))]
    elif path.is_file():
        otherwise = "experience" if path.suffix.lower() == ".json" else "notes"
        kind = _kind(str(path)) or ("progress" if _reads_as_a_log(str(path)) else otherwise)
        kinds = [(str(path), kind)]
    else:
        raise BadInput(f"There is no file or folder {path}.", "Check the path.")
    prefix = f"{root}/" if root else ""
    return [on_disk(file, _storable(file.removeprefix(prefix)), kind) for file, kind in kinds]


def _storable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _walk(folder: str, skip: Callable[[str], None]) -> Iterator[str]:
    # Paths stay strings here: pathlib would take most of the time of a sync that finds no change.
    try:
        with os.scandir(folder) as listing:
            items = {item.name: item for item in listing}
    except OSError as error:
        skip(f"Cannot read {folder}: {error.strerror}. Check its permissions.")
        return
    if not _BESIDE_BRIEFS.isdisjoint(items):
        items.pop("briefs", None)
    for name, item in items.items():
        if name.startswith(".") or name in _NOT_NOTES:
            continue
        if item.is_dir(follow_symlinks=False):
            yield from _walk(item.path, skip)
        elif os.path.isfile(item.path) if item.is_symlink() else item.is_file():  # noqa: PTH113
            yield item.path


def _kind(path: str) -> str:
    lowered = path.lower()
    if lowered.endswith((".md", ".markdown")):
        return "notes"
    if lowered.endswith("/progress.txt") or (lowered.endswith(".txt") and _reads_as_a_log(path)):
        return "progress"
    return "experience" if _EXPERIENCE.search(lowered) else ""


def _reads_as_a_log(path: str) -> bool:
    try:
        with Path(path).open("rb") as file:
            start = file.read(4000).lower()
    except OSError:
        return False
    return b"progress log" in start or b"learnings for future iterations" in start
