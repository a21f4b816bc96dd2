"""Hands an event to its handler once, and lets no error of ours reach the session."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Callable, Optional

from orchestrator.core.files import write_private
from orchestrator.core.secrets import mask_outside_a_run
from orchestrator.session import places
from orchestrator.session.loop import (
    on_command,
    on_prompt,
    on_session_end,
    on_session_start,
    on_stop,
)
from orchestrator.session.record import DamagedLoop, LoopStore, SessionLoop
from orchestrator.session.replies import Event, Reply, instead_of_command, joined, tell_user
from orchestrator.session.skills.commands import before_tool
from orchestrator.session.skills.events import with_skills

_HANDLERS: dict[str, Callable[[Event, LoopStore, SessionLoop], Optional[Reply]]] = {  # noqa: UP045
    "Stop": on_stop,
    "UserPromptSubmit": on_prompt,
    "SessionStart": on_session_start,
    "SessionEnd": on_session_end,
}
_LONGEST_LOG = 200_000


def dispatch(name: str, payload: bytes) -> None:
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))  # Unwinding ends a check that is running.
    try:
        reply = _handle(payload)
    except Exception as error:
        problem = _failure(error)
        if name == "Stop":
            problem += " /compound-loop --resume goes on with a loop."
        is_command = name == "UserPromptExpansion"
        reply = instead_of_command(problem) if is_command else tell_user(problem)
    if reply:
        print(json.dumps(reply))


def _handle(payload: bytes) -> Reply | None:
    event = json.loads(payload)
    name, session = event["hook_event_name"], event["session_id"]
    if not re.fullmatch(r"[\w-]{1,100}", session):
        raise ValueError("the session's id cannot be part of a file name")
    if name in ("SessionStart", "UserPromptExpansion"):
        for path in places.stale_files(spare=session):
            with suppress(OSError):
                path.unlink()
    if name == "PreToolUse":
        return before_tool(event)
    with _first_to_see(session, event) as is_first:
        if not is_first:
            return None
        store = LoopStore(session)
        reply = _for_the_loop(event, store) or {}
        try:
            return with_skills(event, store, reply)
        except Exception as error:
            if not reply:
                raise
            return joined(event, reply, [_failure(error)])  # The loop's answer stands.


def _for_the_loop(event: Event, store: LoopStore) -> Reply | None:
    name = event["hook_event_name"]
    if name == "UserPromptExpansion":
        return on_command(event, store)
    try:
        loop = store.load() if name in _HANDLERS else None
        return _HANDLERS[name](event, store, loop) if loop else None
    except DamagedLoop as damage:
        if name == "SessionEnd":  # Nobody would see the message.
            return None
        store.remove()
        return tell_user(
            f"The loop has ended, since {damage}. Nothing was verified. "
            "Start it again with /compound-loop."
        )


@contextmanager
def _first_to_see(session: str, event: Event) -> Iterator[bool]:
    """With the plugin and `compound init` both installed, each copy gets every event.

    Two events can be equal, so one is new if it differs from the last or this copy saw the last.
    """
    this_event = hashlib.sha256(json.dumps(event, sort_keys=True).encode()).hexdigest()
    this_copy = ascii((__file__, os.environ.get("CLAUDE_PLUGIN_ROOT")))
    folder = places.private_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / f"{session}.lock").open("a+", errors="replace") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        last_event, *seen_by = file.read().split("\n")
        is_first = last_event != this_event or this_copy in seen_by
        if is_first:
            file.truncate(0)
            file.write(this_event)
        file.write(f"\n{this_copy}")
        file.flush()
        yield is_first


def _failure(error: Exception) -> str:
    return f"compound's hook failed ({type(error).__name__}). {_log_error()}"


def _log_error() -> str:
    """Returns where to read more."""
    path = places.private_folder().with_name("hooks.log")
    details = mask_outside_a_run(traceback.format_exc(), places.project_folder())
    try:
        earlier = path.read_text("utf-8", errors="replace")[-_LONGEST_LOG:] if path.exists() else ""
        write_private(path, f"{earlier}{time.strftime('%Y-%m-%d %H:%M:%S')}\n{details}\n")
    except OSError as error:
        return f"It cannot write to {path.parent}: {error.strerror}. Mend that."
    return f"The details are in {path}."
