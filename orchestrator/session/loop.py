"""`/compound-loop` and `/cancel-compound`, and what each later event does to the loop."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.core import turn_wording as wording
from orchestrator.core.checks import as_baseline, list_checks
from orchestrator.core.settings import as_number, checking_keys, find_config
from orchestrator.core.tags import read_claims
from orchestrator.core.text import count, shorten
from orchestrator.core.turn_rules import DEFAULT_PROMISE, Goal, Turn, after_turn, with_reason
from orchestrator.session.arguments import LoopRequest, Refused, parse_arguments, require_runnable
from orchestrator.session.folder import fingerprint, repository_root
from orchestrator.session.record import DamagedLoop, LoopStore, Phase, SessionLoop
from orchestrator.session.replies import (
    Event,
    Reply,
    instead_of_command,
    send_on,
    tell_agent,
    tell_user,
)
from orchestrator.session.transcript import SessionTranscript

_COMMAND = re.compile(r"(?:compound:)?(compound-loop|cancel-compound)(?!\S)")
# The next iteration brings the whole prompt, and context has a limit.
_LONGEST_REMINDER = 3000
_MEND = "Mend it, or start the loop with --no-checks."
# Claude Code lets a hook prolong this many turns in a row that called no tool.
_USUAL_BLOCK_CAP = 8
_MOST_REMEMBERED = 2000


@dataclass(frozen=True)
class CheckSettings:
    quality_checks: Sequence[str] = ()
    protected_paths: Sequence[str] = ()
    check_timeout_minutes: float = 20


def on_command(event: Event, store: LoopStore) -> Reply | None:
    command = _COMMAND.fullmatch(event["command_name"])
    if command is None:
        return None
    try:
        loop = store.load()
    except DamagedLoop:
        store.remove()
        loop = None
    if command[1] == "cancel-compound":
        return _cancel(store, loop)
    try:
        request = parse_arguments(event.get("command_args") or "")
        if request.resume:
            return _resume(event, store, loop)
        return _start(event, store, request, replaced=loop)
    except Refused as refusal:
        return instead_of_command(f"No loop was started. {refusal}")


def on_stop(event: Event, store: LoopStore, loop: SessionLoop) -> Reply | None:
    if loop.is_paused:
        return None
    goal, message = loop.goal, event.get("last_assistant_message") or ""
    claims = read_claims(message, goal.promise, told=wording.brief(goal, loop.progress))
    tasks = [str(task.get("id")) for task in event.get("background_tasks") or ()]
    awaited = [task for task in tasks if task not in loop.ignored_tasks]
    # A promise is judged at once: the task may be a server, which never ends.
    is_final = claims.promised or claims.blocked
    if awaited and not is_final:
        progress = with_reason(goal, loop.progress, claims, store.work(loop))
        store.save(replace(loop, phase=Phase.WAITING, awaited_tasks=awaited, progress=progress))
        return tell_user(
            f"The loop waits for {count(len(awaited), 'background task')}. "
            "To go on without waiting: /compound-loop --resume"
        )
    # This turn answered the user, and no background task is left to wake the loop.
    if loop.phase is Phase.ANSWERING and not is_final:
        store.save(replace(loop, phase=Phase.PAUSED))
        return tell_user(_paused(loop))
    transcript = SessionTranscript(event)
    used_tools = transcript.has_tool_call(since=loop.transcript_read_to)
    marks = transcript.marks_of_tools(since=loop.transcript_read_to)
    files = fingerprint(Path(loop.project))
    changed_files = loop.fingerprint not in ("", files) and files not in loop.seen
    is_new = not set(marks) <= set(loop.seen)
    turn = Turn(claims, used_tools, changed_files, _most_turns_without_tools(), is_new)
    step = after_turn(goal, loop.progress, turn, store.work(loop))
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
            seen=list(dict.fromkeys([loop.fingerprint, *marks, *loop.seen]))[:_MOST_REMEMBERED],
            awaited_tasks=(),
        )
    )
    brief = wording.brief(goal, step.progress, wording.objections(step))
    return tell_user(wording.going_on(goal, step)) | send_on(event, brief)


def on_prompt(event: Event, store: LoopStore, loop: SessionLoop) -> Reply | None:
    """Esc and an API error fire no Stop. They show as a new turn that the loop did not expect."""
    prompt, turn_id = event.get("prompt", ""), event.get("prompt_id", "")
    if prompt.startswith("/") and _COMMAND.match(prompt, 1):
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


def on_session_start(event: Event, store: LoopStore, loop: SessionLoop) -> Reply | None:
    if event.get("source") == "compact":
        return None if loop.is_paused else tell_agent(event, _reminder(loop))
    # A StopFailure hook cannot note the error: `claude -p` exits without waiting for it.
    if loop.is_paused or SessionTranscript(event).ends_cut_off(since=loop.transcript_read_to):
        store.save(replace(loop, phase=Phase.HALTED))
        return tell_user(_paused(loop))
    store.save(replace(loop, phase=Phase.READY))
    return tell_agent(event, _reminder(loop)) | tell_user(
        f"This session's loop is in {wording.position(loop.goal, loop.progress)}, and goes on "
        "after your next message. /cancel-compound ends it."
    )


def on_session_end(event: Event, store: LoopStore, loop: SessionLoop) -> None:
    """Whoever typed /exit or /clear had stopped the loop, and a resume must not restart it."""
    was_cut_short = loop.phase in (Phase.RUNNING, Phase.ANSWERING)
    if was_cut_short and event.get("reason") in ("prompt_input_exit", "clear"):
        store.save(replace(loop, phase=Phase.HALTED))


def read_check_settings(path: Path) -> CheckSettings:
    try:
        document = json.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"{path} cannot be read as JSON: {error}. {_MEND}") from error
    if not isinstance(document, dict):
        raise Refused(f"{path} is not a JSON object. {_MEND}")
    values = checking_keys(document)

    def strings(key: str) -> list[str]:
        items = values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise Refused(f"{path}: {key} is not a list of strings. {_MEND}")
        return [item for item in items if item.strip()]

    minutes = as_number(values.get("checkTimeoutMinutes", CheckSettings.check_timeout_minutes))
    if type(minutes) not in (int, float) or not minutes > 0:
        raise Refused(f"{path}: checkTimeoutMinutes is not a number above 0. {_MEND}")
    return CheckSettings(strings("qualityChecks"), strings("protectedPaths"), minutes)


def _reminder(loop: SessionLoop) -> str:
    prompt = shorten(loop.goal.prompt, _LONGEST_REMINDER)
    if prompt != loop.goal.prompt:
        prompt += "\n\nThat is only its start. Read the rest in .claude/compounder-*.local.md."
    return wording.brief(replace(loop.goal, prompt=prompt), loop.progress)


def _cancel(store: LoopStore, loop: SessionLoop | None) -> Reply:
    if loop is None:
        return instead_of_command("This session has no loop.")
    store.remove()
    where = wording.position(loop.goal, loop.progress)
    return instead_of_command(f"Loop cancelled in {where}. Nothing was verified.")


def _resume(event: Event, store: LoopStore, loop: SessionLoop | None) -> Reply:
    if loop is None:
        raise Refused("This session has none to resume. Start one with /compound-loop PROMPT.")
    loop = replace(
        loop,
        phase=Phase.RUNNING,
        turn_id=event.get("prompt_id", ""),
        transcript_read_to=SessionTranscript(event).end,
        progress=replace(
            loop.progress, idle_turns=0, turns_without_tools=0, turns_without_change=0
        ),
        ignored_tasks=[*loop.ignored_tasks, *loop.awaited_tasks],
        awaited_tasks=(),
    )
    store.save(loop)
    where = wording.position(loop.goal, loop.progress)
    return tell_user(f"Loop resumed in {where}.") | tell_agent(event, _reminder(loop))


def _start(
    event: Event, store: LoopStore, request: LoopRequest, replaced: SessionLoop | None
) -> Reply:
    require_runnable(request.verify)
    promise = request.promise or (DEFAULT_PROMISE if request.verify else "")
    is_checked = bool(promise) and not request.no_checks
    root, settings = (
        _settings(Path(store.project)) if is_checked else (store.project, CheckSettings())
    )
    checks = list_checks(request.verify, settings.quality_checks) if is_checked else []
    loop = SessionLoop(
        Goal(request.prompt, promise, request.limit, checks, guards_tests=is_checked),
        project=store.project,
        checks_root=root,
        started_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        protected_paths=settings.protected_paths,
        check_seconds=settings.check_timeout_minutes * 60,
        turn_id=event.get("prompt_id", ""),
        transcript_read_to=SessionTranscript(event).end,
    )
    work = store.work(loop)
    before = work.run_checks(checks)
    loop = replace(loop, goal=replace(loop.goal, checks=list(map(as_baseline, before))))
    try:
        # After the checks, since one of them may be a formatter.
        store.save_prints(work.take_prints() if is_checked else {})
        store.save(replace(loop, fingerprint=fingerprint(Path(loop.project))))
    except OSError as error:
        store.remove()
        raise Refused(f"Cannot write {error.filename}: {error.strerror}. Mend that.") from error
    notes = [wording.started(loop.goal)]
    if any(result.timed_out_after is not None for result in before):
        notes.append(
            "A check timed out, and no promise holds while it does. See checkTimeoutMinutes."
        )
    if replaced:
        notes.append("It replaces this session's earlier loop.")
    notes.append("Esc pauses it, and /cancel-compound ends it.")
    rules = wording.rules_for_agent(loop.goal, loop.progress)
    return tell_user("\n".join(notes)) | tell_agent(event, rules)


def _settings(project: Path) -> tuple[str, CheckSettings]:
    """A session that began in a subfolder uses the repository's config."""
    for root in (project, repository_root(project)):
        if root and (path := find_config(root)):
            return str(root), read_check_settings(path)
    return str(project), CheckSettings()


def _most_turns_without_tools() -> int:
    setting = os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "")
    cap = int(setting) if setting.isdecimal() else _USUAL_BLOCK_CAP
    # One to spare: the transcript is written a little late, so a call may count for the next turn.
    return max(1, cap - 1) if cap else 0


def _phase_after_prompt(phase: Phase, is_notice: bool, is_same_turn: bool) -> Phase:
    if phase is Phase.READY:
        return Phase.RUNNING
    if phase is Phase.WAITING or (phase is Phase.ANSWERING and is_same_turn):
        return Phase.RUNNING if is_notice else Phase.ANSWERING
    # What the user types while the agent works joins that turn, and steers it.
    return phase if phase is Phase.RUNNING and is_same_turn else Phase.PAUSED


def _paused(loop: SessionLoop) -> str:
    return (
        f"The loop is paused in {wording.position(loop.goal, loop.progress)}. "
        "/compound-loop --resume goes on with it, and /cancel-compound ends it."
    )
