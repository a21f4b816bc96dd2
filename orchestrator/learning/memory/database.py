"""The index's SQLite file: its tables, and the ways in which it fails."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from orchestrator.system.errors import BadEnvironment

INDEX_NAME = "index.db"
FAILURE = "#failure"
MIGRATIONS = {
    "entries and their sightings": """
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
        CREATE TABLE wordings (id PRIMARY KEY, entry INTEGER) WITHOUT ROWID;
        CREATE INDEX wordings_by_entry ON wordings (entry);
        CREATE TABLE buckets (bucket INTEGER, entry INTEGER, mask INTEGER,
            PRIMARY KEY (bucket, entry)) WITHOUT ROWID;
        CREATE TABLE credits (wording, key, PRIMARY KEY (wording, key)) WITHOUT ROWID;
        CREATE TABLE applied (name PRIMARY KEY) WITHOUT ROWID;
        CREATE VIRTUAL TABLE words USING fts5 (text, context, tags,
            tokenize = "porter ascii tokenchars '+#_'")
    """,
    # An empty index is filled from the archive.
    "empty it, for other stems and negations": """
        DELETE FROM sources; DELETE FROM pieces; DELETE FROM sightings; DELETE FROM entries;
        DELETE FROM wordings; DELETE FROM buckets; DELETE FROM credits; DELETE FROM applied;
        DELETE FROM words
    """,
    "tell apart projects with one first commit": """
        DROP TABLE wordings; DROP TABLE credits; DROP TABLE IF EXISTS labels; DELETE FROM applied;
        CREATE TABLE wordings (id, project, entry INTEGER, fingerprint, PRIMARY KEY (id, project))
            WITHOUT ROWID;
        CREATE INDEX wordings_by_entry ON wordings (entry);
        CREATE INDEX wordings_by_fingerprint ON wordings (fingerprint);
        CREATE TABLE credits (wording, key, project, PRIMARY KEY (wording, key, project))
            WITHOUT ROWID;
        CREATE TABLE labels (label, project, PRIMARY KEY (label, project)) WITHOUT ROWID
    """,
    # Without its rows in `applied`, the index is emptied and filled from the archive.
    "stems by Snowball": """
        DELETE FROM applied; DROP TABLE words;
        CREATE VIRTUAL TABLE words USING fts5 (text, context, tags,
            tokenize = "ascii tokenchars '+#_'")
    """,
}
_TABLES = "sources pieces sightings entries wordings buckets credits applied words labels"


class Damaged(BadEnvironment):
    """The index cannot be read, and making it anew will help."""


def tag(name: str, value: str) -> str:
    """A word of the index that no text can hold, for filters that FTS5 applies by itself."""
    return f"#{name}{crc32(value.encode(errors='replace'))}"


def connect(path: Path, patience: float) -> sqlite3.Connection:
    """`patience` is how many seconds to wait for another writer. The caller serialises threads."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")
        if _version(db) > len(MIGRATIONS):
            raise BadEnvironment(f"{path} is from a newer compound.", "Upgrade compound.")
        if _version(db) < len(MIGRATIONS):
            _migrate(db)
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA journal_mode = WAL")
    with writing(db):
        for script in list(MIGRATIONS.values())[_version(db) :]:
            for statement in script.split(";"):  # executescript() would end the transaction.
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def empty_index(db: sqlite3.Connection) -> None:
    for table in _TABLES.split():
        db.execute(f"DELETE FROM {table}")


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
        raise Damaged(f"{path} is damaged: {error}.", "Run `compound memory rebuild`.") from error
