"""The store, while its lock is held: what is in it, and every change to it."""

import os
import time
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from orchestrator.core.text import shorten
from orchestrator.learning.skills.database import (
    MOVES,
    Evidence,
    Skill,
    SkillDatabase,
    SkillEvent,
)
from orchestrator.learning.skills.folder import REASON_FILE, SkillContent, read_folder
from orchestrator.learning.skills.home import SkillHome
from orchestrator.learning.skills.ladder import RANK, Cause, Tier, is_a_persons_move, step
from orchestrator.system.errors import BadInput
from orchestrator.system.files import write_text


@dataclass(frozen=True)
class SkillChange:
    skill: Skill
    before: Tier | None
    """None for a new skill."""
    why: str = ""
    """Empty where the tier stayed."""
    recorded: bool = True
    """False where it had been done before."""


class SkillStore:
    def __init__(self, home: SkillHome, database: SkillDatabase, evidence: Evidence) -> None:
        self.home, self.database = home, database
        self.now = int(time.time())
        self.pins = home.pins()
        self.strays: dict[Path, str] = {}
        """Folders that hold no skill of their own, each with the reason."""
        self._evidence, self._pins_changed = evidence, False

    def skills(self, where: str = "1", *values: object) -> list[Skill]:
        return self.database.skills(self.pins, f"present AND ({where})", *values)

    def sound_skills(self) -> list[Skill]:
        return [skill for skill in self.skills() if not skill.problem]

    def find(self, name: str) -> Skill | None:
        return next(iter(self.skills("name = ?", name)), None) if name.isascii() else None

    def get(self, name: str) -> Skill:
        if skill := self.find(name):
            return skill
        near = get_close_matches(name.lower(), [skill.name for skill in self.skills()], 1)
        raise BadInput(
            f"{self.home.path} has no skill named {shorten(name, 80)!r}.",
            f"Did you mean {near[0]}?" if near else "`compound skills trust-status` lists them.",
        )

    def folder(self, skill: Skill) -> Path:
        return self.home.folder(skill.tier, skill.name)

    def content(self, skill: Skill) -> SkillContent:
        """It raises unless the files are still the ones that were scanned."""
        skill.require_sound()
        content = read_folder(self.folder(skill))
        if content.digest != skill.digest:
            raise BadInput(f"The skill {skill.name} is being edited.", "Try again.")
        return content

    def history(self, name: str) -> list[SkillEvent]:
        return self.database.events("skill_name = ?", name)

    def moves(self, since: float = 0) -> list[SkillEvent]:
        where = f"event_type IN {MOVES} AND timestamp >= ?"
        return self.database.events(where, int(since))

    def with_key(self, key: str) -> list[str]:
        """The names of the skills that have an event with this key."""
        return [event.name for event in self.database.events("key = ?", key)]

    def with_corrections(self, skill: Skill) -> Skill:
        """With their times. Corrections of an earlier text of that name do not count."""
        where = "skill_name = ? AND event_type IN ('corrected', 'proposed')"
        times: tuple[int, ...] = ()
        for event in self.database.events(where, skill.name):
            times = (*times, event.at) if event.kind == "corrected" else ()
        return replace(skill, standing=replace(skill.standing, corrected_at=times))

    def admitting_pass(self, skill: Skill) -> SkillEvent | None:
        """The verifier's pass that let it in. None where a person has let it in since."""
        found = None
        for event in self.history(skill.name):
            lifted = event.detail.get("from") in (Tier.PROPOSED, Tier.REJECTED)
            if event.kind == Cause.PASSED:
                found = event
            elif lifted and is_a_persons_move(str(event.detail.get("why"))):
                found = None
        return found

    def note(self, name: str, kind: str, detail: Evidence, key: str | None = None) -> None:
        """Adds an event to the history of a skill."""
        whole: dict[str, Any] = {**self._evidence, **detail}
        self.database.add_event(SkillEvent(name, kind, self.now, whole, key))
        self.database.note_time(name, kind, self.now)

    def apply(
        self, skill: Skill, cause: Cause | Tier, evidence: Evidence, key: str | None = None
    ) -> SkillChange:
        """Takes one step of the ladder. With a key, it does so once however often it is asked."""
        if key and skill.name in self.with_key(key):
            return SkillChange(skill, skill.tier, recorded=False)
        if cause is Cause.CORRECTED:
            skill = self.with_corrections(skill)
        days = self.home.settings.proposal_ttl_days
        standing, why = step(skill.standing, cause, self.now, days)
        after = replace(skill, standing=standing)
        if why and skill.problem:  # The problem names the old folder, so it has to be found anew.
            after = replace(after, keywords="")
        self.database.save(after)
        if isinstance(cause, Cause) and cause not in (Cause.TIME, Cause.RESTORED):
            self.note(skill.name, cause, evidence, key)
        self._follow_pin(after)
        if why:
            why += f": {evidence['reason']}" if evidence.get("reason") else ""
            self.note_move(after, skill.tier, why, evidence)
            if after.tier is Tier.REJECTED:
                write_text(self.folder(skill) / REASON_FILE, why + "\n")
            self._put(self.folder(skill), after)
        return SkillChange(after, skill.tier, why)

    def note_move(self, skill: Skill, before: Tier, why: str, evidence: Evidence) -> None:
        move = {**evidence, "from": before, "to": skill.tier, "why": why}
        self.note(skill.name, _kind_of_move(before, skill.tier), move)

    def install(self, skill: Skill, content: SkillContent, sidecars: dict[str, str]) -> None:
        """An earlier text of that name is kept in .replaced."""
        staged = self.home.skills / ".staged" / os.urandom(8).hex()
        content.write_to(staged)
        for name, text in sidecars.items():
            if text:
                write_text(staged / name, text + "\n")
        if (earlier := self.find(skill.name)) and earlier.tier is not skill.tier:
            self._set_aside(self.folder(earlier))
        self._put(staged, skill)
        self._follow_pin(skill)
        self.database.save(skill)
        self.database.clear_times(skill.name)

    def commit(self) -> None:
        if self._pins_changed:
            self.home.save_pins(self.pins)
            self._pins_changed = False
        self.database.commit()

    def commit_and_go_on(self) -> None:
        """Other processes may get a turn."""
        self.commit()
        self.database.begin()
        self.pins = self.home.pins()

    def checkpoint(self) -> None:
        """Afterwards the folders are where the database says."""
        if self.database.has_renames_due:
            self.commit_and_go_on()

    def _follow_pin(self, skill: Skill) -> None:
        if skill.standing.pinned != (skill.name in self.pins):
            self.pins ^= {skill.name}
            self._pins_changed = True

    def _put(self, source: Path, skill: Skill) -> None:
        if os.path.lexists(self.folder(skill)):
            self._set_aside(self.folder(skill))
        self.database.rename_on_commit(source, self.folder(skill))

    def _set_aside(self, folder: Path) -> None:
        kept = self.home.skills / ".replaced" / f"{folder.name}-{self.now}-{os.urandom(2).hex()}"
        self.database.rename_on_commit(folder, kept)


def _kind_of_move(before: Tier, after: Tier) -> str:
    if after is Tier.REJECTED:
        return "rejected"
    if RANK[after] < RANK[before]:
        return "demoted"
    return {Tier.PROPOSED: "restored", Tier.VERIFIED: "verified"}.get(after, "promoted")
