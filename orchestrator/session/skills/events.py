"""What each event of a session means for the skills."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from orchestrator.core.tags import RuleOffer, applied_skills, corrected_skills, read_rule_offer
from orchestrator.core.turn_rules import LoopStep, SkillOutcome, loop_outcome
from orchestrator.session import places
from orchestrator.session.record import LoopStore, SessionLoop
from orchestrator.session.replies import Event, Reply, joined
from orchestrator.session.skills import client, commands, decisions, wording
from orchestrator.session.skills.client import PROCEDURE, RULE
from orchestrator.session.skills.commands import STORE_COMMAND
from orchestrator.session.skills.conversation import Conversation, Uses, open_notes
from orchestrator.session.skills.corrections import is_correction
from orchestrator.session.skills.log import log_turn
from orchestrator.session.transcript import SessionTranscript
from orchestrator.session.triage import READ_CHARACTERS, skills_named_in

_MOST_NAMED = 2
_LEAST_WORDS_TO_SEARCH = 3


def with_skills(event: Event, store: LoopStore, loop_reply: Reply) -> Reply:
    """Adds the skills' part to whatever the loop made of the event."""
    name = event["hook_event_name"]
    with open_notes(store.session) as notes:
        if name == "UserPromptExpansion" and not loop_reply:
            return commands.on_command(event, notes) or {}
        if not places.compound_command():
            return joined(event, loop_reply, _install_notice() if name == "SessionStart" else [])
        talk, loop = Conversation(event, notes, loop_reply), store.peek()
        if loop is None and store.ended is None:
            notes.applied_in_loop = []
        is_looping = bool(store.ended or (loop and not loop.is_paused))
        if name == "SessionStart":
            _on_session_start(talk)
        elif name == "UserPromptSubmit":
            _on_prompt(talk, is_looping)
        elif name == "PostToolUse":
            commands.after_tool(talk, is_looping)
        elif name == "Stop":
            _on_stop(talk, is_looping)
        elif name == "SessionEnd":
            _on_session_end(talk)
        elif loop and "decision" not in loop_reply:
            _on_loop_start(talk, loop)
        if store.ended:
            _on_loop_end(talk, *store.ended)
        return talk.reply()


def _install_notice() -> list[str]:
    """Once for each user, however many sessions start together."""
    try:
        places.install_notice_path().touch(exist_ok=False)
    except FileExistsError:
        return []
    return [wording.how_to_install()]


def _on_session_start(talk: Conversation) -> None:
    if places.store_has_content():
        talk.brief()
    if talk.notes.offer:  # A yes must answer a question that is on the screen.
        talk.to_user.append(wording.offered(RuleOffer(**talk.notes.offer)))


def _on_prompt(talk: Conversation, is_looping: bool) -> None:
    notes, prompt = talk.notes, talk.event.get("prompt") or ""
    if prompt.startswith("<task-notification>") or STORE_COMMAND.match(prompt, 1):
        return  # The user has not reacted to the work.
    offer, notes.offer = notes.offer, {}
    is_saved = bool(offer) and _answer_offer(talk, RuleOffer(**offer), prompt)
    corrects = not is_saved and _corrects(talk, prompt)
    if corrects:
        _on_correction(talk, prompt)
    else:
        _on_other_message(talk)
    notes.was_corrected = corrects and not is_looping
    if notes.was_corrected:
        talk.to_agent.append(wording.CORRECTED)
    if prompt.startswith("/"):
        return
    if notes.owes_nudge and not corrects and not is_looping:
        talk.to_agent.append("After this message's task: " + wording.nudge("Your last turn"))
    notes.owes_nudge = False
    if notes.is_stale:
        talk.brief()
    if not corrects:
        _load_what_fits(talk, prompt, is_looping)


def _answer_offer(talk: Conversation, offer: RuleOffer, prompt: str) -> bool:
    """Returns whether the answer was a yes."""
    scope = decisions.accepted_scope(prompt, offer.scope)
    talk.log("rule accepted" if scope else "rule dropped", skill=offer.name)
    if scope is None:
        return False
    outcome = "could not be saved, and the user was told why"
    with talk.trying(f"save the rule {offer.name}"):
        name = client.save_rule(replace(offer, scope=scope), talk.session)
        talk.notes.given[name] = RULE
        talk.to_user.append(f"Saved {name} as a verified rule for {wording.place(scope)}.")
        outcome = f"is saved as {name}, so you need not save it. {wording.HOW_TO_REPORT}"
    talk.to_agent.append(f"{wording.HEADING} The user said yes to {offer.name}. It {outcome}")
    return True


def _load_what_fits(talk: Conversation, prompt: str, is_looping: bool) -> None:
    notes, named = talk.notes, skills_named_in(prompt)[:_MOST_NAMED]
    if notes.searches and not is_looping and len(prompt.split()) >= _LEAST_WORDS_TO_SEARCH:
        with talk.trying("look for skills"):
            procedures, fitting_rules = client.relevant(prompt[:READ_CHARACTERS])
            talk.add_rules(fitting_rules)
            if new := [skill for skill in procedures if skill.name not in [*notes.listed, *named]]:
                notes.listed += [skill.name for skill in new]
                lines = [f"{wording.HEADING} {wording.HOW_TO_LOAD}", *map(wording.entry, new)]
                talk.to_agent.append("\n".join(lines))
    with talk.trying("load a skill"):
        # To be named is not yet to be in use: the message may only ask about it.
        talk.give([s for s in map(client.show, named) if s.loadable and s.kind == PROCEDURE])


def _on_stop(talk: Conversation, is_looping: bool) -> None:
    notes, event = talk.notes, talk.event
    message = event.get("last_assistant_message") or ""
    _settle_earlier(talk, message)
    notes.offer = {}
    applied = applied_skills(message, notes.given)
    if is_looping:
        notes.applied_in_loop = list(dict.fromkeys([*notes.applied_in_loop, *applied]))
        talk.log("left to the loop", applied=applied)
        return
    if applied:
        talk.put_in_use(applied, awaits_verdict=True)
        talk.log("applied", skills=applied)
    # A prompt that the agent has scheduled arrives as if the user had typed it.
    scheduled = [str(cron.get("prompt")) for cron in event.get("session_crons") or ()]
    offer = read_rule_offer(message)
    if offer and not any(decisions.accepted_scope(text, "user") for text in scheduled):
        notes.offer = asdict(offer)
        talk.to_user.append(wording.offered(offer))
        talk.log("rule offered", skill=offer.name, capture_kind=RULE)
    _consider_nudging(talk, message)


def _consider_nudging(talk: Conversation, message: str) -> None:
    notes, event = talk.notes, talk.event
    activity = SessionTranscript(event).activity(talk.turn)
    ended = decisions.EndedTurn(
        was_corrected=notes.was_corrected,
        used_procedure=any(notes.given.get(name) == PROCEDURE for name in notes.latest.in_use),
        awaits_user=decisions.asks_a_question(message),
        awaits_tasks=bool(event.get("background_tasks")),
        was_sent_on=bool(event.get("stop_hook_active")),
        is_planning=event.get("permission_mode") == "plan",
        seconds_since_nudge=time.time() - notes.nudged_at,
    )
    if not activity.is_substantial:
        decision = "routine"
    elif reason := decisions.reason_not_to_nudge(ended):
        decision = f"no nudge: {reason}"
    elif os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-"):
        # `claude -p` prints the last reply alone, and a script wants the real one.
        decision = "nudge put off"
        notes.nudged_at = time.time()
        notes.owes_nudge = True
    else:
        decision = "nudged"
        notes.nudged_at = time.time()
        talk.to_agent.append(wording.nudge())
    log_turn(talk.session, talk.turn, decision, activity)


# What the user's reaction to a turn says of the skills that were in use


def _corrects(talk: Conversation, prompt: str) -> bool:
    if prompt.startswith("/") or not is_correction(prompt):
        return False
    reply = SessionTranscript(talk.event).last_reply()
    if reply is None and not talk.notes.latest.in_use:  # The agent has done nothing yet.
        return False
    return is_correction(prompt, answers_a_question=decisions.asks_a_question(reply or ""))


def _on_correction(talk: Conversation, prompt: str) -> None:
    """No use of that turn is clean, whichever skill is to blame."""
    notes = talk.notes
    in_use = list(dict.fromkeys([*notes.latest.in_use, *notes.applied_in_loop]))
    _settle_earlier(talk)
    blamed = decisions.blamed(in_use, notes.given, prompt)
    talk.log("correction", correction=True, in_use=in_use, blamed=blamed)
    if in_use and not blamed:
        talk.to_user.append(wording.undecided(in_use))
        notes.earlier = Uses(notes.latest.turn, in_use)  # The agent may know which.
    turn, notes.latest = notes.latest.turn or talk.turn, Uses()
    for name in _demote(talk, blamed, turn):
        talk.withdraw(name)


def _on_other_message(talk: Conversation) -> None:
    """What the user types while the agent works joins that turn, and judges nothing."""
    notes = talk.notes
    if notes.latest.in_use and (not talk.turn or talk.turn != notes.latest.turn):
        _settle_earlier(talk)
        notes.earlier, notes.latest = notes.latest, Uses()


def _settle_earlier(talk: Conversation, reply: str = "") -> None:
    """`reply` answers the user's reaction to that turn."""
    uses, talk.notes.earlier = talk.notes.earlier, Uses()
    if blamed := corrected_skills(reply, uses.in_use):
        talk.log("correction", correction=True, correction_ack=True, blamed=blamed)
        talk.notes.was_corrected = True
        # To tell the agent now would prolong its turn.
        talk.notes.is_stale |= bool(_demote(talk, blamed, uses.turn))
    else:
        talk.to_user += wording.moves(talk.record(uses.unrecorded, "clean", turn=uses.turn))


def _on_session_end(talk: Conversation) -> None:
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


# `/compound-loop` gets the procedures that fit, and its checks say how their use went


def _on_loop_start(talk: Conversation, loop: SessionLoop) -> None:
    """Also when it is resumed."""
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


def _on_loop_end(talk: Conversation, loop: SessionLoop, step: LoopStep) -> None:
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
