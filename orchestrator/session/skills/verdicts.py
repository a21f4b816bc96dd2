"""What the user's reaction to a turn says of the skills that were in use."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.core import places
from orchestrator.core.tags import corrected_skills
from orchestrator.session.skills import client, reading, rules, wording
from orchestrator.session.skills.activity import last_reply
from orchestrator.session.skills.conversation import Conversation
from orchestrator.session.skills.corrections import is_correction
from orchestrator.session.skills.notes import PROCEDURE, Uses


def corrects(talk: Conversation, prompt: str) -> bool:
    if prompt.startswith("/") or not is_correction(prompt):
        return False
    reply = last_reply(talk.event.get("transcript_path") or "")
    if reply is None and not talk.notes.latest.in_use:  # The agent has done nothing yet.
        return False
    return is_correction(prompt, answers_a_question=reading.asks_a_question(reply or ""))


def on_correction(talk: Conversation, prompt: str) -> None:
    """No use of that turn is clean, whichever skill is to blame."""
    notes = talk.notes
    in_use = list(dict.fromkeys([*notes.latest.in_use, *notes.applied_in_loop]))
    settle_earlier(talk)
    blamed = rules.blamed(in_use, notes.given, prompt)
    talk.log("correction", correction=True, in_use=in_use, blamed=blamed)
    if in_use and not blamed:
        talk.to_user.append(wording.undecided(in_use))
        notes.earlier = Uses(notes.latest.turn, in_use)  # The agent may know which.
    turn, notes.latest = notes.latest.turn or talk.turn, Uses()
    for name in _demote(talk, blamed, turn):
        talk.withdraw(name)


def on_other_message(talk: Conversation) -> None:
    """What the user types while the agent works joins that turn, and judges nothing."""
    notes = talk.notes
    if notes.latest.in_use and (not talk.turn or talk.turn != notes.latest.turn):
        settle_earlier(talk)
        notes.earlier, notes.latest = notes.latest, Uses()


def settle_earlier(talk: Conversation, reply: str = "") -> None:
    """`reply` answers the user's reaction to that turn."""
    uses, talk.notes.earlier = talk.notes.earlier, Uses()
    if blamed := corrected_skills(reply, uses.in_use):
        talk.log("correction", correction=True, correction_ack=True, blamed=blamed)
        talk.notes.was_corrected = True
        # To tell the agent now would prolong its turn.
        talk.notes.is_stale |= bool(_demote(talk, blamed, uses.turn))
    else:
        talk.to_user += wording.moves(talk.record(uses.unrecorded, "clean", turn=uses.turn))


def on_session_end(talk: Conversation, is_looping: bool) -> None:
    """The user saw the work and left without objecting. After a resume they still can."""
    for uses in (talk.notes.earlier, talk.notes.latest):
        for name in uses.unrecorded:
            client.record_later(name, "clean", {"session": talk.session, "turn": uses.turn})
            talk.log("clean", skill=name)
        uses.unrecorded = []


def _demote(talk: Conversation, names: Sequence[str], turn: str) -> list[str]:
    """Returns those that may no longer load."""
    moved = talk.record(names, "corrected", turn=turn)
    for move in moved:
        talk.to_user.append(wording.demoted(move))
        talk.notes.forget(move.name)
        if talk.notes.given.get(move.name) == PROCEDURE:  # Loading it again goes by its new tier.
            del talk.notes.given[move.name]
    return [move.name for move in moved if move.tier not in places.ACTIVE_TIERS]
