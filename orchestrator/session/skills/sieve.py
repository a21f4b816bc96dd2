"""Lets through the few events that the store has a part in. Each imports only what it needs."""

import os

from orchestrator.core import places
from orchestrator.session.skills.bare_json import string_at

READ_CHARACTERS = 4000


def may_concern_skills(event: str, payload: bytes) -> bool:
    if event in ("PreToolUse", "PostToolUse"):
        call = payload.partition(b'"tool_input"')[2].lower()
        return b"compound" in call or (b"orchestrator" in call and b"skills" in call)
    if not places.compound_command():
        return event == "SessionStart" and not os.path.exists(places.install_notice_path())
    if event == "SessionStart":
        return places.store_has_content()
    session = string_at(payload, b"session_id")
    notes = _read(places.notes_path(session))
    if b'"is_waiting": true' in notes:
        return True
    if event == "UserPromptSubmit":
        return _prompt_matters(payload, notes)
    return event == "Stop" and _turn_matters(payload, session)


def _prompt_matters(payload: bytes, notes: bytes) -> bool:
    from orchestrator.session.skills.corrections import is_correction

    prompt = string_at(payload, b"prompt")
    if not prompt:  # Too long for a glance, unless there is none.
        return b'"prompt"' in payload
    if b'"searches": true' in notes:
        return True
    return bool(named_in(prompt)) or is_correction(prompt)


def named_in(prompt: str) -> list[str]:
    """A name such as `deploy` is also a word, and needs "skill" in the same message."""
    text = prompt[:READ_CHARACTERS].lower()
    words = dict.fromkeys(word.strip("`'\"*()[].,;:!?") for word in text.split())
    names = [word for word in words if "-" in word] if "skill" not in text else words
    return [
        name
        for name in names
        if name[:1].isalpha() and name.replace("-", "").isalnum() and places.may_be_a_skill(name)
    ]


def _turn_matters(payload: bytes, session: str) -> bool:
    from orchestrator.session.skills.activity import read_activity
    from orchestrator.session.skills.log import log_turn

    if b"<skill-used>" in payload or b"<rule-offer" in payload:
        return True
    turn = string_at(payload, b"prompt_id")
    activity = read_activity(string_at(payload, b"transcript_path"), turn)
    if not activity.is_substantial:
        log_turn(session, turn, "routine", activity)
    return activity.is_substantial


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return b""
