"""trust.db. Its write lock is the store's lock, and it remembers the renames that are due."""

import os
import sqlite3
from pathlib import Path

from orchestrator.system.errors import BadEnvironment

_WAIT_SECONDS = 60
# The first is compounded's own schema. The later ones only add to it.
_MIGRATIONS = {
    "compounded": """
        CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY);
        INSERT OR IGNORE INTO schema_version VALUES (1);
        CREATE TABLE IF NOT EXISTS skills (
            name TEXT PRIMARY KEY, state TEXT NOT NULL, proposed_at INTEGER NOT NULL,
            verified_at INTEGER, last_used_at INTEGER, last_promoted_at INTEGER,
            last_demoted_at INTEGER, use_count INTEGER NOT NULL DEFAULT 0,
            correction_count INTEGER NOT NULL DEFAULT 0,
            clean_uses_since_correction INTEGER NOT NULL DEFAULT 0,
            verification_hint TEXT, pinned INTEGER NOT NULL DEFAULT 0);
        CREATE TABLE IF NOT EXISTS events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, skill_name TEXT NOT NULL,
            event_type TEXT NOT NULL, timestamp INTEGER NOT NULL, detail TEXT);
        CREATE INDEX IF NOT EXISTS idx_events_skill ON events (skill_name, timestamp DESC);
        CREATE INDEX IF NOT EXISTS idx_events_type ON events (event_type, timestamp DESC)
    """,
    "texts-scopes-and-keys": """
        CREATE TABLE texts (
            name TEXT PRIMARY KEY, digest TEXT NOT NULL, description TEXT NOT NULL,
            rule TEXT NOT NULL, keywords TEXT NOT NULL, problem TEXT NOT NULL, project TEXT,
            confined INTEGER NOT NULL, held_from TEXT, present INTEGER NOT NULL DEFAULT 1,
            members TEXT NOT NULL DEFAULT '', stamp TEXT NOT NULL DEFAULT '');
        CREATE TABLE renames (id INTEGER PRIMARY KEY, source TEXT NOT NULL, target TEXT NOT NULL);
        ALTER TABLE events ADD COLUMN key TEXT;
        CREATE UNIQUE INDEX events_once ON events (key, skill_name) WHERE key IS NOT NULL
    """,
    # A skill without keywords is indexed when the store is next opened.
    "stems-by-snowball": "UPDATE texts SET keywords = '', stamp = ''",
}


class Database:
    """Always inside a transaction. Folders move only once the reason for it is committed."""

    def __init__(self, file: Path | None, skills: Path) -> None:
        self._file, self._skills = file, skills
        self._connection = sqlite3.connect(file or ":memory:", _WAIT_SECONDS, isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        self._connection.text_factory = lambda raw: raw.decode(errors="replace")
        self.execute = self._connection.execute

    def begin(self) -> None:
        self.execute("BEGIN IMMEDIATE")
        self.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        done = {name for (name,) in self.execute("SELECT name FROM migrations")}
        if done - _MIGRATIONS.keys():
            raise BadEnvironment(f"{self._file} is from a newer compound.", "Upgrade compound.")
        for name, script in _MIGRATIONS.items():
            if name not in done:
                for statement in script.split(";"):
                    self.execute(statement)
                self.execute("INSERT INTO migrations VALUES (?)", (name,))
        if not done:
            self.is_adopting = True
        self._finish_renames()

    @property
    def is_adopting(self) -> bool:
        """The skills that the home had before we first opened it are not all read yet."""
        return bool(self.execute("PRAGMA user_version").fetchone()[0])

    @is_adopting.setter
    def is_adopting(self, value: bool) -> None:
        self.execute(f"PRAGMA user_version = {value:d}")

    def rename_on_commit(self, source: Path, target: Path) -> None:
        paths = [str(path.relative_to(self._skills)) for path in (source, target)]
        self.execute("INSERT INTO renames (source, target) VALUES (?, ?)", paths)

    @property
    def has_renames_due(self) -> bool:
        return self.execute("SELECT 1 FROM renames").fetchone() is not None

    def commit(self) -> None:
        due = self.has_renames_due
        self.execute("COMMIT")
        if due:
            self.begin()
            self.execute("COMMIT")

    def close(self) -> None:
        self._connection.close()

    def _finish_renames(self) -> None:
        """After a kill the next process does this again, and skips what was done."""
        due = self.execute("SELECT source, target FROM renames ORDER BY id").fetchall()
        for source, target in ((self._skills / a, self._skills / b) for a, b in due):
            if os.path.lexists(source) and not os.path.lexists(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
        if due:
            self.execute("DELETE FROM renames")


def explain(error: sqlite3.Error, file: Path) -> BadEnvironment:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        fix = "Another process has held it for a minute. Try again when that has ended."
    elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        fix = "Put back a copy, or move it away: skills keep their tiers, and lose their history."
    else:
        fix = "Check that its folder can be written and that the disk has room."
    return BadEnvironment(f"Cannot use {file}: {error}.", fix)
