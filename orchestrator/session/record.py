"""One session's loop on disk. The record outside the project decides; the state file shows it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

from orchestrator.core.checks import GoalCheck
from orchestrator.core.files import write_private
from orchestrator.core.text import one_line
from orchestrator.core.turn_rules import Goal, LoopStep, Progress
from orchestrator.session import places
from orchestrator.session.folder import FolderWork, keep_state_out_of_git
from orchestrator.session.guard import ChangeGuard, Prints

RECORD_VERSION = 1
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,), "int": (int,), "float": (int, float), "bool": (bool,),
    "Sequence": (list, tuple), "Mapping": (dict,),
}  # fmt: skip
_STATE_FORMAT = 1
_LAYOUT = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*\n(.*)", re.DOTALL)


class DamagedLoop(Exception):
    """A loop's files cannot be used, so it ends."""


class Phase(str, Enum):
    RUNNING = "running"
    WAITING = "waiting"
    """For background tasks."""
    ANSWERING = "answering"
    """The user wrote while it was waiting."""
    READY = "ready"
    """It goes on after the user's next message, as it does in a resumed session."""
    HALTED = "halted"
    """Paused, and the user is to be told so at their next message."""
    PAUSED = "paused"


@dataclass(frozen=True)
class SessionLoop:
    goal: Goal
    project: str
    checks_root: str
    started_at: str
    progress: Progress = field(default_factory=Progress)
    phase: Phase = Phase.RUNNING
    protected_paths: Sequence[str] = ()
    check_seconds: float = 0
    turn_id: str = ""
    transcript_read_to: int = 0
    fingerprint: str = ""
    awaited_tasks: Sequence[str] = ()
    ignored_tasks: Sequence[str] = ()
    seen: Sequence[str] = ()
    """The earlier fingerprints, and the marks of the tools' calls and results."""

    @property
    def is_paused(self) -> bool:
        return self.phase in (Phase.HALTED, Phase.PAUSED)


@dataclass(frozen=True)
class StateFile:
    """`.claude/compounder-<session>.local.md`, in compounder's format with one key added."""

    prompt: str
    iteration: int
    limit: int
    promise: str
    started_at: str
    is_ours: bool = True
    """False for a loop that compounder began."""


class LoopStore:
    def __init__(self, session: str) -> None:
        self.session = session
        self.project = str(places.project_folder().absolute())
        self._record = places.record_path(session)
        self._prints = self._record.with_suffix(".tests")
        self.ended: tuple[SessionLoop, LoopStep] | None = None
        """The loop that this event brought to its end."""

    def peek(self) -> SessionLoop | None:
        """Like `load`, but a damaged loop counts as none."""
        try:
            return self.load()
        except DamagedLoop:
            return None

    def load(self) -> SessionLoop | None:
        loop = self._recorded()
        path = self._state_path()
        if not path.exists():
            if loop:
                raise DamagedLoop(f"{path} was removed")
            return None
        try:
            state = parse_state(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise DamagedLoop(f"{path} is damaged: {error}") from error
        if loop is None and state.is_ours:
            raise DamagedLoop(f"{self._record}, which held its checks, is gone")
        return loop or self._adopted(state)

    def _recorded(self) -> SessionLoop | None:
        if not self._record.exists():
            return None
        fields = self._read(self._record)
        try:
            if fields.pop("version") != RECORD_VERSION:
                raise DamagedLoop(f"{self._record} is from another version of compound")
            goal = fields.pop("goal")
            checks = [GoalCheck(**check) for check in goal.pop("checks")]
            loop = SessionLoop(
                goal=Goal(checks=checks, **goal),
                progress=Progress(**fields.pop("progress")),
                phase=Phase(fields.pop("phase")),
                **fields,
            )
            for part in (loop, loop.goal, loop.progress, *checks):
                _require_its_types(part)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise DamagedLoop(f"{self._record} is damaged: {error!r}") from error
        self.project = loop.project
        return loop

    def _adopted(self, state: StateFile) -> SessionLoop:
        """It began without checks, and nobody knows how they stood then, so it stays without."""
        goal = Goal(state.prompt, one_line(re.sub("</?promise>", "", state.promise)), state.limit)
        progress = Progress(state.iteration)
        return SessionLoop(
            goal, self.project, self.project, state.started_at, progress, Phase.READY
        )

    def save(self, loop: SessionLoop) -> None:
        self.project = loop.project
        goal = loop.goal
        if not self._record.exists():
            keep_state_out_of_git(Path(loop.project))
        write_private(self._record, json.dumps({"version": RECORD_VERSION, **asdict(loop)}))
        state = StateFile(
            goal.prompt, loop.progress.iteration, goal.limit, goal.promise, loop.started_at
        )
        write_private(self._state_path(), render_state(state, self.session, not loop.is_paused))

    def work(self, loop: SessionLoop) -> FolderWork:
        commands = [check.command for check in loop.goal.checks]
        folder = os.path.relpath(loop.project, loop.checks_root)
        return FolderWork(
            Path(loop.project),
            Path(loop.checks_root),
            ChangeGuard(commands, loop.protected_paths, folder),
            partial(self._read, self._prints),
            loop.check_seconds,
        )

    def save_prints(self, prints: Prints) -> None:
        write_private(self._prints, json.dumps(prints))

    def end(self, loop: SessionLoop, step: LoopStep) -> None:
        self.remove()
        self.ended = loop, step

    def remove(self) -> None:
        for path in (self._record, self._prints, self._state_path()):
            if path.is_file():
                path.unlink()

    def _state_path(self) -> Path:
        return places.state_path(Path(self.project), self.session)

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, TypeError, ValueError) as error:
            raise DamagedLoop(f"{path} is damaged: {error}") from error


def render_state(state: StateFile, session: str, active: bool) -> str:
    # Compounder puts quotes around the promise, and escapes nothing inside them.
    promise = f'"{state.promise}"' if state.promise else "null"
    return (
        f"---\nactive: {str(active).lower()}\niteration: {state.iteration}\n"
        f"max_iterations: {state.limit}\ncompletion_promise: {promise}\n"
        f'session_id: "{session}"\nstarted_at: "{state.started_at}"\nformat: {_STATE_FORMAT}\n'
        f"---\n\n{state.prompt}\n"
    )


def parse_state(text: str) -> StateFile:
    """Raises ValueError with the fault."""
    layout = _LAYOUT.fullmatch(text)
    if not layout:
        raise ValueError("it has no front matter between two `---` lines")
    pairs = (line.partition(":") for line in layout[1].split("\n"))
    fields = {key: value.strip() for key, _, value in pairs}
    for key in ("iteration", "max_iterations"):
        if not re.fullmatch("[0-9]{1,18}", fields.get(key, "")):
            raise ValueError(f"its `{key}` is not a whole number")
    if not layout[2].strip():
        raise ValueError("it holds no prompt")
    promise = fields.get("completion_promise", "null")
    return StateFile(
        prompt=layout[2].strip(),
        iteration=int(fields["iteration"]),
        limit=int(fields["max_iterations"]),
        promise="" if promise == "null" else _unquoted(promise),
        started_at=_unquoted(fields.get("started_at", "")),
        is_ours="format" in fields,
    )


def _require_its_types(part: object) -> None:
    for name, annotation in type(part).__annotations__.items():
        if not isinstance(getattr(part, name), _JSON_TYPES.get(annotation.split("[")[0], object)):
            raise TypeError(f"its {name} is no {annotation}")


def _unquoted(value: str) -> str:
    return re.sub(r'^"(.*)"$', r"\1", value)
