"""What each agent is doing, kept beside the logs so that any process can show it."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from orchestrator.core.text import one_line, shorten
from orchestrator.state.journal import Journal
from orchestrator.system.records import UnixTime, parse_record
from orchestrator.system.redaction import redact_output
from orchestrator.system.text import digest

ACTIVITY_VERSION = 1
_LONGEST_STEP = 200
# Enough to hold the whole of any secret that starts within the part that is kept.
_MASKED_CHARACTERS = 12_000
# An agent that floods its output gets a sample of it kept.
_STEPS_AT_ONCE = 100
_STEPS_A_SECOND = 2
_TAIL_BYTES = 4096


@dataclass(frozen=True)
class AgentStep:
    at: UnixTime
    text: str


class ActivityLog:
    """The steps of one call. `subject` is the task's id, or else the phase."""

    def __init__(self, journal: Journal, subject: str, by: str, tidy: Callable[[str], str]) -> None:
        """`tidy` takes the tree's own path out of a text."""
        self._path = _path(journal, subject)
        self._by = by
        self._tidy = tidy
        self._began = time.monotonic()
        self._kept = 0

    def add(self, text: str) -> None:
        if self._kept >= _STEPS_AT_ONCE + _STEPS_A_SECOND * (time.monotonic() - self._began):
            return
        self._kept += 1
        text = self._tidy(redact_output(text[:_MASKED_CHARACTERS]))
        text = shorten(one_line(text), _LONGEST_STEP)
        line = json.dumps({"v": ACTIVITY_VERSION, "at": time.time(), "by": self._by, "text": text})
        with suppress(OSError):  # Watching must never cost the work.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as file:
                file.write(line + "\n")


def steps(journal: Journal, subject: str, since: float) -> list[AgentStep]:
    return [step for step in _read(_path(journal, subject)) if step.at >= since]


def latest_step(journal: Journal, subject: str, since: float) -> AgentStep | None:
    tail = _read(_path(journal, subject), _TAIL_BYTES)
    return tail[-1] if tail and tail[-1].at >= since else None


def _path(journal: Journal, subject: str) -> Path:
    return journal.log_path(f"activity/{digest(subject)}.jsonl")


def _read(path: Path, tail_bytes: int | None = None) -> list[AgentStep]:
    try:
        with path.open("rb") as file:
            if tail_bytes:
                file.seek(max(0, os.fstat(file.fileno()).st_size - tail_bytes))
            lines = file.read().splitlines()
    except FileNotFoundError:
        return []
    found = []
    for line in lines:
        with suppress(ValueError):  # The first or last line may be a part.
            found.append(msgspec.convert(parse_record(line), AgentStep))
    return [step for step in found if step.text]
