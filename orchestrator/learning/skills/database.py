"""Skills and their events, and trust.db, which holds them. Its write lock is the store's lock."""

import json
import os
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.learning.skills.ladder import SkillStanding, Tier
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.records import FromNewerRelease

Evidence = Mapping[str, Any]
"""What is kept with an event. Its keys are open, since `--evidence` takes any."""
UNPLACED = "unknown"
"""The project of a skill that was verified somewhere, until that project shows itself."""
MOVES = ("proposed", "imported", "verified", "promoted", "demoted", "rejected", "restored")
"""The kinds of event that give a skill another tier."""
TIMES = ("verified_at", "last_used_at", "last_promoted_at", "last_demoted_at")
_TIME_OF_EVENT = {
    "used": "last_used_at",
    "blocked": "last_used_at",
    "verified": "verified_at",
    "promoted": "last_promoted_at",
    "demoted": "last_demoted_at",
}
_TIERS = {tier.value: tier for tier in Tier}
_WAIT_SECONDS = 60
# The first is compounded's own schema, and the later ones only add to it. Nothing reads
# `texts.members` or `texts.stamp`, but SQLite before 3.35 cannot drop a column.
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
    "stems-by-snowball": "UPDATE texts SET keywords = ''",
}


def forced_key(digest: str) -> str:
    """The key of the event in which a person overruled the scan for the files of this digest."""
    return f"forced:{digest}"


@dataclass(frozen=True)
class Skill:
    name: str
    standing: SkillStanding
    digest: str = ""
    description: str = ""
    rule: str = ""
    keywords: str = ""
    """Empty until its files have been read and scanned."""
    problem: str = ""
    """Why it cannot be loaded."""
    project: str | None = None
    """The label of a checkout of the project that it belongs to."""
    confined: bool = False
    """A run proposed it or the verifier let it in: it keeps to its project until it is approved."""

    @property
    def tier(self) -> Tier:
        return self.standing.tier

    def require_sound(self) -> None:
        if self.problem:
            raise BadInput(f"The skill {self.name} is broken.", self.problem)

    def require_unpinned(self) -> None:
        if self.standing.pinned:
            raise BadInput(
                f"{self.name} is pinned at {self.tier}.",
                f"Run `compound skills unpin {self.name}` first.",
            )


@dataclass(frozen=True)
class SkillEvent:
    name: str
    kind: str
    at: int
    detail: dict[str, Any]
    key: str | None = None


class SkillDatabase:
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
        if self._file and done - _MIGRATIONS.keys():
            raise FromNewerRelease(self._file)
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
        """Whether the skills that the home had before we first opened it are still to be read."""
        return bool(self.execute("PRAGMA user_version").fetchone()[0])

    @is_adopting.setter
    def is_adopting(self, value: bool) -> None:
        self.execute(f"PRAGMA user_version = {value:d}")

    def skills(self, pins: set[str], where: str, *values: object) -> list[Skill]:
        query = f"SELECT * FROM skills JOIN texts USING (name) WHERE {where} ORDER BY name"
        return [_skill(row, pins) for row in self.execute(query, values)]

    def row(self, name: str) -> sqlite3.Row | None:
        """In compounded's table, which may know a skill that we have not read yet."""
        rows = self.execute("SELECT * FROM skills WHERE name = ?", (name,))
        return next(iter(rows), None)

    def save(self, skill: Skill) -> None:
        self._upsert(
            "skills",
            name=skill.name,
            state=skill.tier,
            proposed_at=skill.standing.proposed_at,
            use_count=skill.standing.uses,
            correction_count=skill.standing.corrections,
            clean_uses_since_correction=skill.standing.streak,
        )
        self._upsert(
            "texts",
            name=skill.name,
            digest=skill.digest,
            description=skill.description,
            rule=skill.rule,
            keywords=skill.keywords,
            problem=skill.problem,
            project=skill.project,
            confined=skill.confined,
            held_from=skill.standing.held_from,
            present=True,
        )

    def mark_deleted(self, name: str) -> None:
        """Its row and its history stay, in case the folder comes back."""
        self.execute("UPDATE texts SET present = 0 WHERE name = ?", (name,))

    def events(self, where: str, *values: object) -> list[SkillEvent]:
        """Oldest first."""
        rows = self.execute(
            "SELECT skill_name, event_type, timestamp, detail, key FROM events"
            f" WHERE {where} ORDER BY timestamp, id",
            values,
        )
        return [
            SkillEvent(name, kind, at, _detail(text), key) for name, kind, at, text, key in rows
        ]

    def add_event(self, event: SkillEvent) -> None:
        """It is dropped if the skill has an event with the same key."""
        detail = json.dumps(event.detail) if event.detail else None
        self.execute(
            "INSERT OR IGNORE INTO events (skill_name, event_type, timestamp, detail, key)"
            " VALUES (?, ?, ?, ?, ?)",
            (event.name, event.kind, event.at, detail, event.key),
        )

    def note_time(self, name: str, kind: str, at: int) -> None:
        """Some kinds of event have a column that tells when the last one was."""
        if column := _TIME_OF_EVENT.get(kind):
            self.execute(f"UPDATE skills SET {column} = ? WHERE name = ?", (at, name))

    def merge_times(self, name: str, times: Mapping[str, int]) -> None:
        """Of two times in a column the later stays."""
        for column, at in times.items():
            query = f"UPDATE skills SET {column} = max(ifnull({column}, 0), ?) WHERE name = ?"
            self.execute(query, (at, name))

    def clear_times(self, name: str) -> None:
        cleared = ", ".join(f"{column} = NULL" for column in TIMES)
        self.execute(f"UPDATE skills SET {cleared} WHERE name = ?", (name,))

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

    def _upsert(self, table: str, **values: object) -> None:
        updates = ", ".join(f"{column} = excluded.{column}" for column in values)
        self.execute(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
            f" ON CONFLICT (name) DO UPDATE SET {updates}",
            tuple(values.values()),
        )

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


def _skill(row: sqlite3.Row, pins: set[str]) -> Skill:
    standing = SkillStanding(
        tier=_TIERS.get(row["state"], Tier.PROPOSED),
        proposed_at=row["proposed_at"],
        uses=row["use_count"],
        streak=row["clean_uses_since_correction"],
        corrections=row["correction_count"],
        pinned=row["name"] in pins,
        rule=bool(row["rule"]),
        held_from=_TIERS.get(row["held_from"]),
    )
    return Skill(
        name=row["name"],
        standing=standing,
        digest=row["digest"],
        description=row["description"],
        rule=row["rule"],
        keywords=row["keywords"],
        problem=row["problem"],
        project=row["project"],
        confined=bool(row["confined"]),
    )


def _detail(text: str | None) -> dict[str, Any]:
    try:
        detail = json.loads(text or "{}")
    except ValueError:
        detail = text
    return detail if isinstance(detail, dict) else {"note": detail} if detail else {}
