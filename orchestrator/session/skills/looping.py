"""`/compound-loop` gets the procedures that fit, and its checks say how their use went."""

from __future__ import annotations

from orchestrator.core import places
from orchestrator.core.turn_rules import SkillOutcome, Step, loop_outcome
from orchestrator.session.skills import client, wording
from orchestrator.session.skills.conversation import Conversation
from orchestrator.session.store import Loop


def on_start(talk: Conversation, loop: Loop) -> None:
    """Or as it is resumed."""
    if loop.started_at != talk.notes.loop:
        talk.notes.loop, talk.notes.applied_in_loop = loop.started_at, []
    if not places.store_has_content():
        return
    if talk.notes.is_stale:
        talk.brief()
    with talk.trying("find skills for the loop"):
        procedures, rules = client.relevant(loop.goal.prompt)
        talk.add_rules(rules)
        if given := talk.give(procedures):
            talk.to_user.append(wording.given_to_the_loop(given))


def on_end(talk: Conversation, loop: Loop, step: Step) -> None:
    notes, outcome = talk.notes, loop_outcome(loop.goal, step)
    applied, notes.applied_in_loop = notes.applied_in_loop, []
    if not applied:
        return
    talk.to_user.append(f"Skills applied: {', '.join(applied)}.")
    # The user may yet correct the work, and is its judge where no check was.
    talk.put_in_use(applied, awaits_verdict=outcome is SkillOutcome.UNJUDGED)
    if outcome is not SkillOutcome.UNJUDGED:
        moved = talk.record(applied, outcome.value, turn=talk.turn, loop=loop.started_at)
        talk.to_user += wording.moves(moved)
