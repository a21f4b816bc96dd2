"""What each event of a session does to its loop."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from orchestrator.core import turn_wording as wording
from orchestrator.core.tags import read_claims
from orchestrator.core.text import count
from orchestrator.core.turn_rules import Turn, after_turn, with_reason
from orchestrator.session.commands import COMMAND, reminder
from orchestrator.session.folder import fingerprint
from orchestrator.session.in_place import InPlace
from orchestrator.session.novelty import remembering
from orchestrator.session.replies import Event, Reply, send_on, tell_agent, tell_user
from orchestrator.session.store import Loop, Phase, Store
from orchestrator.session.transcript import Transcript

# So many times in a row Claude Code lets a hook send on a turn that called no tool.
_USUAL_BLOCK_CAP = 8


def on_stop(event: Event, store: Store, loop: Loop) -> Reply | None:
    if loop.is_paused:
        return None
    goal, message = loop.goal, event.get("last_assistant_message") or ""
    claims = read_claims(message, goal.promise, told=wording.brief(goal, loop.progress))
    tasks = [str(task.get("id")) for task in event.get("background_tasks") or ()]
    awaited = [task for task in tasks if task not in loop.ignored_tasks]
    # A promise is judged at once: the task may be a server, which never ends.
    is_final = claims.promised or claims.blocked
    if awaited and not is_final:
        progress = with_reason(goal, loop.progress, claims, InPlace(store, loop))
        store.save(replace(loop, phase=Phase.WAITING, awaited_tasks=awaited, progress=progress))
        return tell_user(
            f"The loop waits for {count(len(awaited), 'background task')}. "
            "To go on without waiting: /compound-loop --resume"
        )
    # No notice will come, and this turn was the user's.
    if loop.phase is Phase.ANSWERING and not is_final:
        store.save(replace(loop, phase=Phase.PAUSED))
        return tell_user(_paused(loop))
    transcript = Transcript(event)
    used_tools = transcript.has_tool_call(since=loop.transcript_read_to)
    marks = transcript.marks_of_tools(since=loop.transcript_read_to)
    files = fingerprint(Path(loop.project))
    changed_files = loop.fingerprint not in ("", files) and files not in loop.seen
    is_new = not set(marks) <= set(loop.seen)
    turn = Turn(claims, used_tools, changed_files, _most_turns_without_tools(), is_new)
    step = after_turn(goal, loop.progress, turn, InPlace(store, loop))
    if step.ending:
        store.end(loop, step)
        running = f"\nStill running: {count(len(tasks), 'background task')}." if tasks else ""
        return tell_user(wording.ended(step) + running)
    if step.examination.results:  # What a check writes is not the agent's progress.
        files = fingerprint(Path(loop.project))
    # A typed command waits for the turn's end, which a loop would put off for ever.
    if transcript.has_queued_cancel(since=loop.transcript_read_to):
        store.save(replace(loop, phase=Phase.PAUSED))
        return tell_user(_paused(loop))
    store.save(
        replace(
            loop,
            progress=step.progress,
            phase=Phase.RUNNING,
            turn_id=event.get("prompt_id", ""),
            transcript_read_to=transcript.end,
            fingerprint=files,
            seen=remembering(loop.seen, [loop.fingerprint, *marks]),
            awaited_tasks=(),
        )
    )
    brief = wording.brief(goal, step.progress, wording.objections(step))
    return tell_user(wording.going_on(goal, step)) | send_on(event, brief)


def _most_turns_without_tools() -> int:
    setting = os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "")
    cap = int(setting) if setting.isdecimal() else _USUAL_BLOCK_CAP
    # One to spare: the transcript is written a little late, so a call may count for the next turn.
    return max(1, cap - 1) if cap else 0


def on_prompt(event: Event, store: Store, loop: Loop) -> Reply | None:
    """Esc and an API error fire no Stop. They show as a new turn that the loop did not expect."""
    prompt, turn_id = event.get("prompt", ""), event.get("prompt_id", "")
    if prompt.startswith("/") and COMMAND.match(prompt, 1):
        return None
    phase = _phase_after_prompt(
        loop.phase,
        is_notice=prompt.startswith("<task-notification>"),
        is_same_turn=bool(turn_id) and turn_id == loop.turn_id,
    )
    if phase is loop.phase:
        return None
    store.save(replace(loop, phase=phase, turn_id=turn_id))
    if phase is not Phase.PAUSED:
        return None
    note = "The compound loop is paused. Attend to this message alone, and not to the loop's task."
    return tell_user(_paused(loop)) | tell_agent(event, note)


def _phase_after_prompt(phase: Phase, is_notice: bool, is_same_turn: bool) -> Phase:
    if phase is Phase.READY:
        return Phase.RUNNING
    if phase is Phase.WAITING or (phase is Phase.ANSWERING and is_same_turn):
        return Phase.RUNNING if is_notice else Phase.ANSWERING
    # What the user types while the agent works joins that turn, and steers it.
    return phase if phase is Phase.RUNNING and is_same_turn else Phase.PAUSED


def on_session_start(event: Event, store: Store, loop: Loop) -> Reply | None:
    if event.get("source") == "compact":
        return None if loop.is_paused else tell_agent(event, reminder(loop))
    # A StopFailure hook cannot note the error: `claude -p` exits without waiting for it.
    if loop.is_paused or Transcript(event).ends_cut_off(since=loop.transcript_read_to):
        store.save(replace(loop, phase=Phase.HALTED))
        return tell_user(_paused(loop))
    store.save(replace(loop, phase=Phase.READY))
    return tell_agent(event, reminder(loop)) | tell_user(
        f"This session's loop is in {wording.position(loop.goal, loop.progress)}, and goes on "
        "after your next message. /cancel-compound ends it."
    )


def on_session_end(event: Event, store: Store, loop: Loop) -> None:
    """Whoever typed /exit or /clear had stopped the loop, and a resume must not restart it."""
    was_cut_short = loop.phase in (Phase.RUNNING, Phase.ANSWERING)
    if was_cut_short and event.get("reason") in ("prompt_input_exit", "clear"):
        store.save(replace(loop, phase=Phase.HALTED))


def _paused(loop: Loop) -> str:
    return (
        f"The loop is paused in {wording.position(loop.goal, loop.progress)}. "
        "/compound-loop --resume goes on with it, and /cancel-compound ends it."
    )
