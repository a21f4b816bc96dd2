"""One session's loop on disk. The record outside the project decides; the state file shows it."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from orchestrator.core import places
from orchestrator.core.checks import Check
from orchestrator.core.errors import Damaged
from orchestrator.core.files import write_private
from orchestrator.core.text import one_line
from orchestrator.core.turn_rules import Goal, Progress, Step
from orchestrator.session.folder import keep_state_out_of_git
from orchestrator.session.state_file import State, parse_state, render_state

RECORD_VERSION = 1
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,), "int": (int,), "float": (int, float), "bool": (bool,),
    "Sequence": (list, tuple), "Mapping": (dict,),
}  # fmt: skip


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
class Loop:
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


def _require_its_types(part: object) -> None:
    for name, annotation in type(part).__annotations__.items():
        if not isinstance(getattr(part, name), _JSON_TYPES.get(annotation.split("[")[0], object)):
            raise TypeError(f"its {name} is no {annotation}")


class Store:
    def __init__(self, session: str) -> None:
        self.session = session
        self.project = str(Path(places.project_folder()).absolute())
        self._record = Path(places.record_path(session))
        self._prints = self._record.with_suffix(".tests")
        self.ended: tuple[Loop, Step] | None = None
        """The loop that this event brought to its end."""

    def peek(self) -> Loop | None:
        """For one whose business is not to report damage."""
        try:
            return self.load()
        except Damaged:
            return None

    def load(self) -> Loop | None:
        loop = self._recorded()
        path = self._state_path()
        if not path.exists():
            if loop:
                raise Damaged(f"{path} was removed")
            return None
        try:
            state = parse_state(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise Damaged(f"{path} is damaged: {error}") from error
        if loop is None and state.is_ours:
            raise Damaged(f"{self._record}, which held its checks, is gone")
        return loop or self._adopted(state)

    def _recorded(self) -> Loop | None:
        if not self._record.exists():
            return None
        fields = self._read(self._record)
        try:
            if fields.pop("version") != RECORD_VERSION:
                raise Damaged(f"{self._record} is from another version of compound")
            goal = fields.pop("goal")
            checks = [Check(**check) for check in goal.pop("checks")]
            loop = Loop(
                goal=Goal(checks=checks, **goal),
                progress=Progress(**fields.pop("progress")),
                phase=Phase(fields.pop("phase")),
                **fields,
            )
            for part in (loop, loop.goal, loop.progress, *checks):
                _require_its_types(part)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Damaged(f"{self._record} is damaged: {error!r}") from error
        self.project = loop.project
        return loop

    def _adopted(self, state: State) -> Loop:
        """It began without checks, and nobody knows how they stood then, so it stays without."""
        goal = Goal(state.prompt, one_line(re.sub("</?promise>", "", state.promise)), state.limit)
        progress = Progress(state.iteration)
        return Loop(goal, self.project, self.project, state.started_at, progress, Phase.READY)

    def save(self, loop: Loop) -> None:
        goal, self.project = loop.goal, loop.project
        if not self._record.exists():
            keep_state_out_of_git(Path(loop.project))
        write_private(self._record, json.dumps({"version": RECORD_VERSION, **asdict(loop)}))
        state = State(
            goal.prompt, loop.progress.iteration, goal.limit, goal.promise, loop.started_at
        )
        write_private(self._state_path(), render_state(state, self.session, not loop.is_paused))

    def prints(self) -> dict[str, Any]:
        return self._read(self._prints)

    def save_prints(self, prints: dict[str, Any]) -> None:
        write_private(self._prints, json.dumps(prints))

    def end(self, loop: Loop, step: Step) -> None:
        self.remove()
        self.ended = loop, step

    def remove(self) -> None:
        for path in (self._record, self._prints, self._state_path()):
            if path.is_file():
                path.unlink()

    def _state_path(self) -> Path:
        return Path(places.state_path(self.project, self.session))

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, TypeError, ValueError) as error:
            raise Damaged(f"{path} is damaged: {error}") from error
