"""What each event of a session means for the skills."""

from __future__ import annotations

import os
import time
from dataclasses import asdict, replace

from orchestrator.core import places
from orchestrator.core.tags import RuleOffer, applied_skills, read_rule_offer
from orchestrator.session.skills import client, reading, rules, verdicts, wording
from orchestrator.session.skills.activity import read_activity
from orchestrator.session.skills.conversation import Conversation
from orchestrator.session.skills.log import log_turn
from orchestrator.session.skills.notes import PROCEDURE, RULE
from orchestrator.session.skills.sieve import READ_CHARACTERS, named_in
from orchestrator.session.skills.slash import STORE_COMMAND

_MOST_NAMED = 2
_LEAST_WORDS_TO_SEARCH = 3


def on_session_start(talk: Conversation, is_looping: bool) -> None:
    if places.store_has_content():
        talk.brief()
    if talk.notes.offer:  # A yes must answer a question that is on the screen.
        talk.to_user.append(wording.offered(RuleOffer(**talk.notes.offer)))


def on_prompt(talk: Conversation, is_looping: bool) -> None:
    notes, prompt = talk.notes, talk.event.get("prompt") or ""
    if prompt.startswith("<task-notification>") or STORE_COMMAND.match(prompt, 1):
        return  # The user has not reacted to the work.
    offer, notes.offer = notes.offer, {}
    is_saved = bool(offer) and _answer_offer(talk, RuleOffer(**offer), prompt)
    corrects = not is_saved and verdicts.corrects(talk, prompt)
    if corrects:
        verdicts.on_correction(talk, prompt)
    else:
        verdicts.on_other_message(talk)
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
    scope = reading.accepted_scope(prompt, offer.scope)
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
    notes, named = talk.notes, named_in(prompt)[:_MOST_NAMED]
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


def on_stop(talk: Conversation, is_looping: bool) -> None:
    notes, event = talk.notes, talk.event
    message = event.get("last_assistant_message") or ""
    verdicts.settle_earlier(talk, message)
    applied, notes.offer = applied_skills(message, notes.given), {}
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
    if offer and not any(reading.accepted_scope(text, "user") for text in scheduled):
        notes.offer = asdict(offer)
        talk.to_user.append(wording.offered(offer))
        talk.log("rule offered", skill=offer.name, capture_kind=RULE)
    _consider_nudging(talk, message)


def _consider_nudging(talk: Conversation, message: str) -> None:
    notes, event = talk.notes, talk.event
    activity = read_activity(event.get("transcript_path") or "", talk.turn)
    ended = rules.Ended(
        was_corrected=notes.was_corrected,
        used_procedure=any(notes.given.get(name) == PROCEDURE for name in notes.latest.in_use),
        awaits_user=reading.asks_a_question(message),
        awaits_tasks=bool(event.get("background_tasks")),
        was_sent_on=bool(event.get("stop_hook_active")),
        is_planning=event.get("permission_mode") == "plan",
        seconds_since_nudge=time.time() - notes.nudged_at,
    )
    if not activity.is_substantial:
        decision = "routine"
    elif reason := rules.reason_not_to_nudge(ended):
        decision = f"no nudge: {reason}"
    elif os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-"):
        # `claude -p` prints the last reply alone, and a script wants the real one.
        decision, notes.nudged_at, notes.owes_nudge = "nudge put off", time.time(), True
    else:
        decision, notes.nudged_at = "nudged", time.time()
        talk.to_agent.append(wording.nudge())
    log_turn(talk.session, talk.turn, decision, activity)
