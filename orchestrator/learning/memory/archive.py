"""The plain files from which the index can always be made again."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.core.settings import store_home
from orchestrator.learning.memory.cues import domain_of_work
from orchestrator.learning.memory.entries import (
    DistilledSource,
    MemorySource,
    Sighting,
    made_safe,
    require_day,
)
from orchestrator.system.errors import CompoundError
from orchestrator.system.files import write_text
from orchestrator.system.identity import Identity, identify
from orchestrator.system.records import FromNewerRelease, is_newer
from orchestrator.system.text import digest

ARCHIVE_VERSION = 1


class _Mark(Struct, frozen=True, tag_field="kind"):
    """Something that the memory was told, and that no source holds. A key is filed only once."""

    project: str
    key: str


class ForgetMark(_Mark, frozen=True, tag="forget"):
    """The key is the id of the entry."""

    texts: tuple[str, ...]


class CreditMark(_Mark, frozen=True, tag="credit"):
    """These entries were in the prompts behind a pull request that was merged."""

    ids: tuple[str, ...]


class ObjectionMark(_Mark, frozen=True, tag="review"):
    url: str
    entry: Sighting

    def __post_init__(self) -> None:
        require_day(self.entry.day)


class FolderMark(_Mark, frozen=True, tag="folder"):
    """The key is a path that was synced, and that later syncs read again."""


Mark = ForgetMark | CreditMark | ObjectionMark | FolderMark


def memory_folder() -> Path:
    return Path(store_home(), "memory")


@dataclass(frozen=True)
class MemoryArchive:
    """A file names the checkout that stored it, by its label. Callers see only projects."""

    folder: Path
    identity: Identity
    labels_read: set[str] = field(default_factory=set)

    def save(self, distilled: DistilledSource) -> None:
        label = self._labels(distilled.source.project)[0]
        labelled = replace(distilled, source=replace(distilled.source, project=label))
        self._write(self._source_path(label, distilled.source), labelled)

    def load(self, source: MemorySource) -> DistilledSource | None:
        paths = (self._source_path(label, source) for label in self._labels(source.project))
        return next(filter(None, map(self._read_source, paths)), None)

    def remove(self, source: MemorySource) -> None:
        for label in self._labels(source.project):
            self._source_path(label, source).unlink(missing_ok=True)

    def all_distilled(self, notify: Callable[[str], None]) -> Iterator[DistilledSource]:
        """Oldest first, so that the later copy wins where two clones stored one source."""
        paths = self.folder.glob("distilled/*.json")
        for path in sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path)):
            if distilled := self._read_source(path):
                yield distilled
            else:
                notify(f"{path} is damaged. `compound memory sync` distils its source again.")
                path.unlink(missing_ok=True)

    def mark(self, mark: Mark) -> bool:
        """Returns whether it is new."""
        labels = self._labels(mark.project)
        paths = [self._mark_path(label, mark) for label in labels]
        filed = [_read(path, Mark) for path in paths]
        if not filed[0]:
            self._write(paths[0], replace(mark, project=labels[0]))
        return not any(filed)

    def unmark(self, mark: Mark) -> None:
        for label in self._labels(mark.project):
            self._mark_path(label, mark).unlink(missing_ok=True)

    def mark_names(self) -> set[str]:
        return {path.name for path in self.folder.glob("marks/*.json")}

    def read_mark(self, name: str) -> Mark | None:
        """None if it is damaged."""
        mark: Mark | None = _read(self.folder / "marks" / name, Mark)
        return replace(mark, project=self._project_of(mark.project)) if mark else None

    def marks(self) -> list[Mark]:
        return list(filter(None, map(self.read_mark, sorted(self.mark_names()))))

    def _read_source(self, path: Path) -> DistilledSource | None:
        distilled: DistilledSource | None = _read(path, DistilledSource)
        if distilled is None:
            return None
        project = self._project_of(distilled.source.project)
        return replace(distilled, source=replace(distilled.source, project=project))

    def _project_of(self, label: str) -> str:
        self.labels_read.add(label)
        return self.identity.project_of(label)

    def _labels(self, project: str) -> list[str]:
        return self.identity.labels if project == self.identity.project else [project]

    def _mark_path(self, label: str, mark: Mark) -> Path:
        kind = mark.__struct_config__.tag
        return self.folder / "marks" / f"{kind}-{digest(label + mark.key)}.json"

    def _source_path(self, label: str, source: MemorySource) -> Path:
        return self.folder / "distilled" / f"{digest(label + source.name)}.json"

    def _write(self, path: Path, stored: DistilledSource | Mark) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        document = {"version": ARCHIVE_VERSION, **msgspec.to_builtins(stored)}
        write_text(path, json.dumps(document) + "\n")


def _read(path: Path, kind: Any) -> Any:
    """None if the file is missing or damaged."""
    try:
        # Unlike msgspec's parser, this one takes the surrogates of a path that is not UTF-8.
        document = json.loads(path.read_bytes())
        if isinstance(document, dict) and is_newer(document.get("version"), ARCHIVE_VERSION):
            raise FromNewerRelease(path)
        return msgspec.convert(document, kind)
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return None


def store_objection(root: Path, key: str, text: str, url: str, at: float, about: str = "") -> bool:
    """Files a reviewer's rejection or requested change. `about` is the pull request's title."""
    day = time.strftime("%Y-%m-%d", time.localtime(at))
    domain = domain_of_work(text)
    lesson = made_safe(Sighting("lesson", text, domain, "negative", 4, day, url, about))
    return bool(lesson.text) and _file(root, lambda ours: ObjectionMark(ours, key, url, lesson))


def credit_lessons(root: Path, key: str, ids: Iterable[str]) -> bool:
    """Files that these entries were in the prompts behind a pull request that was merged."""
    listed = tuple(sorted(set(ids)))
    return bool(listed) and _file(root, lambda ours: CreditMark(ours, key, listed))


def _file(root: Path, mark_for: Callable[[str], Mark]) -> bool:
    """False if the key was filed before, or nothing can be written.

    It leaves the index alone, so that no lock can stop it.
    """
    try:
        here = identify(root)
        return MemoryArchive(memory_folder(), here).mark(mark_for(here.project))
    except (OSError, CompoundError):
        return False
