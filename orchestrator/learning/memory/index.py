"""The SQLite index: its tables, the ways in which it fails, and how sightings become entries."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import astuple

from orchestrator.learning.memory.entries import (
    DistilledSource,
    MemorySource,
    Sighting,
    SourcePiece,
)
from orchestrator.learning.memory.likeness import WordingShape, fingerprint, shape_of, wording_id
from orchestrator.learning.words import indexed
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.records import FromNewerRelease
from orchestrator.system.text import digest

INDEX_NAME = "index.db"
# Raise it when the tables or the stems change. An older index is made again from the archive.
_VERSION = 5
_TABLES = """
    CREATE TABLE sources (id INTEGER PRIMARY KEY, project, name, kind, stamp, digest,
        UNIQUE (project, name));
    CREATE TABLE pieces (id INTEGER PRIMARY KEY, source INTEGER, slot, digest, by,
        UNIQUE (source, slot));
    CREATE INDEX pieces_by_digest ON pieces (digest);
    CREATE TABLE sightings (piece INTEGER, entry INTEGER, wording, category, text, domain,
        outcome, importance, day, occasion, context, error, detail);
    CREATE INDEX sightings_by_piece ON sightings (piece);
    CREATE INDEX sightings_by_entry ON sightings (entry);
    CREATE TABLE entries (number INTEGER PRIMARY KEY, project, forgotten DEFAULT 0, category,
        domain, error, outcome, importance, day, first_day, count, merges, id, text, detail,
        source, kind, by);
    -- Every text that went into an entry.
    CREATE TABLE wordings (id, project, entry INTEGER, fingerprint, PRIMARY KEY (id, project));
    CREATE INDEX wordings_by_entry ON wordings (entry);
    CREATE INDEX wordings_by_fingerprint ON wordings (fingerprint);
    CREATE TABLE credits (wording, key, project, PRIMARY KEY (wording, key, project));
    -- The marks that were taken in, and the steps that are done only once.
    CREATE TABLE applied (name PRIMARY KEY);
    -- The project that each checkout belonged to when its files were indexed.
    CREATE TABLE labels (label, project, PRIMARY KEY (label, project));
    -- For searching, and for finding near-duplicates. A rowid is the number of an entry.
    CREATE VIRTUAL TABLE words USING fts5 (text, context, tokenize = "ascii tokenchars '+#_'");
    CREATE VIRTUAL TABLE shapes USING fts5 (family, stems, tokenize = "ascii tokenchars '+#_'")
"""
_MOST_CONTEXTS = 3
# Many notes made from one template would otherwise each be compared with all the others.
# They are the oldest, since FTS5 is slow to read its uncommitted rows backwards.
_MOST_COMPARED = 50


class DamagedIndex(BadEnvironment):
    """The index cannot be read, and making it anew will help."""


def connect(path: Path, patience: float) -> sqlite3.Connection:
    """`patience` is how many seconds to wait for another writer. The caller serialises threads."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")  # In KiB. A long query reads nearly every entry.
        if _version(db) > _VERSION:
            raise FromNewerRelease(path)
        if _version(db) < _VERSION:
            db.execute("PRAGMA journal_mode = WAL")
            with writing(db):
                if _version(db) < _VERSION:  # Another process may have been first.
                    reset_index(db)
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def reset_index(db: sqlite3.Connection) -> None:
    """Replaces whatever it holds with empty tables."""
    # FTS5's tables have no root page and so come first. Each drops its helper tables itself.
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
    for (name,) in db.execute(tables).fetchall():
        db.execute(f'DROP TABLE IF EXISTS "{name}"')
    for statement in _TABLES.split(";"):  # executescript() would end the transaction.
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {_VERSION}")


def discard_index(folder: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        (folder / f"{INDEX_NAME}{ending}").unlink(missing_ok=True)


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    path = folder / INDEX_NAME
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise BadEnvironment(
                f"Another program keeps {path} locked.", "Try again when it has ended."
            ) from error
        if "no such module" in str(error):
            raise BadEnvironment(
                "This Python's SQLite has no FTS5.", "Install compound with another Python."
            ) from error
        if name.startswith(("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
            raise BadEnvironment(
                f"Cannot use {path}: {error}.", "Check its folder's permissions and free space."
            ) from error
        raise DamagedIndex(
            f"{path} is damaged: {error}.", "Run `compound memory rebuild`."
        ) from error


class _SourcedSighting(Sighting, frozen=True):
    source: str = ""
    kind: str = ""
    by: str = ""


class IndexWriter:
    """Lives for one transaction, which must end with `settle`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._touched: set[int] = set()

    def put(self, distilled: DistilledSource) -> None:
        source = self._source(distilled.source, distilled.stamp, distilled.digest)
        query = "SELECT id, slot, digest, by FROM pieces WHERE source = ?"
        held = {tuple(key): number for number, *key in self._db.execute(query, (source,))}
        wanted = {(piece.slot, piece.digest, piece.by): piece for piece in distilled.pieces}
        for gone in held.keys() - wanted.keys():
            self._drop_piece(held[gone])
        for key, piece in wanted.items():
            if key not in held:
                self._add_piece(distilled.source.project, source, piece)

    def put_piece(self, source: MemorySource, piece: SourcePiece) -> None:
        """It replaces the piece in its slot. The next sync takes the source as changed."""
        number = self._source(source, "", "")
        query = "SELECT id FROM pieces WHERE source = ? AND slot = ?"
        if held := self._db.execute(query, (number, piece.slot)).fetchone():
            self._drop_piece(held[0])
        self._add_piece(source.project, number, piece)

    def drop(self, source: MemorySource) -> None:
        self.put(DistilledSource(source, "", "", ()))
        query = "DELETE FROM sources WHERE project = ? AND name = ?"
        self._db.execute(query, (source.project, source.name))

    def forget(self, project: str, text: str) -> None:
        """The entry stays, hidden, so that it catches its near-duplicates when they come again."""
        entry = self._entry_for(project, text)
        self._db.execute("UPDATE entries SET forgotten = 1 WHERE number = ?", (entry,))

    def credit(self, project: str, key: str, wording: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO credits VALUES (?, ?, ?)", (wording, key, project))
        rows = self._db.execute("SELECT entry FROM wordings WHERE id = ?", (wording,))
        self._touched.update(entry for (entry,) in rows)

    def settle(self) -> None:
        """Adds up the sightings of each entry that changed."""
        for entry in sorted(self._touched):
            self._settle(entry)

    def _source(self, source: MemorySource, stamp: str, content_digest: str) -> int:
        key = (source.project, source.name)
        self._db.execute(
            "INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT (project, name) DO "
            "UPDATE SET kind = excluded.kind, stamp = excluded.stamp, digest = excluded.digest",
            (*key, source.kind, stamp, content_digest),
        )
        query = "SELECT id FROM sources WHERE project = ? AND name = ?"
        return int(self._db.execute(query, key).fetchone()[0])

    def _add_piece(self, project: str, source: int, piece: SourcePiece) -> None:
        values = (source, piece.slot, piece.digest, piece.by)
        number = self._db.execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
        for sighting in piece.entries:
            entry = self._entry_for(project, sighting.text)
            self._db.execute(
                "INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (number, entry, wording_id(project, sighting.text), *astuple(sighting)),
            )

    def _drop_piece(self, piece: int) -> None:
        rows = self._db.execute("SELECT entry FROM sightings WHERE piece = ?", (piece,))
        self._touched.update(entry for (entry,) in rows)
        self._db.execute("DELETE FROM sightings WHERE piece = ?", (piece,))
        self._db.execute("DELETE FROM pieces WHERE id = ?", (piece,))

    def _entry_for(self, project: str, text: str) -> int:
        wording = wording_id(project, text)
        query = "SELECT entry FROM wordings WHERE id = ? AND project = ?"
        if known := self._db.execute(query, (wording, project)).fetchone():
            entry: int = known[0]
        else:
            entry = self._join_near_duplicate(project, text) or self._new_entry(project, text)
            values = (wording, project, entry, fingerprint(text))
            self._db.execute("INSERT INTO wordings VALUES (?, ?, ?, ?)", values)
        self._touched.add(entry)
        return entry

    def _join_near_duplicate(self, project: str, text: str) -> int | None:
        shape = shape_of(text)
        if not shape.words:
            return None
        groups = (" ".join(f'"{word}"' for word in group) for group in shape.word_groups())
        candidates = self._db.execute(
            "SELECT rowid, stems FROM shapes WHERE shapes MATCH ? ORDER BY rowid LIMIT ?",
            (f"{_family(project, shape)} AND ({' OR '.join(groups)})", _MOST_COMPARED),
        )
        for entry, stems in candidates.fetchall():
            other = WordingShape(frozenset(stems.split(" ")), shape.decisive)
            if shape.is_like(other):
                if shape.words > other.words:
                    self._reword(project, entry, text)
                return int(entry)
        return None

    def _new_entry(self, project: str, text: str) -> int:
        entry = self._db.execute("INSERT INTO entries (project) VALUES (?)", (project,)).lastrowid
        assert entry
        self._reword(project, entry, text)
        return entry

    def _reword(self, project: str, entry: int, text: str) -> None:
        shape = shape_of(text)
        self._db.execute("UPDATE entries SET text = ? WHERE number = ?", (text, entry))
        self._db.execute(
            "INSERT OR REPLACE INTO shapes (rowid, family, stems) VALUES (?, ?, ?)",
            (entry, _family(project, shape), " ".join(shape.words)),
        )

    def _settle(self, entry: int) -> None:
        db = self._db
        query = "SELECT project, text, forgotten FROM entries WHERE number = ?"
        project, old_text, is_forgotten = db.execute(query, (entry,)).fetchone()
        db.execute("DELETE FROM words WHERE rowid = ?", (entry,))
        if is_forgotten:
            return
        if seen := self._sightings_of(entry):
            text = max({sighting.text for sighting in seen}, key=_fullness)
            if text != old_text:
                self._reword(project, entry, text)
            self._add_up(entry, wording_id(project, text), text, seen)
        else:
            db.execute("DELETE FROM shapes WHERE rowid = ?", (entry,))
            db.execute("DELETE FROM wordings WHERE entry = ?", (entry,))
            db.execute("DELETE FROM entries WHERE number = ?", (entry,))

    def _sightings_of(self, entry: int) -> list[_SourcedSighting]:
        """The latest first."""
        rows = self._db.execute(
            f"SELECT {', '.join(Sighting.__struct_fields__)}, name, kind, by FROM sightings "
            "JOIN pieces ON pieces.id = piece JOIN sources ON sources.id = source WHERE entry = ? "
            "ORDER BY day DESC, kind = 'journal' DESC, length(name)",
            (entry,),
        )
        return [_SourcedSighting(*row) for row in rows]

    def _add_up(
        self, entry: int, entry_id: str, text: str, seen: Sequence[_SourcedSighting]
    ) -> None:
        latest, weightiest = seen[0], max(seen, key=lambda sighting: sighting.importance)
        (merges,) = self._db.execute(
            "SELECT count(DISTINCT key) FROM wordings JOIN credits ON wording = id "
            "WHERE entry = ? AND wordings.project IN (credits.project, '')",
            (entry,),
        ).fetchone()
        columns = {
            "id": entry_id,
            "category": weightiest.category,
            "domain": weightiest.domain,
            "outcome": weightiest.outcome,
            "importance": weightiest.importance,
            "day": latest.day,
            "first_day": seen[-1].day,
            "count": _occasions(seen),
            "merges": merges,
            "error": next((sighting.error for sighting in seen if sighting.error), ""),
            "detail": next((sighting.detail for sighting in seen if sighting.detail), ""),
            "source": latest.source,
            "kind": latest.kind,
            "by": latest.by,
        }
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(
            f"UPDATE entries SET {assignments} WHERE number = ?", (*columns.values(), entry)
        )
        contexts = list(dict.fromkeys(sighting.context for sighting in seen))[:_MOST_CONTEXTS]
        if weightiest.category == "decision":
            contexts.append(weightiest.detail)
        self._db.execute(
            "INSERT INTO words (rowid, text, context) VALUES (?, ?, ?)",
            (entry, " ".join(indexed(text)), " ".join(indexed(" ".join(contexts)))),
        )


def _family(project: str, shape: WordingShape) -> str:
    """One word for all that near-duplicates must have exactly in common."""
    return digest(repr((project, shape.decisive)))


def _fullness(text: str) -> tuple[int, int, str]:
    return len(shape_of(text).words), len(text), text


def _occasions(seen: Sequence[_SourcedSighting]) -> int:
    """A task's learning stands in its journal and in the progress log, and counts once."""
    by_kind = defaultdict(set)
    for sighting in seen:
        kind = sighting.kind if sighting.kind in ("journal", "progress") else "other"
        by_kind[kind].add(sighting.occasion)
    return max(len(by_kind["journal"]), len(by_kind["progress"])) + len(by_kind["other"])
