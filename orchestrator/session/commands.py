"""`/compound-loop` and `/cancel-compound`."""

from __future__ import annotations

import re
import time
from dataclasses import replace
from pathlib import Path

from orchestrator.core import turn_wording as wording
from orchestrator.core.checks import as_baseline, list_checks
from orchestrator.core.errors import Damaged, Refused
from orchestrator.core.settings import Settings, find_config, read_settings
from orchestrator.core.text import shorten
from orchestrator.core.turn_rules import DEFAULT_PROMISE, Goal
from orchestrator.session.arguments import Request, parse_arguments, require_runnable
from orchestrator.session.folder import fingerprint, repository_root
from orchestrator.session.in_place import InPlace
from orchestrator.session.replies import Event, Reply, instead_of_command, tell_agent, tell_user
from orchestrator.session.store import Loop, Phase, Store
from orchestrator.session.transcript import Transcript

COMMAND = re.compile(r"(?:compound:)?(compound-loop|cancel-compound)(?!\S)")
# The next iteration brings the whole prompt, and context has a limit.
_LONGEST_REMINDER = 3000


def on_command(event: Event, store: Store) -> Reply | None:
    command = COMMAND.fullmatch(event["command_name"])
    if command is None:
        return None
    try:
        loop = store.load()
    except Damaged:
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


def reminder(loop: Loop) -> str:
    prompt = shorten(loop.goal.prompt, _LONGEST_REMINDER)
    if prompt != loop.goal.prompt:
        prompt += "\n\nThat is only its start. Read the rest in .claude/compounder-*.local.md."
    return wording.brief(replace(loop.goal, prompt=prompt), loop.progress)


def _cancel(store: Store, loop: Loop | None) -> Reply:
    if loop is None:
        return instead_of_command("This session has no loop.")
    store.remove()
    where = wording.position(loop.goal, loop.progress)
    return instead_of_command(f"Loop cancelled in {where}. Nothing was verified.")


def _resume(event: Event, store: Store, loop: Loop | None) -> Reply:
    if loop is None:
        raise Refused("This session has none to resume. Start one with /compound-loop PROMPT.")
    loop = replace(
        loop,
        phase=Phase.RUNNING,
        turn_id=event.get("prompt_id", ""),
        transcript_read_to=Transcript(event).end,
        progress=replace(
            loop.progress, idle_turns=0, turns_without_tools=0, turns_without_change=0
        ),
        ignored_tasks=[*loop.ignored_tasks, *loop.awaited_tasks],
        awaited_tasks=(),
    )
    store.save(loop)
    where = wording.position(loop.goal, loop.progress)
    return tell_user(f"Loop resumed in {where}.") | tell_agent(event, reminder(loop))


def _start(event: Event, store: Store, request: Request, replaced: Loop | None) -> Reply:
    require_runnable(request.verify)
    promise = request.promise or (DEFAULT_PROMISE if request.verify else "")
    is_checked = bool(promise) and not request.no_checks
    root, settings = _settings(Path(store.project)) if is_checked else (store.project, Settings())
    checks = list_checks(request.verify, settings.quality_checks) if is_checked else []
    loop = Loop(
        Goal(request.prompt, promise, request.limit, checks, guards_tests=is_checked),
        project=store.project,
        checks_root=root,
        started_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        protected_paths=settings.protected_paths,
        check_seconds=settings.check_timeout_minutes * 60,
        turn_id=event.get("prompt_id", ""),
        transcript_read_to=Transcript(event).end,
    )
    work = InPlace(store, loop)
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


def _settings(project: Path) -> tuple[str, Settings]:
    """A session that began in a subfolder uses the repository's config."""
    for root in (project, repository_root(project)):
        if root and (path := find_config(root)):
            return str(root), read_settings(path)
    return str(project), Settings()
