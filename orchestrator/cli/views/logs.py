"""A run's logs as chapters: one for each attempt, and for each call or check outside the tasks."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import merge
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from orchestrator.cli.views.attempts import Attempt, attempts_in
from orchestrator.cli.views.runs import branch_of, command_of, worked_until
from orchestrator.core.text import count, one_line, shorten
from orchestrator.state.activity import AgentStep, steps
from orchestrator.state.journal import RUNS_WITH_LOGS, Journal, Journals
from orchestrator.state.plan import parse_plan
from orchestrator.state.times import clock, day, moment, stamp
from orchestrator.system.errors import BadInput

RAW_OUTPUT = "agent.log"
_TITLES = {"prompt.md": "Prompt", "answer.md": "Answer", RAW_OUTPUT: "All that the agent printed"}


@dataclass(frozen=True)
class LogFile:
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
class LogChapter:
    subject: str
    """A task's id, or a phase."""
    number: int
    began: float
    files: tuple[LogFile, ...]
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
        answered = [file.at for file in self.files if file.path.name == "answer.md"]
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
        texts = {file.path.name: file.text() for file in self.files if not file.is_check}
        return listed | {
            "prompt": texts.get("prompt.md"),
            "answer": texts.get("answer.md"),
            "output": texts.get(RAW_OUTPUT),
            "checks": [file.text() for file in self.files if file.is_check],
        }


def choose_run(journals: Journals, name: str | None, subject: str | None) -> Journal | None:
    """With no name, the latest that knows the subject. None if nothing has run."""
    if name is not None:
        # A branch also has the runs that repaired its pull request, which lack its tasks.
        named = [journal for journal in journals.newest_first() if is_named(journal, name)]
        if named:
            return next((journal for journal in named if _knows(journal, subject)), named[0])
        raise BadInput(f"No run here is called {name}.", "`compound logs --runs` lists them.")
    recent = list(islice(journals.newest_first(), RUNS_WITH_LOGS))
    # A task that is still to do must not show an earlier plan's task of the same id.
    knowing = (journal for journal in recent if _knows(journal, subject))
    with_logs = (journal for journal in recent if chapters_of(journal))
    return next(knowing, None) or next(with_logs, None) or next(iter(recent), None)


def _knows(journal: Journal, subject: str | None) -> bool:
    return bool(chapters_about(chapters_of(journal), subject)) or is_planned(journal, subject)


def choose_chapters(journal: Journal, subject: str | None, number: int | None) -> list[LogChapter]:
    everything = chapters_of(journal)
    chapters = chapters_about(everything, subject)
    if subject and not chapters and not is_planned(journal, subject):
        known = ", ".join(dict.fromkeys(chapter.subject for chapter in everything))
        raise BadInput(
            f"The run {journal.folder.name} has no task or phase called {subject}.",
            f"It has logs of: {shorten(one_line(known), 500) or 'nothing'}. "
            "For another run, see `compound logs --runs`.",
        )
    if number and number not in (chapter.number for chapter in chapters):
        raise BadInput(
            f"{subject} has no attempt {number}: it had {count(len(chapters), 'attempt')}.",
            "Leave out --attempt to see them all.",
        )
    return [chapter for chapter in chapters if number in (None, chapter.number)]


def chapters_of(journal: Journal) -> list[LogChapter]:
    """Oldest first. An attempt whose logs are gone still has its chapter, with no files."""
    folders, attempts = _files_by_folder(journal), attempts_in(journal.events)
    found = []
    for attempt in reversed(attempts):  # Where two share a folder, it holds the later one's logs.
        files = tuple(folders.pop(attempt.log, ()))
        found.append(LogChapter(attempt.task, attempt.number, attempt.began, files, attempt))
    others = []
    for folder, its_files in folders.items():
        phase, number = _phase_and_number(folder)
        began = min(file.at for file in its_files)
        # An attempt that began after the journal was read is for the next reading.
        if not (folder.count("/") == 2 and began > journal.history.last_event_at - 0.05):
            others.append(LogChapter(phase, number, began, tuple(its_files)))
    # The attempts keep the journal's order, whatever the clock did between them.
    began_at = attrgetter("began")
    return list(merge(reversed(found), sorted(others, key=began_at), key=began_at))


def chapters_about(chapters: Sequence[LogChapter], subject: str | None) -> list[LogChapter]:
    """Letter case matters only where it tells two tasks apart."""
    if subject is None:
        return list(chapters)
    exact = [chapter for chapter in chapters if chapter.subject == subject]
    return exact or [c for c in chapters if c.subject.casefold() == subject.casefold()]


def is_named(journal: Journal, name: str) -> bool:
    history = journal.history
    others = (branch_of(history), day(worked_until(history)), day(history.last_event_at))
    return journal.folder.name.startswith(name) or name in others


def is_planned(journal: Journal, subject: str | None) -> bool:
    if subject is None or (event := journal.history.plan) is None:
        return False
    return subject.casefold() in map(str.casefold, parse_plan(event.text, event.path).by_id)


def run_line(journal: Journal) -> str:
    history = journal.history
    what = f"compound {command_of(history):<7}  {branch_of(history) or ''}"
    return f"{journal.folder.name}  {moment(worked_until(history))}  {what}".rstrip()


def run_to_json(journal: Journal) -> dict[str, str | None]:
    history = journal.history
    named = {"run": journal.folder.name, "command": command_of(history)}
    return named | {"at": stamp(worked_until(history)), "branch": branch_of(history)}


def _files_by_folder(journal: Journal) -> dict[str, list[LogFile]]:
    logs, folders = journal.log_path(""), defaultdict(list)
    for path in sorted([*logs.rglob("*.md"), *logs.rglob("*.log")], key=_reading_order):
        with suppress(FileNotFoundError):  # A new run may be pruning them.
            file = LogFile(path, path.stat().st_mtime)
            folders[path.parent.relative_to(logs).as_posix()].append(file)
    return folders


def _reading_order(path: Path) -> tuple[int, int, str]:
    first = ("prompt.md", RAW_OUTPUT, "answer.md")
    return first.index(path.name) if path.name in first else len(first), len(path.name), path.name


def _phase_and_number(folder: str) -> tuple[str, int]:
    """`analyze/try-2`, `review/round-2` and `iteration-2` are each the second of their kind."""
    name, _, number = folder.rpartition("-")
    if not number.isdecimal():
        return folder, 1
    return name.partition("/")[0] if name.endswith(("/try", "/round")) else name, int(number)
