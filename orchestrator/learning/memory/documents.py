"""What can be distilled: files, and a project's journals."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.state.journal import Journals
from orchestrator.system.dates import day_in
from orchestrator.system.files import read_text
from orchestrator.system.project import Project

MAX_DOCUMENT_BYTES = 50_000_000
LENT = "this run's "
"""Before the name of a log that only the run which works on it may learn from."""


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
    def path(self) -> str:
        return self.name.removeprefix(LENT)

    @property
    def is_a_runs_log(self) -> bool:
        return self.kind == "progress" and self.path.split("/")[-3:-2] == ["runs"]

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
    return list(map(journal_document, sorted(Journals(project.state_dir).folders())))
