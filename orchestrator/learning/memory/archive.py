"""The plain files from which the index can always be made again."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from orchestrator.core.settings import store_home
from orchestrator.learning.memory.entries import Entry, Piece, Record, Source, is_sound
from orchestrator.learning.memory.pacing import now_and_then
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import write_text
from orchestrator.system.identity import Identity
from orchestrator.system.records import faults_of
from orchestrator.system.text import digest

ARCHIVE_VERSION = 1
Mark = dict[str, Any]
"""What was said of the memory, and is in no source: `forget`, `credit`, `review` or `folder`."""


def memory_folder() -> Path:
    return Path(store_home(), "memory")


@dataclass(frozen=True)
class Archive:
    """On the disk a thing has the label of the checkout that stored it, and here its project."""

    folder: Path
    identity: Identity
    labels_read: set[str] = field(default_factory=set)

    def save(self, record: Record) -> None:
        pieces = [
            vars(piece) | {"entries": list(map(vars, piece.entries))} for piece in record.pieces
        ]
        label = self._labels(record.source.project)[0]
        source = vars(record.source) | {"project": label}
        document = vars(record) | {"source": source, "pieces": pieces}
        self._write(self._path(label, record.source), document)

    def load(self, source: Source) -> Record | None:
        paths = (self._path(label, source) for label in self._labels(source.project))
        return next(filter(None, map(self._record, paths)), None)

    def remove(self, source: Source) -> None:
        for label in self._labels(source.project):
            self._path(label, source).unlink(missing_ok=True)

    def records(self, notify: Callable[[str], None]) -> Iterator[Record]:
        """Oldest first, since two clones may each have stored one source."""
        paths, progress = sorted(self.folder.glob("distilled/*.json")), now_and_then(notify)
        paths.sort(key=lambda path: path.stat().st_mtime_ns)
        for number, path in enumerate(paths, 1):
            progress(f"Indexing source {number} of {len(paths)}")
            if record := self._record(path):
                yield record
            else:
                notify(f"{path} is damaged. `compound memory sync` distils its source again.")
                path.unlink(missing_ok=True)

    def mark(self, kind: str, project: str, key: str, **details: object) -> bool:
        """Returns whether it is new."""
        labels = self._labels(project)
        is_new = not any(_document(self._mark_path(kind, label, key)) for label in labels)
        if not _document(path := self._mark_path(kind, labels[0], key)):
            self._write(path, {"kind": kind, "project": labels[0], "key": key, **details})
        return is_new

    def unmark(self, kind: str, project: str, key: str) -> None:
        for label in self._labels(project):
            self._mark_path(kind, label, key).unlink(missing_ok=True)

    def mark_names(self, kind: str = "") -> set[str]:
        return {path.name for path in self.folder.glob(f"marks/{kind}*.json")}

    def read_mark(self, name: str) -> Mark | None:
        mark = _document(self.folder / "marks" / name)
        if mark is None or faults_of(mark, "mark") or not _has_a_sound_entry(mark):
            return None
        return mark | {"project": self._project_of(mark["project"])}

    def _record(self, path: Path) -> Record | None:
        if (record := _record(path)) is None:
            return None
        source = replace(record.source, project=self._project_of(record.source.project))
        return replace(record, source=source)

    def _project_of(self, label: str) -> str:
        self.labels_read.add(label)
        return self.identity.project_of(label)

    def _labels(self, project: str) -> list[str]:
        return self.identity.labels if project == self.identity.project else [project]

    def _mark_path(self, kind: str, label: str, key: str) -> Path:
        return self.folder / "marks" / f"{kind}-{digest(label + key)}.json"

    def _path(self, label: str, source: Source) -> Path:
        return self.folder / "distilled" / f"{digest(label + source.name)}.json"

    def _write(self, path: Path, document: dict[str, Any]) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_text(path, json.dumps({"version": ARCHIVE_VERSION, **document}) + "\n")


def _document(path: Path) -> dict[str, Any] | None:
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        newer = document["version"] > ARCHIVE_VERSION
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    if newer:
        raise BadEnvironment(f"{path} is from a newer compound.", "Upgrade compound.")
    return document


def _has_a_sound_entry(mark: Mark) -> bool:
    try:
        return "entry" not in mark or is_sound(vars(Entry(**mark["entry"])))
    except TypeError:
        return False


def _record(path: Path) -> Record | None:
    document = _document(path) or {}
    try:
        pieces = tuple(
            Piece(**piece | {"entries": tuple(Entry(**entry) for entry in piece["entries"])})
            for piece in document["pieces"]
        )
        record = Record(Source(**document["source"]), document["stamp"], document["digest"], pieces)
    except (KeyError, TypeError):
        return None
    entries = (entry for piece in pieces for entry in piece.entries)
    return record if all(is_sound(vars(entry)) for entry in entries) else None
