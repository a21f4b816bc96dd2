"""The log of decisions, in the file and with the fields that compounded used. It has no prompts."""

import fcntl
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from orchestrator.core.settings import store_home
from orchestrator.session.transcript import TurnActivity

_LARGEST_BYTES = 2_000_000
_MOST_FILES = 20


def log_decision(session: str, turn: str, decision: str, **fields: object) -> None:
    """Once for each turn, though the plugin and `compound init` may both have a hook here."""
    facts = {"session_id": session, "turn": turn, "decision": decision, **fields}
    line = json.dumps({"format": 1, "ts": int(time.time()), **facts})
    home = Path(store_home())
    path = home / "logs" / "auto_propose.jsonl"
    with suppress(OSError):  # A full or read-only home is no reason to speak up on every turn.
        for folder in (home, path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("ab+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 8000))
            if turn and json.dumps(facts).removeprefix("{").encode() in file.read():
                return
            file.write(f"{line}\n".encode())
            if size > _LARGEST_BYTES:
                path.replace(f"{path}.1")


def log_turn(session: str, turn: str, decision: str, activity: TurnActivity) -> None:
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
