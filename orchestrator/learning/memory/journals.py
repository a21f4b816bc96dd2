"""Distils a run's journal. Only what the gate accepted counts as having worked."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.learning.memory import failures
from orchestrator.learning.memory.domains import domain_of_work
from orchestrator.learning.memory.entries import RULES, Entry, Piece, Source, made_safe
from orchestrator.learning.memory.rules import learning
from orchestrator.state.events import Accepted, AttemptStarted, Event, Fixed
from orchestrator.state.history import History, TaskHistory
from orchestrator.state.journal import Journal
from orchestrator.system.text import digest

_QUALITY = {"complete": "positive", "blocked": "negative", "stuck": "negative"}


def journal_source(project: str, folder: Path) -> Source:
    return Source(project, f"run {folder.name}", "journal")


class Asides:
    """What the events hold and the history does not keep."""

    def __init__(self) -> None:
        self.titles: dict[str, str] = {}
        self.diffs: dict[str, Mapping[str, str]] = {}
        """By accepted commit and error: the change that fixed it."""

    def note(self, event: Event) -> None:
        if isinstance(event, AttemptStarted):
            self.titles[event.task] = event.title
        elif isinstance(event, Fixed):
            self.diffs[event.commit] = event.diffs


def journal_pieces(journal: Journal) -> Iterator[Piece]:
    asides = Asides()
    for event in journal.events:
        asides.note(event)
    for task_id in list(journal.history.tasks):
        yield task_piece(journal, task_id, asides)
    yield _piece("priority", journal.folder.name, _decision(journal.history))


def task_piece(journal: Journal, task_id: str, asides: Asides) -> Piece:
    task = journal.history.tasks[task_id]
    if task.landed and task.accepted:
        entries = _of_done(task, task.accepted, asides)
    else:
        entries = _of_blocked(task, asides.titles.get(task_id, task_id))
    return _piece(f"task {task_id}", f"{journal.folder.name} {task_id}", entries)


def fix_sentences(task: TaskHistory, files: Sequence[str]) -> dict[str, str]:
    """By error, for the work that was handed in last."""
    summary = task.handed_in.answer.summary if task.handed_in else ""
    errors = failures.by_error(task.rejections)
    return {error: failures.fix_sentence(error, files, summary) for error in errors}


def _of_done(task: TaskHistory, accepted: Accepted, asides: Asides) -> Iterator[Entry]:
    entries = [learning(text) for text in accepted.learnings]
    if finding := accepted.finding:
        entries.append(Entry("fact", finding, domain_of_work(finding)))
    diffs = asides.diffs.get(accepted.commit, {})
    for error, sentence in fix_sentences(task, accepted.files).items():
        entries.append(replace(learning(sentence), detail=diffs.get(error, "")))
    context = " ".join([accepted.title, *accepted.files[:20]])
    return (replace(entry, day=_day(accepted), context=context) for entry in entries)


def _of_blocked(task: TaskHistory, title: str) -> Iterator[Entry]:
    if task.blocked is None:
        return
    entries = [
        learning(failures.unfixed_sentence(error, title))
        for error in list(failures.by_error(task.rejections))[-1:]
    ]
    if task.rejections and task.rejections[-1].kind == "blocked":
        text = f"The task “{title}” was given up. {task.rejections[-1].summary}"
        entries.append(Entry("lesson", text, "coding", "negative"))
    yield from (replace(entry, day=_day(task.blocked), context=title) for entry in entries)


def _decision(history: History) -> Iterator[Entry]:
    chosen, ended = history.priority, history.ended
    if chosen and ended and ended.reason in _QUALITY:
        text = f"Took up “{chosen.priority_item}”. {ended.why}"
        quality = _QUALITY[ended.reason]
        yield Entry("decision", text, "coding", quality, 3, _day(ended), context=chosen.rationale)


def _piece(slot: str, occasion: str, entries: Iterator[Entry]) -> Piece:
    safe = tuple(replace(made_safe(entry), occasion=occasion) for entry in entries)
    return Piece(slot, digest(repr(safe)), RULES, safe)


def _day(event: Event) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(event.at))
