"""The log of decisions, in the file and with the fields that compounded used. It has no prompts."""

import fcntl
import os
import time

from orchestrator.core.places import store_home
from orchestrator.session.skills.activity import Activity
from orchestrator.session.skills.bare_json import quoted

_LARGEST_BYTES = 2_000_000
_MOST_FILES = 20


def log_decision(session: str, turn: str, decision: str, **fields: object) -> None:
    """Once for each turn, though the plugin and `compound init` may both have a hook here."""
    what = _members({"session_id": session, "turn": turn, "decision": decision, **fields})
    path = os.path.join(store_home(), "logs", "auto_propose.jsonl")
    try:
        for folder in (store_home(), os.path.dirname(path)):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(path, "ab+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 8000))
            if turn and what.encode() in file.read():
                return
            file.write(f'{{"format": 1, "ts": {int(time.time())}, {what}}}\n'.encode())
            if size > _LARGEST_BYTES:
                os.replace(path, path + ".1")
    except OSError:  # A full or read-only home is no reason to speak up on every turn.
        pass


def log_turn(session: str, turn: str, decision: str, activity: Activity) -> None:
    log_decision(
        session,
        turn,
        decision,
        fire=decision == "nudged",
        score=activity.score,
        tool_uses=len(activity.tools),
        edit_files=sorted(activity.edited)[:_MOST_FILES],
        bash_count=activity.tools.count("Bash"),
        plan_used=activity.planned,
        recovery=activity.recovered,
    )


def _members(fields: dict[str, object]) -> str:
    return ", ".join(f'"{key}": {_value(value)}' for key, value in fields.items())


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return quoted(value) if isinstance(value, str) else str(value).lower()
