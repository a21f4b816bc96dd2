"""One event's dealings with the store, and what the user and the agent are told of them."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from orchestrator.core import places
from orchestrator.core.errors import StoreRefused
from orchestrator.core.text import one_line, shorten, utf16_length
from orchestrator.session.replies import LONGEST_CONTEXT, Event, Reply, context_of, joined
from orchestrator.session.skills import client, wording
from orchestrator.session.skills.briefing import brief
from orchestrator.session.skills.client import Move, Skill
from orchestrator.session.skills.log import log_decision
from orchestrator.session.skills.notes import PROCEDURE, RULE, Notes

_LEAST_ROOM_FOR_A_PROCEDURE = 600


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
        notes, self.notes.is_stale = self.notes, False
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

    def add_rules(self, rules: Sequence[Skill]) -> None:
        """Those for which the briefing had no room."""
        for rule in rules:
            text = f"{wording.HEADING} The user has this rule too:\n{wording.rule(rule)}"
            if rule.name not in self.notes.given and utf16_length(text) < self.room:
                self.to_agent.append(text)
                self.notes.given[rule.name] = RULE

    def give(self, skills: Sequence[Skill]) -> list[str]:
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

    def record(self, names: Sequence[str], what: str, **evidence: str) -> list[Move]:
        """The evidence also tells one use from another."""
        moved = []
        evidence = {"session": self.session, **evidence}
        for name in names:
            with self.trying(f"record a use of {name}"):
                moved.append(client.record(name, what, evidence))
                self.log(what, skill=name, tier=moved[-1].tier)
        return moved
