"""Keeps copies of installs from one run to the next, within bounds of age and size.

An entry arrives and leaves by a rename, from and to a run's own folder, so a kill leaves no part
of one here and runs need no lock.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from orchestrator.gate.trees.copies import Contents
from orchestrator.system.files import remove
from orchestrator.system.text import digest

MOST_DAYS = 7
MOST_FOR_A_PROJECT = 2
MOST_BYTES_IN_ALL = 5_000_000_000
_VERSION = 1
_RECORD = "record.json"


@dataclass(frozen=True)
class Made:
    """What installs left in a tree, as setup sorted it."""

    installed: list[str]
    built: list[str]
    builds: list[str]
    """The commands that built from the source."""


@dataclass(frozen=True)
class Copy:
    folder: Path
    contents: Contents
    made: Made
    source: str
    reads: dict[str, str]
    """The git object at each path that the installs read, besides the manifests."""
    taken_at: float

    @property
    def files(self) -> Path:
        return self.folder / "files"


class InstallCache:
    def __init__(self, folder: Path, project_key: str, scratch: Path) -> None:
        self._folder = folder
        self._project_key = project_key
        self._scratch = scratch

    def find(self, key: str) -> Copy | None:
        if copy := _load(self._place(key)):
            with suppress(OSError):
                os.utime(copy.folder)
        self._prune()
        return copy

    def add(self, key: str, copy: Copy) -> Copy:
        """Moves the copy here. If that fails, it still serves this run from where it is."""
        fields = json.dumps({k: v for k, v in asdict(copy).items() if k != "folder"})
        place = self._place(key)
        try:
            record = {"version": _VERSION, "checksum": digest(fields), "copy": json.loads(fields)}
            (copy.folder / _RECORD).write_text(json.dumps(record))
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._evict(place)
            copy.folder.rename(place)
        except OSError:
            return copy
        self._prune()
        return replace(copy, folder=place)

    def _place(self, key: str) -> Path:
        return self._folder / f"{self._project_key}-{key}"

    def _prune(self) -> None:
        """Of all projects, so that one that is run no more leaves nothing for good."""
        size = 0
        projects: list[str] = []
        with suppress(OSError):  # Another run is at it too.
            for place in sorted(self._folder.iterdir(), key=lambda p: -p.lstat().st_mtime):
                copy, project = _load(place), place.name.partition("-")[0]
                if (
                    copy is None
                    or projects.count(project) >= MOST_FOR_A_PROJECT
                    or size + copy.contents.size > MOST_BYTES_IN_ALL
                ):
                    self._evict(place)
                else:
                    size += copy.contents.size
                    projects.append(project)

    def _evict(self, place: Path) -> None:
        gone = self._scratch / f"evicted-{os.urandom(4).hex()}"
        with suppress(FileNotFoundError):
            place.rename(gone)
        remove(gone)


def _load(place: Path) -> Copy | None:
    """None for one that is damaged or of another version, and for an old one, since what no lock
    file pins moves on."""
    try:
        record = json.loads((place / _RECORD).read_bytes())
        fields = record["copy"]
        if (record["version"], record["checksum"]) != (_VERSION, digest(json.dumps(fields))):
            return None
        parts = {"contents": Contents(**fields["contents"]), "made": Made(**fields["made"])}
        copy = Copy(place, **fields | parts)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return copy if abs(time.time() - copy.taken_at) < MOST_DAYS * 86400 else None
