"""One project's view of the memory: the archive of plain files, and the index made from it."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.learning.memory.archive import (
    CreditMark,
    FolderMark,
    ForgetMark,
    Mark,
    MemoryArchive,
    ObjectionMark,
)
from orchestrator.learning.memory.entries import (
    RULES,
    SHARED,
    MemoryEntry,
    MemorySource,
    SourcePiece,
)
from orchestrator.learning.memory.index import (
    INDEX_NAME,
    IndexWriter,
    connect,
    reset_index,
    writing,
)
from orchestrator.learning.memory.likeness import fingerprint
from orchestrator.system.identity import Identity

ENTRY_COLUMNS = ", ".join(f"entries.{name}" for name in MemoryEntry.__struct_fields__)

_FILLED = "the archive"
"""In `applied` once the index has been filled from the archive."""
_HIDDEN = (
    "SELECT entry FROM hidden CROSS JOIN wordings USING (fingerprint) "
    "WHERE wordings.project IN (:project, '')"
)
_SIGHTINGS = "FROM sightings JOIN pieces ON piece = pieces.id JOIN sources ON source = sources.id"
_SIGHTINGS_OF_ENTRY = (
    "FROM sightings JOIN wordings USING (entry) WHERE id = :id AND project = :project"
)
_IS_MISTAKE = (
    "entries.category = 'lesson' AND (entries.outcome = 'negative' OR entries.error != '')"
)


class Memory:
    def __init__(self, folder: Path, identity: Identity, patience: float = 10) -> None:
        """`patience` is how many seconds to wait for another writer."""
        self.identity, self.project = identity, identity.project
        self.archive = MemoryArchive(folder, identity)
        self.db = connect(folder / INDEX_NAME, patience)
        self.sees_all_projects = False
        self.db.execute("CREATE TEMP TABLE hidden (fingerprint PRIMARY KEY)")

    def close(self) -> None:
        self.db.close()

    # Writing

    @contextmanager
    def writer(self) -> Iterator[IndexWriter]:
        with writing(self.db):
            writer = IndexWriter(self.db)
            yield writer
            writer.settle()
            labels = {self.identity.label, *self.archive.labels_read}
            pairs = [(label, self.identity.project_of(label)) for label in labels]
            self.db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?)", pairs)

    def catch_up(self, notify: Callable[[str], None] = lambda line: None) -> None:
        """Takes in new marks, and fills the index from the archive if it is not current."""
        if self._is_current() and not self._new_marks():
            return
        with self.writer() as writer:
            if is_stale := not self._is_current():
                reset_index(self.db)
            for name in self._new_marks():
                if mark := self.archive.read_mark(name):
                    _apply(mark, writer)
                else:
                    notify(f"{self.archive.folder}/marks/{name} is damaged, and is passed over.")
                self.note_applied(name)
            if is_stale:
                for distilled in self.archive.all_distilled(notify):
                    writer.put(distilled)
                self.note_applied(_FILLED)

    def _is_current(self) -> bool:
        """It is not if it is new, or a checkout has moved to another project since."""
        labels = self.rows("SELECT label, project FROM labels")
        has_moved = any(self.identity.project_of(label) != project for label, project in labels)
        return self.has_applied(_FILLED) and not has_moved

    def _new_marks(self) -> list[str]:
        applied = {name for (name,) in self.rows("SELECT name FROM applied")}
        return sorted(self.archive.mark_names() - applied)

    def has_applied(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM applied WHERE name = :name", name=name))

    def note_applied(self, name: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO applied VALUES (?)", (name,))

    def forget(self, entry: MemoryEntry) -> set[str]:
        """Returns the fingerprints of its wordings."""
        query = f"SELECT DISTINCT text {_SIGHTINGS_OF_ENTRY}"
        texts = tuple(text for (text,) in self.rows(query, id=entry.id, project=entry.project))
        self.archive.mark(ForgetMark(entry.project, entry.id, texts))
        self.catch_up()
        return set(map(fingerprint, texts))

    def hide(self, fingerprints: Iterable[str]) -> None:
        """Hides the entries that have one of these wordings, until the memory is closed."""
        self.db.executemany("INSERT OR IGNORE INTO hidden VALUES (?)", zip(fingerprints))

    def drop(self, sources: Sequence[MemorySource]) -> None:
        if not sources:
            return
        for source in sources:  # The archive's copies go first, so no rebuild brings them back.
            self.archive.remove(source)
        with self.writer() as writer:
            for source in sources:
                writer.drop(source)

    # Reading entries

    @property
    def visible(self) -> str:
        """The SQL condition on `entries` for what this project sees."""
        ours = "1" if self.sees_all_projects else "entries.project IN (:project, '')"
        return f"{ours} AND NOT forgotten AND number NOT IN ({_HIDDEN})"

    def rows(self, query: str, **values: object) -> list[tuple[Any, ...]]:
        return self.db.execute(query, {"project": self.project, **values}).fetchall()

    def entries(self, condition: str = "1", **values: object) -> list[MemoryEntry]:
        query = f"SELECT {ENTRY_COLUMNS} FROM entries WHERE {self.visible} AND {condition}"
        return list(map(entry_from, self.rows(query, **values)))

    def by_id(self, wording: str) -> MemoryEntry | None:
        """An entry answers to the id of each of its wordings."""
        entry = "SELECT entry FROM wordings WHERE id = :id AND project IN (:project, '')"
        found = self.entries(f"number = ({entry})", id=wording)
        return found[0] if found else None

    def by_ids(self, wordings: Iterable[str]) -> list[MemoryEntry]:
        return list(dict.fromkeys(filter(None, map(self.by_id, wordings))))

    def first_id(self, entry: MemoryEntry) -> str:
        """Unlike its `id`, this stays the same when a fuller wording joins the entry."""
        query = f"SELECT wording {_SIGHTINGS_OF_ENTRY} ORDER BY day, occasion LIMIT 1"
        return str(self.rows(query, id=entry.id, project=entry.project)[0][0])

    def sighted_in(self, source: MemorySource, and_only_in: str | None = None) -> list[MemoryEntry]:
        """With `and_only_in`, the name of a second source, those that no third source has."""
        ours = f"number IN (SELECT entry {_SIGHTINGS} WHERE project = :project AND name = :name)"
        others = f"SELECT 1 {_SIGHTINGS} WHERE entry = number AND name NOT IN (:name, :also)"
        condition = ours if and_only_in is None else f"{ours} AND NOT EXISTS ({others})"
        return self.entries(condition, name=source.name, also=and_only_in)

    def mistakes(self) -> dict[MemoryEntry, set[str]]:
        """The negative lessons and the gate's failures, each with the days on which it happened."""
        days = defaultdict(set)
        # An undated note takes the date of the file that holds it, so its copies count as one.
        for entry_id, day in self.rows(
            "SELECT id, min(sightings.day) FROM entries JOIN sightings ON entry = number "
            f"WHERE {self.visible} AND {_IS_MISTAKE} GROUP BY number, occasion"
        ):
            days[entry_id].add(day)
        return {entry: days[entry.id] for entry in self.entries(_IS_MISTAKE)}

    def is_empty(self) -> bool:
        return not self.rows(f"SELECT 1 FROM entries WHERE {self.visible} LIMIT 1")

    def domains(self) -> list[str]:
        query = f"SELECT DISTINCT domain FROM entries WHERE {self.visible} ORDER BY domain"
        return [domain for (domain,) in self.rows(query)]

    # Reading sources

    def sources(self) -> list[MemorySource]:
        return [source for owner in {self.project, SHARED} for source in self.sources_of(owner)]

    def sources_of(self, project: str) -> list[MemorySource]:
        query = "SELECT project, name, kind FROM sources WHERE project = :project"
        return [MemorySource(*row) for row in self.rows(query, project=project)]

    def stamps(self) -> dict[str, str]:
        """By the name of each of the project's sources."""
        return dict(self.rows("SELECT name, stamp FROM sources WHERE project = :project"))

    def has_read_its_project(self) -> bool:
        kinds = {source.kind for source in self.sources_of(self.project)}
        return bool(kinds & {"progress", "journal"})

    def synced_paths(self) -> list[FolderMark]:
        """Those that were synced in this project, or outside any repository."""
        folders = (mark for mark in self.archive.marks() if isinstance(mark, FolderMark))
        return list(dict.fromkeys(m for m in folders if m.project in (self.project, SHARED)))

    def piece_by_a_model(self, digest: str) -> SourcePiece | None:
        """The piece with this digest, if a model has distilled it for any source."""
        rows = self.rows(
            "SELECT project, name, kind FROM pieces CROSS JOIN sources ON sources.id = source "
            "WHERE pieces.digest = :digest AND project IN (:project, '') AND by != :rules LIMIT 1",
            digest=digest,
            rules=RULES,
        )
        holder = self.archive.load(MemorySource(*rows[0])) if rows else None
        return next((p for p in holder.pieces if p.digest == digest), None) if holder else None


def entry_from(columns: Sequence[object]) -> MemoryEntry:
    """SQLite has no checksums and returns a garbled row as if it were sound, so this checks it."""
    fields = dict(zip(MemoryEntry.__struct_encode_fields__, columns, strict=True))
    try:
        return msgspec.convert(fields, MemoryEntry)
    except msgspec.ValidationError as error:
        raise sqlite3.DatabaseError("an entry is garbled") from error


def _apply(mark: Mark, writer: IndexWriter) -> None:
    match mark:
        case ForgetMark():
            for text in mark.texts:
                writer.forget(mark.project, text)
        case CreditMark():
            for wording in mark.ids:
                writer.credit(mark.project, mark.key, wording)
        case ObjectionMark():
            piece = SourcePiece(mark.key, mark.key, RULES, (mark.entry,))
            writer.put_piece(MemorySource(mark.project, mark.url, "review"), piece)
