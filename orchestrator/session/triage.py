"""Tells the few events that a loop or a skill has a part in from the routine ones.

Every event passes through here, so a routine one must take little longer than Python takes to
start. Nothing that this imports uses `dataclasses` or `subprocess`, which are slow to load.
"""

from __future__ import annotations

import json
import os
import re
from typing import Any

from orchestrator.session import places
from orchestrator.session.replies import Event
from orchestrator.session.skills.corrections import is_correction
from orchestrator.session.skills.log import log_turn
from orchestrator.session.transcript import SessionTranscript

READ_CHARACTERS = 4000
"""So much of a user's message is searched for skills."""
LOAD_COMMAND = r"/?(?:compound:)?compound-load-skill"
_RAISES = r"(?:approve|trust|use|pin|unpin|restore|verify|import)(?![\w-])"
_RAISES_TRUST = (
    r"\b(?:compound|orchestrator)\b[^\n;|&]{0,200}?\sskills\s+(?:--\s+)?"
    rf"(?:{_RAISES}|[$`{{])|/compound:{_RAISES}"
    r"|\bpropose\b[^\n]{0,2000}--(?:approved|replace|force)\b"
    r"|\b(?:mv|cp|ln|rsync|tee|sqlite3)\b[^\n;|&]{0,400}(?:/compounded\b|COMPOUNDED_HOME)"
)


def needs_handling(name: str, payload: bytes) -> bool:
    """The end of a routine turn needs only its line in the log, which this writes."""
    try:
        event = json.loads(payload)
        if name in ("PreToolUse", "PostToolUse"):
            return loads_a_skill(event) or call_may_raise_trust(event)
        return _concerns_a_loop(name, event["session_id"]) or _concerns_skills(name, event)
    except Exception:  # The handlers meet the same error, and report it.
        return True


def loads_a_skill(event: Event) -> bool:
    name = str((event.get("tool_input") or {}).get("skill"))
    return event.get("tool_name") == "Skill" and bool(re.fullmatch(LOAD_COMMAND, name.strip()))


def call_may_raise_trust(event: Event) -> bool:
    call = event.get("tool_input") or {}
    return any(may_raise_trust(str(call.get(key))) for key in ("command", "prompt"))


def may_raise_trust(command: str) -> bool:
    """It knows the plain ways to say so. No pattern can know all that a shell can do."""
    unquoted = re.sub(r"""\\\n|["'\\]""", "", command)
    is_about_us = re.search("(?i)compound|orchestrator|skills", unquoted)
    return bool(is_about_us and re.search(_RAISES_TRUST, unquoted))


def skills_named_in(prompt: str) -> list[str]:
    """A name such as `deploy` is also a word, and needs "skill" in the same message."""
    text = prompt[:READ_CHARACTERS].lower()
    words = dict.fromkeys(word.strip("`'\"*()[].,;:!?") for word in text.split())
    names = [word for word in words if "-" in word] if "skill" not in text else words
    return [
        name
        for name in names
        if name[:1].isalpha() and name.replace("-", "").isalnum() and places.may_be_a_skill(name)
    ]


def _concerns_a_loop(name: str, session: str) -> bool:
    paths = places.record_path(session), places.state_path(places.project_folder(), session)
    if name == "UserPromptExpansion" or any(map(os.path.exists, paths)):
        return True
    return name == "SessionStart" and bool(places.stale_files(spare=session))


def _concerns_skills(name: str, event: Event) -> bool:
    if not places.compound_command():
        return name == "SessionStart" and not places.install_notice_path().exists()
    if name == "SessionStart":
        return places.store_has_content()
    stored = _stored_notes(event["session_id"])
    if stored.get("is_waiting"):
        return True
    if name == "UserPromptSubmit":
        prompt = event.get("prompt") or ""
        searches = stored.get("notes", {}).get("searches")
        return bool(searches or skills_named_in(prompt) or is_correction(prompt))
    return name == "Stop" and _turn_matters(event)


def _turn_matters(event: Event) -> bool:
    message = event.get("last_assistant_message") or ""
    if "<skill-used>" in message or "<rule-offer" in message:
        return True
    turn = event.get("prompt_id") or ""
    activity = SessionTranscript(event).activity(turn)
    if not activity.is_substantial:
        log_turn(event["session_id"], turn, "routine", activity)
    return activity.is_substantial


def _stored_notes(session: str) -> dict[str, Any]:
    try:
        return dict(json.loads(places.notes_path(session).read_bytes()))
    except (OSError, ValueError):
        return {}
