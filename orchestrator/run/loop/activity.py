"""What each agent is doing, kept beside the logs so that any process can show it."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.core.text import one_line, shorten
from orchestrator.state.journal import Journal
from orchestrator.system.records import faults_of, parse_record
from orchestrator.system.redaction import redact_output
from orchestrator.system.text import digest

if TYPE_CHECKING:
    from orchestrator.adapters.agents.protocol import Agent, Transcript

ACTIVITY_VERSION = 1
_LONGEST_STEP = 200
# Enough to hold the whole of any secret that starts within the part that is kept.
_MASKED_CHARACTERS = 12_000
# An agent that floods its output gets a sample of it kept.
_STEPS_AT_ONCE = 100
_STEPS_A_SECOND = 2
_TAIL_BYTES = 4096


@dataclass(frozen=True)
class Step:
    at: float
    text: str


def following(
    journal: Journal, subject: str, agent: "Agent", transcript: "Transcript",
    relative: Callable[[str], str] = str,
) -> Callable[[bytes], bool]:  # fmt: skip
    """Returns the reader of the agent's lines. `subject` is the task's id, or else the phase.
    `relative` takes the tree's own path out of a text."""
    path, began, kept = _path(journal, subject), time.monotonic(), 0

    def read(line: bytes) -> bool:
        nonlocal kept
        is_last = transcript.feed(line)
        allowed = _STEPS_AT_ONCE + _STEPS_A_SECOND * (time.monotonic() - began)
        if kept < allowed and (text := transcript.doing()):
            kept += 1
            _append(path, agent.name, relative(redact_output(text[:_MASKED_CHARACTERS])))
        return is_last

    return read


def steps(journal: Journal, subject: str, since: float) -> list[Step]:
    return [step for step in _read(_path(journal, subject)) if step.at >= since]


def latest_step(journal: Journal, subject: str, since: float) -> Step | None:
    tail = _read(_path(journal, subject), _TAIL_BYTES)
    return tail[-1] if tail and tail[-1].at >= since else None


def _path(journal: Journal, subject: str) -> Path:
    return journal.log_path(f"activity/{digest(subject)}.jsonl")


def _append(path: Path, by: str, text: str) -> None:
    text = shorten(one_line(text), _LONGEST_STEP)
    line = json.dumps({"v": ACTIVITY_VERSION, "at": time.time(), "by": by, "text": text})
    with suppress(OSError):  # Watching must never cost the work.
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(line + "\n")


def _read(path: Path, tail_bytes: int | None = None) -> list[Step]:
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
            if not faults_of(item := parse_record(line), "step") and item["text"]:
                found.append(Step(item["at"], item["text"]))
    return found
