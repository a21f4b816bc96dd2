"""Keeps the memory abreast of one run, at a cost for each task that does not grow."""

import time
from collections.abc import Iterable
from contextlib import suppress

from orchestrator.learning.memory.distiller import Distiller
from orchestrator.learning.memory.documents import LENT, Document, journal_document, journals_of
from orchestrator.learning.memory.entries import tidy
from orchestrator.learning.memory.forgotten import read_forgotten
from orchestrator.learning.memory.inheritance import inherit
from orchestrator.learning.memory.journals import Asides, journal_source, task_piece
from orchestrator.learning.memory.likeness import wording_id
from orchestrator.learning.memory.logs import patterns_of
from orchestrator.learning.memory.own_logs import own_logs
from orchestrator.learning.memory.store import Known, Memory
from orchestrator.learning.memory.sync import Sync
from orchestrator.state.events import (
    Blocked,
    Fixed,
    Landed,
    Rejected,
    Reopened,
    TakenBack,
    Withdrawn,
)
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project
from orchestrator.system.redaction import without_secrets
from orchestrator.system.text import digest

_CHANGES_A_TASK = (Landed, Withdrawn, Rejected, Blocked, Reopened)
_MOST_LOOKED_UP = 40


def open_for(memory: Memory, project: Project) -> None:
    """What comes before any use of a project's memory."""
    inherit(memory, project)
    try:
        memory.hide(read_forgotten(project))
    except BadInput as error:
        project.notify(f"{error.problem} {error.fix}")


class Follower:
    def __init__(self, memory: Memory, project: Project) -> None:
        self.memory = memory
        self.patterns: list[Known] = []
        self._project = project
        self._asides = Asides()
        self._events_read = 0
        self._logs: dict[str, Document] | None = None
        self._has_log = False
        open_for(memory, project)
        self.return_lent_logs()  # Those of a run that was killed.

    def read_repository(self, base: str | None, distiller: Distiller) -> None:
        """Our logs and journals. `base` is the default branch's commit, where the run knows it."""
        self.memory.catch_up(self._project.notify)
        if self._logs is None:
            self._logs = {log.name: log for log in own_logs(self._project, base)}
            self._sync([*self._logs.values(), *journals_of(self._project)], distiller)

    def read_log(self, name: str, progress: str, base: str | None) -> None:
        """Once: what the run adds to its log comes by way of the journal. The user chose the branch
        to work on, which may be anybody's, so what only that has is lent to this run alone."""
        if self._has_log:
            return
        self.read_repository(base, by_rules := Distiller(self.memory, self._project.notify))
        known = ""
        with suppress(KeyError, BadInput):
            known = (self._logs or {})[name].read()
        added = progress.removeprefix(known)
        rest = added if added.lstrip()[:3] in ("", "## ") else progress  # Whole entries only.
        self._sync(
            [Document(LENT + name, "progress", digest(rest), time.time(), lambda: rest)], by_rules
        )
        self.patterns = self.saying(patterns_of(progress))
        self._has_log = True

    def return_lent_logs(self) -> None:
        sources = self.memory.sources_of(self.memory.project)
        if lent := [source for source in sources if source.name.startswith(LENT)]:
            self.memory.drop(lent)

    def read_events(self, journal: Journal) -> None:
        events = journal.events[self._events_read :]
        changed = {}
        for event in events:
            self._asides.note(event)
            if isinstance(event, _CHANGES_A_TASK):
                changed[event.task] = True
            elif isinstance(event, Fixed):
                changed[event.of] = True
            elif isinstance(event, TakenBack):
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
