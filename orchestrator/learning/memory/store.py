"""One project's view of the memory: the archive of plain files, and the index made from it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from orchestrator.learning.memory.archive import Archive, Mark
from orchestrator.learning.memory.database import INDEX_NAME, connect, empty_index, writing
from orchestrator.learning.memory.entries import RULES, SHARED, Entry, Piece, Source, is_sound
from orchestrator.learning.memory.likeness import fingerprint
from orchestrator.learning.memory.merging import Merger
from orchestrator.system.identity import Identity

_RESTORED = "the archive"
_HIDDEN = (
    "SELECT entry FROM hidden CROSS JOIN wordings USING (fingerprint) "
    "WHERE wordings.project IN (:project, '')"
)
_SIGHTINGS = "FROM sightings JOIN pieces ON piece = pieces.id JOIN sources ON source = sources.id"
_SIGHTINGS_OF_ENTRY = (
    "FROM sightings JOIN wordings USING (entry) WHERE id = :id AND project = :project"
)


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
    def __init__(self, folder: Path, identity: Identity, patience: float = 10) -> None:
        self.identity, self.project = identity, identity.project
        self.archive = Archive(folder, identity)
        self.db = connect(folder / INDEX_NAME, patience)
        self.sees_all_projects = False
        self.db.execute("CREATE TEMP TABLE hidden (fingerprint PRIMARY KEY)")

    def close(self) -> None:
        self.db.close()

    @property
    def visible(self) -> str:
        """The condition on `entries` for what this project sees."""
        ours = "1" if self.sees_all_projects else "entries.project IN (:project, '')"
        return f"{ours} AND NOT forgotten AND number NOT IN ({_HIDDEN})"

    def hide(self, fingerprints: Iterable[str]) -> None:
        """For as long as it is open: the entries that have one of these wordings."""
        self.db.executemany("INSERT OR IGNORE INTO hidden VALUES (?)", zip(fingerprints))

    def hidden(self) -> set[int]:
        return {row[0] for row in self.rows(_HIDDEN)}

    @contextmanager
    def merging(self) -> Iterator[Merger]:
        with writing(self.db):
            merger = Merger(self.db)
            yield merger
            merger.settle()
            labels = {self.identity.label, *self.archive.labels_read}
            pairs = [(label, self.identity.project_of(label)) for label in labels]
            self.db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?)", pairs)

    def catch_up(self, notify: Callable[[str], None] = lambda line: None) -> None:
        """Takes in new marks. It fills a new index from the archive, and likewise one in which a
        checkout's things stand under a project that it has left."""
        if self._is_current() and not self._new_marks():
            return
        with self.merging() as merger:
            if is_anew := not self._is_current():
                empty_index(self.db)
            marks = self._new_marks()
            for name in marks:
                if mark := self.archive.read_mark(name):
                    _apply(mark, merger)
                else:
                    notify(f"{self.archive.folder}/marks/{name} is damaged, and is passed over.")
            if is_anew:
                for record in self.archive.records(notify):
                    merger.put(record)
            names = [(name,) for name in (*marks, _RESTORED)]
            self.db.executemany("INSERT OR IGNORE INTO applied VALUES (?)", names)

    def _is_current(self) -> bool:
        labels = self.rows("SELECT label, project FROM labels")
        has_moved = any(self.identity.project_of(label) != project for label, project in labels)
        return self.has_applied(_RESTORED) and not has_moved

    def _new_marks(self) -> list[str]:
        applied = {row["name"] for row in self.rows("SELECT name FROM applied")}
        return sorted(self.archive.mark_names() - applied)

    def has_applied(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM applied WHERE name = :name", name=name))

    def note_applied(self, name: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO applied VALUES (?)", (name,))

    def rows(self, query: str, **values: object) -> list[sqlite3.Row]:
        return self.db.execute(query, {"project": self.project, **values}).fetchall()

    def known(self, condition: str = "1", **values: object) -> list[Known]:
        query = f"SELECT {KNOWN_COLUMNS} FROM entries WHERE {self.visible} AND {condition}"
        return list(map(known_from, self.rows(query, **values)))

    def by_id(self, wording: str) -> Known | None:
        """An entry answers to the id of each of its wordings."""
        entry = "SELECT entry FROM wordings WHERE id = :id AND project IN (:project, '')"
        found = self.known(f"number = ({entry})", id=wording)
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

    def forget(self, entry: Known) -> set[str]:
        """Returns the fingerprints of its wordings."""
        query = f"SELECT DISTINCT text {_SIGHTINGS_OF_ENTRY}"
        texts = [row[0] for row in self.rows(query, id=entry.id, project=entry.project)]
        self.archive.mark("forget", entry.project, entry.id, texts=texts)
        self.catch_up()
        return set(map(fingerprint, texts))

    def stamps(self) -> dict[str, str]:
        """By the name of each source."""
        query = "SELECT name, stamp FROM sources WHERE project = :project"
        return {row[0]: row[1] for row in self.rows(query)}

    def sources(self) -> list[Source]:
        return [source for owner in {self.project, SHARED} for source in self.sources_of(owner)]

    def sources_of(self, project: str) -> list[Source]:
        query = "SELECT project, name, kind FROM sources WHERE project = :project"
        return [Source(*row) for row in self.rows(query, project=project)]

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
        query = f"SELECT wording {_SIGHTINGS_OF_ENTRY} ORDER BY day, occasion LIMIT 1"
        return str(self.rows(query, id=entry.id, project=entry.project)[0][0])


def _apply(mark: Mark, merger: Merger) -> None:
    match mark:
        case {"kind": "forget", "project": project, "texts": texts}:
            for text in texts:
                merger.forget(project, text)
        case {"kind": "credit", "project": project, "key": key, "ids": ids}:
            for wording in ids:
                merger.credit(project, key, wording)
        case {"kind": "review", "project": project, "key": key, "url": url, "entry": entry}:
            piece = Piece(key, key, RULES, (Entry(**entry),))
            merger.put_piece(Source(project, url, "review"), piece)
