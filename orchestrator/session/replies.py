"""The JSON with which a hook answers Claude Code."""

from __future__ import annotations

from typing import Any

from orchestrator.session.text import printable, utf16_length

Event = dict[str, Any]
Reply = dict[str, Any]

# Of longer context the model gets only the start, and a file's path.
_LONGEST_CONTEXT = 10_000


def tell_user(text: str) -> Reply:
    return {"systemMessage": printable(text)}


def tell_agent(event: Event, text: str) -> Reply:
    output = {"hookEventName": event["hook_event_name"], "additionalContext": text}
    return {"hookSpecificOutput": output}


def send_on(event: Event, text: str) -> Reply:
    """Keeps the turn going. A block carries more, but is shown to the user as a problem."""
    if utf16_length(text) <= _LONGEST_CONTEXT:
        return tell_agent(event, text)
    return {"decision": "block", "reason": text}


def instead_of_command(text: str) -> Reply:
    """The user sees this, and no model is called."""
    return {"decision": "block", "reason": printable(text)}
