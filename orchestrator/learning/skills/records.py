"""Skills and their events, and how they lie in the database."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.learning.skills.database import Database
from orchestrator.learning.skills.ladder import Standing, Tier
from orchestrator.system.errors import BadInput

Evidence = Mapping[str, Any]
MOVES = ("proposed", "imported", "verified", "promoted", "demoted", "rejected", "restored")
TIMES = ("verified_at", "last_used_at", "last_promoted_at", "last_demoted_at")
_TIERS = {tier.value: tier for tier in Tier}


@dataclass(frozen=True)
class Skill:
    name: str
    standing: Standing
    digest: str = ""
    description: str = ""
    rule: str = ""
    keywords: str = ""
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


def load_skills(database: Database, pins: set[str], where: str, *values: object) -> list[Skill]:
    rows = database.execute(
        "SELECT name, state, proposed_at, use_count, clean_uses_since_correction, correction_count,"
        " held_from, digest, description, rule, keywords, problem, project, confined"
        f" FROM skills JOIN texts USING (name) WHERE {where} ORDER BY name",
        values,
    )
    return [_skill(row, pins) for row in rows]


def _skill(row: sqlite3.Row, pins: set[str]) -> Skill:
    name, state, since, uses, streak, corrections, held, *text = row
    digest, description, rule, keywords, problem, project, confined = text
    tier, pinned = _TIERS.get(state, Tier.PROPOSED), name in pins
    standing = Standing(
        tier, since, uses, streak, corrections, (), pinned, bool(rule), _TIERS.get(held)
    )
    return Skill(
        name, standing, digest, description, rule, keywords, problem, project, bool(confined)
    )


def save_skill(database: Database, skill: Skill) -> None:
    standing = skill.standing
    _upsert(
        database, "skills", name=skill.name, state=standing.tier, proposed_at=standing.proposed_at,
        use_count=standing.uses, correction_count=standing.corrections,
        clean_uses_since_correction=standing.streak,
    )  # fmt: skip
    _upsert(
        database, "texts", name=skill.name, digest=skill.digest, description=skill.description,
        rule=skill.rule, keywords=skill.keywords, problem=skill.problem, project=skill.project,
        confined=skill.confined, held_from=standing.held_from, present=True,
    )  # fmt: skip


def _upsert(database: Database, table: str, **values: object) -> None:
    updates = ", ".join(f"{column} = excluded.{column}" for column in values)
    database.execute(
        f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        f" ON CONFLICT (name) DO UPDATE SET {updates}",
        tuple(values.values()),
    )


def load_events(
    database: Database, where: str, *values: object, last: int = -1
) -> list[SkillEvent]:
    """Oldest first."""
    rows = database.execute(
        "SELECT skill_name, event_type, timestamp, detail, key FROM events"
        f" WHERE {where} ORDER BY timestamp DESC, id DESC LIMIT {last}",
        values,
    )
    events = [SkillEvent(name, kind, at, _detail(text), key) for name, kind, at, text, key in rows]
    return events[::-1]


def save_event(database: Database, event: SkillEvent) -> None:
    detail = json.dumps(event.detail) if event.detail else None
    database.execute(
        "INSERT OR IGNORE INTO events (skill_name, event_type, timestamp, detail, key)"
        " VALUES (?, ?, ?, ?, ?)",
        (event.name, event.kind, event.at, detail, event.key),
    )


def _detail(text: str | None) -> dict[str, Any]:
    try:
        detail = json.loads(text or "{}")
    except ValueError:
        detail = text
    return detail if isinstance(detail, dict) else {"note": detail} if detail else {}
