"""The JSON with which a hook answers Claude Code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from orchestrator.core.text import printable, utf16_length

Event = dict[str, Any]
Reply = dict[str, Any]

# Of longer context the model gets only the start, and a file's path.
LONGEST_CONTEXT = 10_000


def tell_user(text: str) -> Reply:
    return {"systemMessage": printable(text)}


def tell_agent(event: Event, text: str) -> Reply:
    output = {"hookEventName": event["hook_event_name"], "additionalContext": text}
    return {"hookSpecificOutput": output}


def send_on(event: Event, text: str) -> Reply:
    """Keeps the turn going. A block carries more, but is shown to the user as a problem."""
    if utf16_length(text) <= LONGEST_CONTEXT:
        return tell_agent(event, text)
    return {"decision": "block", "reason": text}


def instead_of_command(text: str) -> Reply:
    """The user sees this, and no model is called."""
    return {"decision": "block", "reason": printable(text)}


def permission(decision: str, reason: str) -> Reply:
    """The user reads the reason of an `ask`, and the agent that of a `deny`."""
    output = {"permissionDecision": decision, "permissionDecisionReason": printable(reason)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


def context_of(reply: Reply) -> str:
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))


def joined(
    event: Event, reply: Reply, to_user: Sequence[str], to_agent: Sequence[str] = ()
) -> Reply:
    """The reply, with more said after it."""
    if to_user:
        reply = reply | tell_user("\n".join(filter(None, [reply.get("systemMessage"), *to_user])))
    if to_agent:
        reply = reply | tell_agent(event, "\n\n".join(filter(None, [context_of(reply), *to_agent])))
    return reply
