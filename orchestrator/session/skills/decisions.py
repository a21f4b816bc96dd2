"""A session's decisions about skills. They run nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.core.tags import without_tags
from orchestrator.session.places import ACTIVE_TIERS
from orchestrator.session.skills.client import PROCEDURE

SECONDS_BETWEEN_NUDGES = 30 * 60
_SAVE = r"(?:please )?(?:save|remember|keep) (?:it|that|this|the rule)(?: as a rule)?"
_HERE = r"(?:but |only |just |for |in )*(?:here|this (?:project|repo|repository))(?: only)?"
_YES = re.compile(
    rf"(?:(?:yes|y|yeah|yep|yup|sure|ok|okay|do it|please do|{_SAVE})\b ?)+"
    rf"(?:please ?)?(?P<here>{_HERE} ?)?(?:please|thanks|thank you)?"
)
_YES_AND_MORE = re.compile(rf"(?:yes|yeah|yep|{_SAVE})\b")
_RESERVATION = re.compile(r"\b(?:but|not|no|don'?t|except|only|though|however|unless|rule)\b|\?")


def permission_to_load(tier: str, was_given: bool, is_looping: bool) -> str:
    """In Claude Code's words. A question would hold a loop up until somebody came back."""
    if tier not in ACTIVE_TIERS:
        return "deny"
    if tier == "autonomous" or was_given or (tier == "trusted" and is_looping):
        return "allow"
    return "deny" if is_looping else "ask"


def blamed(in_use: Sequence[str], kinds: Mapping[str, str], message: str) -> list[str]:
    """The skill that a correction is about. Where several could be, none pays for another."""
    if named := [name for name in in_use if name in re.findall(r"[\w-]+", message.lower())]:
        return named
    suspects = [name for name in in_use if kinds.get(name) == PROCEDURE] or list(in_use)
    return suspects if len(suspects) == 1 else []


@dataclass(frozen=True)
class EndedTurn:
    """A substantial turn."""

    was_corrected: bool = False
    used_procedure: bool = False
    awaits_user: bool = False
    awaits_tasks: bool = False
    was_sent_on: bool = False
    is_planning: bool = False
    seconds_since_nudge: float = SECONDS_BETWEEN_NUDGES


def reason_not_to_nudge(turn: EndedTurn) -> str | None:
    reasons = {
        "a hook prolonged the turn": turn.was_sent_on,
        "the turn followed a correction": turn.was_corrected,
        "a procedure was in use": turn.used_procedure,
        "the agent asked a question": turn.awaits_user,
        "background tasks are running": turn.awaits_tasks,
        "plan mode": turn.is_planning,
        "nudged lately": turn.seconds_since_nudge < SECONDS_BETWEEN_NUDGES,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def accepted_scope(answer: str, offered: str) -> str | None:
    """None unless the answer is a yes without reservation. "OK, now the tests" is none."""
    text = answer[:2000].strip().lower().replace("\u2019", "'")
    first, rest = [*re.split(r"[.!\n]|,? (?:and|then|now) ", text, maxsplit=1), ""][:2]
    yes = _YES.fullmatch(" ".join(re.findall(r"\w+|\?", first)))
    if not yes or _RESERVATION.search(rest):
        return None
    if re.search(r"\w", rest) and not _YES_AND_MORE.match(first):
        return None
    return "project" if yes["here"] else offered


def asks_a_question(reply: str) -> bool:
    own_words = without_tags(reply[-2000:]).strip()
    return "?" in own_words.rpartition("\n\n")[2] or "</rule-offer>" in own_words
