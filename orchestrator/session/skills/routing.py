"""Adds the skills' part to whatever the loop made of an event."""

from __future__ import annotations

from pathlib import Path

from orchestrator.core import places
from orchestrator.session.replies import Event, Reply, joined
from orchestrator.session.skills import events, loading, looping, slash, verdicts, wording
from orchestrator.session.skills.conversation import Conversation
from orchestrator.session.skills.notes import open_notes
from orchestrator.session.store import Store

_HANDLERS = {
    "SessionStart": events.on_session_start,
    "UserPromptSubmit": events.on_prompt,
    "PostToolUse": loading.after_tool,
    "Stop": events.on_stop,
    "SessionEnd": verdicts.on_session_end,
}


def with_skills(event: Event, store: Store, loop_reply: Reply) -> Reply:
    name = event["hook_event_name"]
    with open_notes(store.session) as notes:
        if name == "UserPromptExpansion" and not loop_reply:
            return slash.on_command(event, notes) or {}
        if not places.compound_command():
            return joined(event, loop_reply, _install_notice() if name == "SessionStart" else [])
        talk, loop = Conversation(event, notes, loop_reply), store.peek()
        if loop is None and store.ended is None:
            notes.applied_in_loop = []
        if name in _HANDLERS:
            _HANDLERS[name](talk, bool(store.ended or (loop and not loop.is_paused)))
        elif loop and "decision" not in loop_reply:
            looping.on_start(talk, loop)
        if store.ended:
            looping.on_end(talk, *store.ended)
        return talk.reply()


def _install_notice() -> list[str]:
    """Once for each user, however many sessions start together."""
    try:
        Path(places.install_notice_path()).touch(exist_ok=False)
    except FileExistsError:
        return []
    return [wording.how_to_install()]
