"""Finds what can be distilled: logs in a checkout or a commit, journals, notes and experiences."""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from orchestrator.dates import day_in
from orchestrator.errors import BadInput
from orchestrator.files import read_text
from orchestrator.project import Project

MAX_DOCUMENT_BYTES = 50_000_000
_LOG_PLACES = ("progress.txt", "runs/*/progress.txt", "archive/*/progress.txt")
_LOG_PLACE = re.compile(r"(?:(?:runs|archive)/[^/]+/)?progress\.txt")
_EXPERIENCE = re.compile(r"(?:/experiences/[^/]+|/[0-9a-f]{12})\.json$")
_NOT_NOTES = ("node_modules", "__pycache__", "venv")


@dataclass(slots=True)
class Document:
    name: str
    kind: str
    stamp: str
    changed_at: float
    place: str | Callable[[], str]
    """Its path, or what gives its text."""

    def read(self) -> str:
        if isinstance(self.place, str):
            return read_text(Path(self.place), MAX_DOCUMENT_BYTES)
        return self.place()

    @property
    def is_a_runs_log(self) -> bool:
        return self.kind == "progress" and self.name.split("/")[-3:-2] == ["runs"]

    @property
    def day(self) -> str:
        """By its name or its folders', or else by its last change."""
        *folders, name = self.name.split("/")
        changed = time.strftime("%Y-%m-%d", time.localtime(self.changed_at))
        return day_in(name) or day_in("/".join([*folders[-2:], name])) or changed


def on_disk(path: str, name: str, kind: str) -> Document:
    stat = os.stat(path)  # noqa: PTH116
    # Copying can keep a file's size and its time of change, but not its ctime.
    return Document(name, kind, f"{stat.st_size} {stat.st_ctime_ns}", stat.st_mtime, path)


def journal_document(folder: Path) -> Document:
    return on_disk(str(folder / "journal.jsonl"), f"run {folder.name}", "journal")


def journals_of(project: Project) -> list[Document]:
    paths = sorted(project.state_dir.glob("runs/*/journal.jsonl"))
    return [journal_document(path.parent) for path in paths]


def logs_in_checkout(project: Project) -> list[Document]:
    paths = (path for place in _LOG_PLACES for path in sorted(project.output_dir.glob(place)))
    return [on_disk(str(p), project.display(p), "progress") for p in paths if p.is_file()]


def logs_at(project: Project, commit: str) -> list[Document]:
    """Those of the commit, and those that only the checkout has."""
    found = {document.name: document for document in logs_in_checkout(project)}
    if (folder := project.relative(project.output_dir)) is not None:
        for line in project.git.fields("ls-tree", "-rz", commit, "--", folder):
            details, _, name = line.partition("\t")
            if _LOG_PLACE.fullmatch(name.removeprefix(f"{folder}/")):
                read = partial(_committed, project, commit, name)
                found[name] = Document(name, "progress", details, time.time(), read)
    return list(found.values())


def _committed(project: Project, commit: str, name: str) -> str:
    return project.git.read(commit, name) or ""


def documents_in(path: Path, root: Path | None) -> list[Document]:
    """A file, or all below a folder. Inside the repository's `root`, names are relative to it."""
    if path.is_dir():
        files = sorted(_walk(str(path)))
        kinds = [(file, kind) for file in files if (kind := _kind(file))]
    elif path.is_file():
        kinds = [(str(path), _kind(str(path)) or _kind_by_ending(path))]
    else:
        raise BadInput(f"There is no file or folder {path}.", "Check the path.")
    prefix = f"{root}/" if root else ""
    return [on_disk(file, _storable(file.removeprefix(prefix)), kind) for file, kind in kinds]


def _storable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _walk(folder: str) -> Iterator[str]:
    # Paths stay strings here: pathlib would take most of the time of a sync that finds no change.
    with os.scandir(folder) as listing:
        for item in listing:
            if item.name.startswith(".") or item.name in _NOT_NOTES:
                continue
            if item.is_dir(follow_symlinks=False):
                yield from _walk(item.path)
            elif item.is_file():
                yield item.path


def _kind(path: str) -> str:
    lowered = path.lower()
    if lowered.endswith((".md", ".markdown")):
        return "notes"
    if lowered.endswith("/progress.txt"):
        return "progress"
    return "experience" if _EXPERIENCE.search(lowered) else ""


def _kind_by_ending(path: Path) -> str:
    if path.suffix.lower() == ".json":
        return "experience"
    with path.open("rb") as file:
        start = file.read(4000).lower()
    is_log = b"progress log" in start or b"learnings for future iterations" in start
    return "progress" if is_log else "notes"
