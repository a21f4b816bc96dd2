"""A session's decisions about skills. They run nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.core.places import ACTIVE_TIERS
from orchestrator.session.skills.notes import PROCEDURE

SECONDS_BETWEEN_NUDGES = 30 * 60
_RAISES = r"(?:approve|trust|use|pin|unpin|restore|verify|import)(?![\w-])"
_RAISES_TRUST = re.compile(
    r"\b(?:compound|orchestrator)\b[^\n;|&]{0,200}?\sskills\s+(?:--\s+)?"
    rf"(?:{_RAISES}|[$`{{])|/compound:{_RAISES}"
    r"|\bpropose\b[^\n]{0,2000}--(?:approved|replace)\b"
    r"|\b(?:mv|cp|ln|rsync|tee|sqlite3)\b[^\n;|&]{0,400}(?:/compounded\b|COMPOUNDED_HOME)"
)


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
class Ended:
    """A substantial turn."""

    was_corrected: bool = False
    used_procedure: bool = False
    awaits_user: bool = False
    awaits_tasks: bool = False
    was_sent_on: bool = False
    is_planning: bool = False
    seconds_since_nudge: float = SECONDS_BETWEEN_NUDGES


def reason_not_to_nudge(turn: Ended) -> str | None:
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


def may_raise_trust(command: str) -> bool:
    """It knows the plain ways to say so. No pattern can know all that a shell can do."""
    return bool(_RAISES_TRUST.search(re.sub(r"""\\\n|["'\\]""", "", command)))
