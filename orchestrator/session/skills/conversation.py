"""What a session remembers of its skills, and one event's dealings with the store."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from orchestrator.core.files import write_private
from orchestrator.core.text import one_line, shorten, utf16_length
from orchestrator.session import places
from orchestrator.session.replies import LONGEST_CONTEXT, Event, Reply, context_of, joined
from orchestrator.session.skills import client, wording
from orchestrator.session.skills.client import (
    PROCEDURE,
    RULE,
    StoredSkill,
    StoreRefused,
    TierChange,
)
from orchestrator.session.skills.log import log_decision
from orchestrator.session.skills.wording import brief

NOTES_VERSION = 1
_LEAST_ROOM_FOR_A_PROCEDURE = 600


@dataclass
class Uses:
    """The skills of one turn."""

    turn: str = ""
    in_use: list[str] = field(default_factory=list)
    """Loaded or applied."""
    unrecorded: list[str] = field(default_factory=list)
    """Applied, and the store has yet to hear how that went."""


@dataclass
class Notes:
    given: dict[str, str] = field(default_factory=dict)
    """The kind of each skill whose text the agent has had. No other can be used."""
    listed: list[str] = field(default_factory=list)
    """The procedures that the agent was told it may load."""
    searches: bool = False
    """There are too many skills for one briefing, so each message looks for those that fit."""
    is_stale: bool = False
    """The store has changed since the agent was briefed."""
    latest: Uses = field(default_factory=Uses)
    """The user has yet to react to these."""
    earlier: Uses = field(default_factory=Uses)
    """The user's reaction looked like no correction. The agent may yet say that it was one."""
    loop: str = ""
    """When the loop began that `applied_in_loop` is about."""
    applied_in_loop: list[str] = field(default_factory=list)
    offer: dict[str, str] = field(default_factory=dict)
    """The rule that a yes would save."""
    was_corrected: bool = False
    nudged_at: float = 0
    owes_nudge: bool = False

    @property
    def is_waiting(self) -> bool:
        """Whether the next event needs handling, whatever it holds."""
        flags = self.was_corrected or self.owes_nudge or self.is_stale
        return bool(self.latest.in_use or self.earlier.in_use or self.offer or flags)

    def forget(self, name: str) -> None:
        """For a skill whose present use has been recorded."""
        for names in (self.latest.in_use, self.latest.unrecorded, self.applied_in_loop):
            if name in names:
                names.remove(name)


def read_notes(session: str) -> Notes:
    """Damaged notes, or a later release's, cost the session at most one unrecorded use."""
    try:
        stored = json.loads(places.notes_path(session).read_bytes())
        fields = stored["notes"] | {k: Uses(**stored["notes"][k]) for k in ("latest", "earlier")}
        return Notes(**fields) if stored["version"] == NOTES_VERSION else Notes()
    except (OSError, KeyError, TypeError, ValueError):
        return Notes()


@contextmanager
def open_notes(session: str) -> Iterator[Notes]:
    """The caller holds the session's lock."""
    notes = read_notes(session)
    before = asdict(notes)
    try:
        yield notes
    finally:
        if asdict(notes) != before:
            stored = {"version": NOTES_VERSION, "is_waiting": notes.is_waiting}
            text = json.dumps(stored | {"notes": asdict(notes)})
            write_private(places.notes_path(session), text)


class Conversation:
    def __init__(self, event: Event, notes: Notes, loop_reply: Reply) -> None:
        self.event, self.notes = event, notes
        self.session: str = event["session_id"]
        self.turn: str = event.get("prompt_id") or ""
        self.to_user: list[str] = []
        self.to_agent: list[str] = []
        self._loop_reply = loop_reply

    def reply(self) -> Reply:
        return joined(self.event, self._loop_reply, self.to_user, self.to_agent)

    @property
    def room(self) -> int:
        """What the loop and this have left of the agent's context."""
        said = "\n\n".join([context_of(self._loop_reply), *self.to_agent, ""])
        return LONGEST_CONTEXT - utf16_length(said)

    def log(self, decision: str, **fields: object) -> None:
        log_decision(self.session, self.turn, decision, **fields)

    @contextmanager
    def trying(self, what: str) -> Iterator[None]:
        """The session goes on without the store."""
        try:
            yield
        except StoreRefused as refusal:
            self.to_user.append(f"compound could not {what}: {refusal}")
            self.log("failed", what=what)

    def brief(self) -> None:
        notes = self.notes
        notes.is_stale = False
        with self.trying("read your skills"):
            context = client.context()
            briefing = brief(context, self.room)
            for name in [name for name in notes.given if not places.may_be_a_skill(name)]:
                self.withdraw(name)
            notes.given |= dict.fromkeys(briefing.rules, RULE)
            notes.listed, notes.searches = list(briefing.procedures), briefing.is_partial
            self.to_agent += [briefing.text] if briefing.text else []
            if context.user_cut_at:
                self.to_user.append(f"USER.md is cut at {context.user_cut_at:,} characters.")
            if context.problems:
                problem = shorten(one_line(context.problems[0]), 300)
                self.to_user.append(f"{problem} See {wording.command('status')}.")
            self.log("briefed", rules=list(briefing.rules), listed=notes.listed)

    def add_rules(self, rules: Sequence[StoredSkill]) -> None:
        """Those for which the briefing had no room."""
        for rule in rules:
            text = f"{wording.HEADING} The user has this rule too:\n{wording.rule(rule)}"
            if rule.name not in self.notes.given and utf16_length(text) < self.room:
                self.to_agent.append(text)
                self.notes.given[rule.name] = RULE

    def give(self, skills: Sequence[StoredSkill]) -> list[str]:
        """Returns the names of those for which there was room."""
        given: list[str] = []
        closing = f"{wording.HEADING} {wording.HOW_TO_REPORT}"
        for at, skill in enumerate(skills):
            # A character may count twice against the limit.
            width = 1 if utf16_length(skill.text) == len(skill.text) else 2
            room = (self.room - len(closing) - 4) // (len(skills) - at) // width
            if room >= _LEAST_ROOM_FOR_A_PROCEDURE:
                self.to_agent.append(wording.procedure(skill, room))
                self.notes.given[skill.name] = skill.kind or PROCEDURE
                given.append(skill.name)
        if given:
            self.to_agent.append(closing)
            self.log("loaded", skills=given)
        return given

    def put_in_use(self, names: Sequence[str], awaits_verdict: bool = False) -> None:
        if not names:
            return
        uses = self.notes.latest
        uses.turn = self.turn or uses.turn or str(uuid.uuid4())
        uses.in_use = list(dict.fromkeys([*uses.in_use, *names]))
        if awaits_verdict:
            uses.unrecorded = list(dict.fromkeys([*uses.unrecorded, *names]))

    def withdraw(self, name: str) -> None:
        self.notes.given.pop(name, None)
        self.to_agent.append(f"{wording.HEADING} The skill {name} no longer applies.")

    def record(self, names: Sequence[str], what: str, **evidence: str) -> list[TierChange]:
        """The evidence also tells one use from another."""
        moved = []
        evidence = {"session": self.session, **evidence}
        for name in names:
            with self.trying(f"record a use of {name}"):
                moved.append(client.record(name, what, evidence))
                self.log(what, skill=name, tier=moved[-1].tier)
        return moved
