"""Distils a run's journal. Only what the gate accepted counts as having worked."""

import time
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from orchestrator.learning.memory import failures
from orchestrator.learning.memory.cues import domain_of_work
from orchestrator.learning.memory.entries import (
    RULES,
    MemorySource,
    Sighting,
    SourcePiece,
    made_safe,
)
from orchestrator.learning.memory.rules import learning
from orchestrator.state.events import Accepted, AttemptStarted, Event, Fixed
from orchestrator.state.history import History, TaskHistory
from orchestrator.state.journal import Journal
from orchestrator.state.second_opinion import confirmed_findings
from orchestrator.system.text import digest

_OUTCOME_OF_ENDING = {"complete": "positive", "blocked": "negative", "stuck": "negative"}


def journal_source(project: str, folder: Path) -> MemorySource:
    return MemorySource(project, f"run {folder.name}", "journal")


class JournalDetails:
    """What the memory needs from the events, and `History` does not keep."""

    def __init__(self) -> None:
        self.titles: dict[str, str] = {}
        self.diffs: dict[str, Mapping[str, str]] = {}
        """By accepted commit and error: the change that fixed it."""

    def note(self, event: Event) -> None:
        if isinstance(event, AttemptStarted):
            self.titles[event.task] = event.title
        elif isinstance(event, Fixed):
            self.diffs[event.commit] = event.diffs


def journal_pieces(journal: Journal) -> Iterator[SourcePiece]:
    details = JournalDetails()
    for event in journal.events:
        details.note(event)
    for task_id in list(journal.history.tasks):
        yield task_piece(journal, task_id, details)
    yield _piece("priority", journal.folder.name, _decision(journal.history))


def task_piece(journal: Journal, task_id: str, details: JournalDetails) -> SourcePiece:
    task = journal.history.tasks[task_id]
    if task.landed and task.accepted:
        sightings = _of_done(task, task.accepted, details)
    else:
        sightings = _of_blocked(task, details.titles.get(task_id, task_id))
    findings = confirmed_findings(journal.history)
    if any(finding.task == task_id for finding in findings):
        sightings = map(_corrected, sightings)
    if repaired := [finding for finding in findings if finding.repair == task_id]:
        day = _day(journal.history.reviews[0].answer)
        lessons = (learning(failures.finding_sentence(finding)) for finding in repaired)
        sightings = chain(sightings, (replace(lesson, day=day) for lesson in lessons))
    return _piece(f"task {task_id}", f"{journal.folder.name} {task_id}", sightings)


def _corrected(sighting: Sighting) -> Sighting:
    """What flawed work says that it learned may still be true, but it did not go well."""
    return sighting if sighting.outcome == "negative" else replace(sighting, outcome="mixed")


def _of_done(task: TaskHistory, accepted: Accepted, details: JournalDetails) -> Iterator[Sighting]:
    sightings = [learning(text) for text in accepted.learnings]
    if finding := accepted.finding:
        sightings.append(Sighting("fact", finding, domain_of_work(finding)))
    diffs = details.diffs.get(accepted.commit, {})
    for error, sentence in failures.fix_sentences(task, accepted.files).items():
        fix = failures.failure_lesson(sentence, error, is_fixed=True)
        sightings.append(replace(fix, detail=diffs.get(error, "")))
    context = " ".join([accepted.title, *accepted.files[:20]])
    return (replace(sighting, day=_day(accepted), context=context) for sighting in sightings)


def _of_blocked(task: TaskHistory, title: str) -> Iterator[Sighting]:
    if task.blocked is None:
        return
    sightings = [
        failures.unfixed_lesson(error, title)
        for error in list(failures.by_error(task.rejections))[-1:]
    ]
    if task.rejections and task.rejections[-1].kind == "blocked":
        text = f"The task “{title}” was given up. {task.rejections[-1].summary}"
        sightings.append(Sighting("lesson", text, "coding", "negative"))
    yield from (replace(sighting, day=_day(task.blocked), context=title) for sighting in sightings)


def _decision(history: History) -> Iterator[Sighting]:
    chosen, ended = history.priority, history.ended
    if chosen and ended and ended.reason in _OUTCOME_OF_ENDING:
        text = f"Took up “{chosen.priority_item}”. {ended.why}"
        quality = _OUTCOME_OF_ENDING[ended.reason]
        if quality == "positive" and confirmed_findings(history):
            text, quality = f"{text} A review had to correct the work.", "mixed"
        yield Sighting(
            "decision", text, "coding", quality, 3, _day(ended), context=chosen.rationale
        )


def _piece(slot: str, occasion: str, sightings: Iterator[Sighting]) -> SourcePiece:
    safe = tuple(replace(made_safe(sighting), occasion=occasion) for sighting in sightings)
    return SourcePiece(slot, digest(repr(safe)), RULES, safe)


def _day(event: Event) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(event.at))
