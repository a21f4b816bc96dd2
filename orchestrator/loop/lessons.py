"""Gives a run what earlier work learned, and keeps what it learns."""

import re
from dataclasses import dataclass

from orchestrator.loop.run import Run
from orchestrator.plan import Task
from orchestrator.text import shorten

_PATTERNS = re.compile(r"(?ims)^## Codebase Patterns\s*$(.*?)(?=^## |^---|\Z)")
_PATTERNS_CHARACTERS = 3000
_RECENT_CHARACTERS = 5000


@dataclass(frozen=True)
class Brief:
    text: str = ""
    ids: tuple[str, ...] = ()
    """Of the entries in it."""


def for_topic(run: Run, topic: str, commit: str) -> Brief:
    """For the analysis and the planning, which read the repository at `commit`."""
    return Brief()


def for_task(run: Run, task: Task, progress: str) -> Brief:
    patterns = _PATTERNS.search(progress)
    recent = progress[patterns.end() :] if patterns else progress
    if len(recent) > _RECENT_CHARACTERS:
        recent = recent[-_RECENT_CHARACTERS:].partition("\n")[2]
    parts = [shorten(patterns[1].strip(), _PATTERNS_CHARACTERS)] if patterns else []
    parts += [recent.strip()] if re.search(r"(?m)^(?:## |- )", recent) else []
    return Brief("\n\n".join(parts))


def learn_from_task(run: Run, task: Task) -> None:
    """As soon as it has landed."""


def learn_from_run(run: Run) -> None:
    """After the last verification. A resumed run does it again."""
