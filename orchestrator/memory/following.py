"""Keeps the memory abreast of one run, at a cost for each task that does not grow."""

import time
from collections.abc import Iterable

from orchestrator.journal import Journal
from orchestrator.memory.distiller import Distiller
from orchestrator.memory.documents import Document, journal_document, journals_of, logs_at
from orchestrator.memory.entries import tidy
from orchestrator.memory.journals import Asides, journal_source, task_piece
from orchestrator.memory.likeness import wording_id
from orchestrator.memory.logs import patterns_of
from orchestrator.memory.secrets import without_secrets
from orchestrator.memory.store import Known, Memory
from orchestrator.memory.sync import Sync
from orchestrator.project import Project
from orchestrator.text import digest

_CHANGES_A_TASK = ("landed", "withdrawn", "rejected", "blocked", "reopened")
_MOST_LOOKED_UP = 40


class Follower:
    def __init__(self, memory: Memory, project: Project) -> None:
        self.memory = memory
        self.patterns: list[Known] = []
        self._project = project
        self._asides = Asides()
        self._events_read = 0
        self._commit = ""
        self._has_log = False

    def read_repository(self, commit: str, distiller: Distiller, but: str = "") -> None:
        """Its logs at `commit` but for the one named, and this machine's journals."""
        self.memory.catch_up(self._project.notify)
        if commit != self._commit:
            logs = [log for log in logs_at(self._project, commit) if log.name != but]
            self._sync([*logs, *journals_of(self._project)], distiller)
            self._commit = commit

    def read_log(self, name: str, progress: str, commit: str) -> None:
        """Once: what the run adds to its log comes by way of the journal."""
        if self._has_log:
            return
        by_rules = Distiller(self.memory, self._project.notify)
        if not self._commit:
            self.read_repository(commit, by_rules, but=name)
        log = Document(name, "progress", digest(progress), time.time(), lambda: progress)
        self._sync([log], by_rules)
        self.patterns = self.saying(patterns_of(progress))
        self._has_log = True

    def read_events(self, journal: Journal) -> None:
        events = journal.events[self._events_read :]
        changed = {}
        for event in events:
            self._asides.note(event)
            if event["event"] in _CHANGES_A_TASK or event["event"] == "fixed":
                changed[event.get("task") or event["of"]] = True
            if event["event"] == "taken_back":
                self._has_log = False
        if changed:
            source = journal_source(self.memory.project, journal.folder)
            with self.memory.merging() as merger:
                for task_id in changed:
                    merger.put_piece(source, task_piece(journal, task_id, self._asides))
        self._events_read += len(events)

    def file_journal(self, journal: Journal) -> None:
        """Into the archive, which `read_events` leaves alone."""
        self._sync([journal_document(journal.folder)], Distiller(self.memory, self._project.notify))

    def saying(self, texts: Iterable[str]) -> list[Known]:
        """The entries that these went into, unless they were forgotten."""
        stored = (tidy(without_secrets(text)) for text in list(texts)[:_MOST_LOOKED_UP])
        return self.memory.by_ids(wording_id(self.memory.project, text) for text in stored)

    def _sync(self, documents: list[Document], distiller: Distiller) -> None:
        for problem in Sync(self.memory, distiller).update(documents).skipped:
            self._project.notify(f"The memory passes over a file. {problem}")
