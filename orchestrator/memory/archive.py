"""The plain files from which the index can always be made again."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.errors import BadEnvironment
from orchestrator.files import write_text
from orchestrator.memory.entries import Entry, Piece, Record, Source, is_sound
from orchestrator.memory.pacing import now_and_then
from orchestrator.session.places import store_home
from orchestrator.text import digest

ARCHIVE_VERSION = 1
Mark = dict[str, Any]
"""What was said of the memory, and is in no source: `forget`, `credit`, `review` or `folder`."""


def memory_folder() -> Path:
    return Path(store_home(), "memory")


@dataclass(frozen=True)
class Archive:
    folder: Path

    def save(self, record: Record) -> None:
        pieces = [
            vars(piece) | {"entries": list(map(vars, piece.entries))} for piece in record.pieces
        ]
        document = vars(record) | {"source": vars(record.source), "pieces": pieces}
        self._write(self._path(record.source), document)

    def load(self, source: Source) -> Record | None:
        return _record(self._path(source))

    def remove(self, source: Source) -> None:
        self._path(source).unlink(missing_ok=True)

    def records(self, notify: Callable[[str], None]) -> Iterator[Record]:
        paths, progress = sorted(self.folder.glob("distilled/*.json")), now_and_then(notify)
        for number, path in enumerate(paths, 1):
            progress(f"Indexing source {number} of {len(paths)}")
            if record := _record(path):
                yield record
            else:
                notify(f"{path} is damaged. `compound memory sync` distils its source again.")
                path.unlink(missing_ok=True)

    def mark(self, kind: str, project: str, key: str, **details: object) -> bool:
        """Returns whether it is new."""
        path = self._mark_path(kind, project, key)
        if _document(path):
            return False
        self._write(path, {"kind": kind, "project": project, "key": key, **details})
        return True

    def unmark(self, kind: str, project: str, key: str) -> None:
        self._mark_path(kind, project, key).unlink(missing_ok=True)

    def mark_names(self, kind: str = "") -> set[str]:
        return {path.name for path in self.folder.glob(f"marks/{kind}*.json")}

    def read_mark(self, name: str) -> Mark | None:
        return _document(self.folder / "marks" / name)

    def _mark_path(self, kind: str, project: str, key: str) -> Path:
        return self.folder / "marks" / f"{kind}-{digest(project + key)}.json"

    def _path(self, source: Source) -> Path:
        return self.folder / "distilled" / f"{digest(source.project + source.name)}.json"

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
