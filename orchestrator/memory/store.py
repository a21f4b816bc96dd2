"""One project's view of the memory: the archive of plain files, and the index made from it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from orchestrator.memory.archive import Archive, Mark
from orchestrator.memory.database import INDEX_NAME, connect, writing
from orchestrator.memory.entries import RULES, SHARED, Entry, Piece, Source, is_sound
from orchestrator.memory.merging import Merger

_RESTORED = "the archive"
_SIGHTINGS = "FROM sightings JOIN pieces ON piece = pieces.id JOIN sources ON source = sources.id"


@dataclass(frozen=True)
class Known:
    """An entry with its sightings added up. Day and source are the latest one's."""

    id: str
    project: str
    category: str
    text: str
    domain: str
    outcome: str
    importance: int
    day: str
    first_day: str
    count: int
    merges: int
    error: str
    detail: str
    source: str
    kind: str
    by: str


KNOWN_COLUMNS = ", ".join(f"entries.{field.name}" for field in fields(Known))


def known_from(columns: Iterable[Any]) -> Known:
    entry = Known(*columns)
    require_sound(vars(entry))
    return entry


def require_sound(row: Mapping[str, object]) -> None:
    """SQLite has no checksums, and so returns a garbled row as if nothing were wrong."""
    if not is_sound(row):
        raise sqlite3.DatabaseError("an entry is garbled")


class Memory:
    def __init__(self, folder: Path, project: str, patience: float = 10) -> None:
        self.project = project
        self.archive = Archive(folder)
        self.db = connect(folder / INDEX_NAME, patience)
        self.sees_all_projects = False

    def close(self) -> None:
        self.db.close()

    @property
    def visible(self) -> str:
        """The condition on `entries` for what this project sees."""
        ours = "1" if self.sees_all_projects else "entries.project IN (:project, '')"
        return f"{ours} AND NOT forgotten"

    @contextmanager
    def merging(self) -> Iterator[Merger]:
        with writing(self.db):
            merger = Merger(self.db)
            yield merger
            merger.settle()

    def catch_up(self, notify: Callable[[str], None] = lambda line: None) -> None:
        """Fills a new index from the archive, and takes in new marks."""
        applied = {row["name"] for row in self.db.execute("SELECT name FROM applied")}
        marks = sorted(self.archive.mark_names() - applied)
        if not marks and _RESTORED in applied:
            return
        with self.merging() as merger:
            for name in marks:
                if mark := self.archive.read_mark(name):
                    _apply(mark, merger)
                else:
                    notify(f"{self.archive.folder}/marks/{name} is damaged, and is passed over.")
            if _RESTORED not in applied:
                for record in self.archive.records(notify):
                    merger.put(record)
            names = [(name,) for name in (*marks, _RESTORED)]
            self.db.executemany("INSERT OR IGNORE INTO applied VALUES (?)", names)

    def rows(self, query: str, **values: object) -> list[sqlite3.Row]:
        return self.db.execute(query, {"project": self.project, **values}).fetchall()

    def known(self, condition: str = "1", **values: object) -> list[Known]:
        query = f"SELECT {KNOWN_COLUMNS} FROM entries WHERE {self.visible} AND {condition}"
        return list(map(known_from, self.rows(query, **values)))

    def by_id(self, wording: str) -> Known | None:
        """An entry answers to the id of each of its wordings."""
        found = self.known("number = (SELECT entry FROM wordings WHERE id = :id)", id=wording)
        return found[0] if found else None

    def by_ids(self, wordings: Iterable[str]) -> list[Known]:
        return list(dict.fromkeys(filter(None, map(self.by_id, wordings))))

    def is_empty(self) -> bool:
        return not self.rows(f"SELECT 1 FROM entries WHERE {self.visible} LIMIT 1")

    def domains(self) -> list[str]:
        query = f"SELECT DISTINCT domain FROM entries WHERE {self.visible} ORDER BY domain"
        return [row[0] for row in self.rows(query)]

    def has_read_its_project(self) -> bool:
        own = "project = :project AND kind IN ('progress', 'journal')"
        return bool(self.rows(f"SELECT 1 FROM sources WHERE {own} LIMIT 1"))

    def holds_other_projects(self) -> bool:
        ranges = ("project > '' AND project < :project", "project > :project")
        return any(self.rows(f"SELECT 1 FROM sources WHERE {others} LIMIT 1") for others in ranges)

    def forget(self, entry: Known) -> None:
        wordings = self.rows(
            "SELECT DISTINCT text FROM sightings JOIN wordings USING (entry) WHERE id = :id",
            id=entry.id,
        )
        self.archive.mark("forget", entry.project, entry.id, texts=[row[0] for row in wordings])
        self.catch_up()

    def stamps(self) -> dict[str, str]:
        """By the name of each source."""
        query = "SELECT name, stamp FROM sources WHERE project = :project"
        return {row[0]: row[1] for row in self.rows(query)}

    def sources(self) -> list[Source]:
        query = "SELECT project, name, kind FROM sources WHERE project IN (:project, '')"
        return [Source(*row) for row in self.rows(query)]

    def drop(self, sources: Sequence[Source]) -> None:
        """The archive's copies go first, so that no rebuild brings them back."""
        for source in sources:
            self.archive.remove(source)
        with self.merging() as merger:
            for source in sources:
                merger.drop(source)

    def holder_of(self, digest: str) -> Source | None:
        """A source that has this piece as a model distilled it."""
        rows = self.rows(
            "SELECT project, name, kind FROM pieces CROSS JOIN sources ON sources.id = source "
            "WHERE pieces.digest = :digest AND project IN (:project, :shared) AND by != :rules "
            "LIMIT 1",
            digest=digest,
            shared=SHARED,
            rules=RULES,
        )
        return Source(*rows[0]) if rows else None

    def sighted_in(self, source: Source, and_only_in: str | None = None) -> list[Known]:
        """With `and_only_in`, those that no source has but these two."""
        ours = f"number IN (SELECT entry {_SIGHTINGS} WHERE project = :project AND name = :name)"
        others = f"SELECT 1 {_SIGHTINGS} WHERE entry = number AND name NOT IN (:name, :also)"
        condition = ours if and_only_in is None else f"{ours} AND NOT EXISTS ({others})"
        return self.known(condition, name=source.name, also=and_only_in)

    def first_id(self, entry: Known) -> str:
        """Unlike its `id`, this stays when a fuller wording joins the entry."""
        query = (
            "SELECT wording FROM sightings JOIN wordings USING (entry) WHERE id = :id "
            "ORDER BY day, occasion LIMIT 1"
        )
        return str(self.rows(query, id=entry.id)[0][0])


def _apply(mark: Mark, merger: Merger) -> None:
    match mark:
        case {"kind": "forget", "project": project, "texts": texts}:
            for text in texts:
                merger.forget(project, text)
        case {"kind": "credit", "key": key, "ids": ids}:
            for wording in ids:
                merger.credit(key, wording)
        case {"kind": "review", "project": project, "key": key, "url": url, "entry": entry}:
            piece = Piece(key, key, RULES, (Entry(**entry),))
            merger.put_piece(Source(project, url, "review"), piece)
