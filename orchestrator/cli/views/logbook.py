"""A run's logs as chapters: one for each attempt, and for each call or check outside the tasks."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import merge
from operator import attrgetter
from pathlib import Path
from typing import Any

from orchestrator.cli.views.attempts import Attempt, attempts_in
from orchestrator.cli.views.times import clock, stamp
from orchestrator.core.text import one_line
from orchestrator.state.activity import AgentStep, steps
from orchestrator.state.journal import Journal

RAW_OUTPUT = "agent.log"
_TITLES = {"prompt.md": "Prompt", "answer.md": "Answer", RAW_OUTPUT: "All that the agent printed"}


@dataclass(frozen=True)
class Page:
    path: Path
    at: float

    @property
    def is_check(self) -> bool:
        return self.path.name not in _TITLES

    @property
    def title(self) -> str:
        return _TITLES.get(self.path.name, "Check")

    def text(self) -> str:
        return self.path.read_bytes().decode(errors="replace")


@dataclass(frozen=True)
class Chapter:
    subject: str
    """A task's id, or a phase."""
    number: int
    began: float
    pages: tuple[Page, ...]
    attempt: Attempt | None = None

    @property
    def heading(self) -> str:
        if self.attempt:
            return one_line(f"{self.subject}, attempt {self.number}: {self.attempt.title}")
        return self.subject + f", number {self.number}" * (self.number > 1)

    @property
    def verdict(self) -> str:
        attempt = self.attempt
        if attempt is None or attempt.outcome == "unfinished":
            return ""
        return f"{attempt.outcome.capitalize()}: {one_line(attempt.summary)}"

    def line(self) -> str:
        outcome = self.attempt.outcome if self.attempt else ""
        return f"{clock(self.began)}  {outcome:<10}  {self.heading}"

    def steps(self, journal: Journal) -> list[AgentStep]:
        """What the agent did, up to its answer."""
        answered = [page.at for page in self.pages if page.path.name == "answer.md"]
        until = (self.attempt and self.attempt.handed_in) or max(answered, default=float("inf"))
        # A file's time comes from a coarser clock.
        return [step for step in steps(journal, self.subject, self.began) if step.at < until + 0.05]

    def to_json(self, with_texts: bool) -> dict[str, Any]:
        attempt = self.attempt
        listed = {
            "task": attempt and attempt.task,
            "phase": None if attempt else self.subject,
            "attempt": self.number,
            "began": stamp(self.began),
            "outcome": attempt and attempt.outcome,
            "summary": attempt and attempt.summary,
        }
        if not with_texts:
            return listed
        texts = {page.path.name: page.text() for page in self.pages if not page.is_check}
        return listed | {
            "prompt": texts.get("prompt.md"),
            "answer": texts.get("answer.md"),
            "output": texts.get(RAW_OUTPUT),
            "checks": [page.text() for page in self.pages if page.is_check],
        }


def chapters_of(journal: Journal) -> list[Chapter]:
    """Oldest first. An attempt whose logs are gone still has its chapter, with no pages."""
    folders, attempts = _pages_by_folder(journal), attempts_in(journal.events)
    found = []
    for attempt in reversed(attempts):  # Where two share a folder, it holds the later one's logs.
        pages = tuple(folders.pop(attempt.log, ()))
        found.append(Chapter(attempt.task, attempt.number, attempt.began, pages, attempt))
    others = []
    for folder, its_pages in folders.items():
        phase, number = _phase_and_number(folder)
        began = min(page.at for page in its_pages)
        # An attempt that began after the journal was read is for the next reading.
        if not (folder.count("/") == 2 and began > journal.history.last_event_at - 0.05):
            others.append(Chapter(phase, number, began, tuple(its_pages)))
    # The attempts keep the journal's order, whatever the clock did between them.
    began_at = attrgetter("began")
    return list(merge(reversed(found), sorted(others, key=began_at), key=began_at))


def about(chapters: Sequence[Chapter], subject: str | None) -> list[Chapter]:
    """Letter case matters only where it tells two tasks apart."""
    if subject is None:
        return list(chapters)
    exact = [chapter for chapter in chapters if chapter.subject == subject]
    return exact or [c for c in chapters if c.subject.casefold() == subject.casefold()]


def _pages_by_folder(journal: Journal) -> dict[str, list[Page]]:
    logs, folders = journal.log_path(""), defaultdict(list)
    for path in sorted([*logs.rglob("*.md"), *logs.rglob("*.log")], key=_reading_order):
        with suppress(FileNotFoundError):  # A new run may be pruning them.
            page = Page(path, path.stat().st_mtime)
            folders[path.parent.relative_to(logs).as_posix()].append(page)
    return folders


def _reading_order(path: Path) -> tuple[int, int, str]:
    first = ("prompt.md", RAW_OUTPUT, "answer.md")
    return first.index(path.name) if path.name in first else len(first), len(path.name), path.name


def _phase_and_number(folder: str) -> tuple[str, int]:
    """`analyze/try-2` and `iteration-2` are each the second of their kind."""
    name, _, number = folder.rpartition("-")
    if not number.isdecimal():
        return folder, 1
    return name.partition("/")[0] if name.endswith("/try") else name, int(number)
