"""Gives a run what earlier work learned, and keeps what it learns. It can never stop the run."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TypeVar

from orchestrator.learning.memory import failures
from orchestrator.learning.memory.archive import memory_folder
from orchestrator.learning.memory.asking import Asker, synthesis
from orchestrator.learning.memory.briefs import BriefParts, brief
from orchestrator.learning.memory.entries import MemoryEntry, tidy
from orchestrator.learning.memory.index import DamagedIndex, discard_index, explaining_failures
from orchestrator.learning.memory.journals import JournalDetails, journal_source, task_piece
from orchestrator.learning.memory.likeness import wording_id
from orchestrator.learning.memory.opening import open_memory
from orchestrator.learning.memory.rules import patterns_of
from orchestrator.learning.memory.sources import (
    LENT,
    SourceFile,
    journal_file,
    journal_files,
    own_logs,
)
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import MemorySync
from orchestrator.learning.skills.changes import propose_lesson
from orchestrator.state.events import (
    Blocked,
    FindingsTried,
    Fixed,
    Landed,
    Learned,
    Rejected,
    Reopened,
    TakenBack,
    Withdrawn,
)
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput, CompoundError, InvalidAnswer, LimitReached
from orchestrator.system.git import GitError
from orchestrator.system.identity import Identity
from orchestrator.system.project import Project
from orchestrator.system.redaction import without_secrets
from orchestrator.system.text import digest

TIMES_FOR_A_SKILL = 3
_PATIENCE_SECONDS = 3
_MOST_DISTILLING_CALLS = 10
_MOST_FILES_COMPARED = 100
_MOST_DEPENDENCIES_HEARD = 3
_MOST_LOOKED_UP = 40
_CHANGES_A_TASK = (Landed, Withdrawn, Rejected, Blocked, Reopened)

T = TypeVar("T")
PatchBetween = Callable[[str, str, Sequence[str]], bytes]
"""Gives the patch between two git trees, in some files."""


@dataclass(frozen=True)
class Brief:
    text: str = ""
    ids: tuple[str, ...] = ()
    """Of the entries in it."""


class RunMemory:
    """All the jobs of a run share one, each from its own thread."""

    def __init__(
        self,
        project: Project,
        journal: Journal,
        here: Identity,
        asker_for: Callable[[str, str], Asker | None],
    ) -> None:
        """`asker_for` takes a phase and a commit, and gives the model that the config names."""
        self._project = project
        self._journal = journal
        self._history = journal.history
        self._here = here
        self._asker_for = asker_for
        self._lock = threading.Lock()
        self._feed: _MemoryFeed | None = None
        self._was_rebuilt = False
        self._is_given_up = False

    def for_topic(self, topic: str, commit: str) -> Brief:
        """For the analysis and the planning, which read the repository at `commit`."""

        def recall(feed: _MemoryFeed) -> BriefParts:
            base = commit if self._history.command == "run" else None
            feed.read_repository(base, self._asker_for("distill", commit))
            return brief(feed.memory, topic, feed.patterns)

        given = _brief(self._use(recall))
        if given.text and (asker := self._asker_for("brief", commit)):
            try:
                summary = synthesis(asker, "brief", task=topic[:4000], brief=given.text)
                return replace(given, text=f"In short: {summary}\n\n{given.text}")
            except InvalidAnswer as invalid:
                self._project.notify(f"The brief goes without a synthesis. {invalid}")
        return given

    def for_task(self, task: Task, progress: str) -> Brief:
        history = self._history
        needed = (task.depends_on or ())[-_MOST_DEPENDENCIES_HEARD:]
        records = [history.tasks[name] for name in needed if name in history.tasks]
        before = [*(record.accepted for record in records if record.landed), *history.accepted[-1:]]
        handed_on = [text for event in before if event for text in event.learnings]
        about = " ".join([task.title, task.description, *task.criteria, *task.may_change])

        def recall(feed: _MemoryFeed) -> BriefParts:
            assert history.branch
            feed.read_events(self._journal)
            base = history.branch.fork if history.is_whole_run else None
            feed.read_log(self._log_name, progress, base)
            rejection = history.tasks[task.id].last_rejection
            return brief(feed.memory, about, feed.patterns, feed.entries_of(handed_on), rejection)

        return _brief(self._use(recall))

    def learn_from_task(self, task: Task, diff: PatchBetween) -> None:
        """Call it as soon as the task has landed."""
        self._record_fixes(task, diff)
        self._use(lambda feed: feed.read_events(self._journal))

    def learn_from_run(self) -> None:
        """Call it after the last verification. A resumed run does it again."""
        journal = self._journal

        def take_stock(feed: _MemoryFeed) -> tuple[list[MemoryEntry], dict[str, MemoryEntry]]:
            memory = feed.memory
            feed.archive_journal(journal)
            feed.drop_lent_logs()
            source = journal_source(memory.project, journal.folder)
            recurring = filter(_could_be_a_skill, memory.sighted_in(source))
            new = memory.sighted_in(source, and_only_in=self._log_name)
            return new, {memory.first_id(entry): entry for entry in recurring}

        new, recurring = self._use(take_stock) or ([], {})
        self._close()
        told = {text for event in journal.events_of(Learned) for text in event.lessons}
        if texts := [e.text for e in new if e.text not in told and e.category != "decision"]:
            journal.record(Learned(tuple(texts)))
        for key, entry in recurring.items():
            evidence = {"run": journal.folder.name, "why": f"It was learned {entry.count} times."}
            with suppress(CompoundError, OSError):  # The run reports a broken skill store itself.
                propose_lesson(entry.text, here=self._here, key=key, evidence=evidence)

    def _use(self, work: Callable[["_MemoryFeed"], T]) -> T | None:
        """One thread at a time. None if the memory cannot be used.

        If the index is damaged, `work` is done a second time, with a rebuilt one.
        """
        with self._lock:
            while not self._is_given_up:
                try:
                    with explaining_failures(memory_folder()):
                        return work(self._feed or self._open())
                except LimitReached:
                    raise
                except Exception as error:  # Damage to a file can surface as any error at all.
                    self._recover(error)
            return None

    def _open(self) -> "_MemoryFeed":
        project = self._project
        memory = open_memory(self._here, project, project.notify, _PATIENCE_SECONDS)
        self._feed = _MemoryFeed(memory, project)
        self._feed.drop_lent_logs()  # A run that was killed leaves its own behind.
        return self._feed

    def _close(self) -> None:
        if self._feed:
            self._feed.memory.close()
        self._feed = None

    def _recover(self, error: Exception) -> None:
        self._close()
        folder = memory_folder()
        problem = error.problem if isinstance(error, CompoundError) else f"{folder}: {error}."
        if isinstance(error, DamagedIndex) and not self._was_rebuilt:
            self._project.notify(f"{problem} It is being rebuilt.")
            self._was_rebuilt = True
            with suppress(OSError):  # Then it fails again, and is given up.
                discard_index(folder)
        else:
            self._project.notify(
                f"{problem} This run goes on without a memory, and a later one takes in what it "
                "learns."
            )
            self._is_given_up = True

    @property
    def _log_name(self) -> str:
        plan = self._history.plan.path if self._history.plan else "prd.json"
        return str(PurePosixPath(plan).with_name("progress.txt"))

    def _record_fixes(self, task: Task, diff: PatchBetween) -> None:
        """The rejected trees vanish with the run, so the journal keeps how they differed."""
        record, diffs = self._history.tasks[task.id], {}
        if not (accepted := record.accepted) or not accepted.files:
            return
        for error, rejection in failures.by_error(record.rejections).items():
            if rejection.work and rejection.kind != "secret":
                files = accepted.files[:_MOST_FILES_COMPARED]
                with suppress(GitError):  # A tree that was rejected before a restart is gone.
                    patch = diff(rejection.work, accepted.commit, files)
                    diffs[error] = failures.diff_excerpt(patch.decode(errors="replace"))
        if diffs:
            self._journal.record(Fixed(task.id, accepted.commit, diffs))


class _MemoryFeed:
    """Feeds a run's logs and events into an open memory, and knows how far it has come."""

    def __init__(self, memory: Memory, project: Project) -> None:
        self.memory = memory
        self.patterns: list[MemoryEntry] = []
        self._project = project
        self._details = JournalDetails()
        self._events_read = 0
        self._logs: dict[str, SourceFile] | None = None
        self._has_log = False

    def read_repository(self, base: str | None, asker: Asker | None = None) -> None:
        """Our logs and journals. `base` is the default branch's commit, where the run knows it."""
        self.memory.catch_up(self._project.notify)
        if self._logs is None:
            self._logs = {log.name: log for log in own_logs(self._project, base)}
            self._sync([*self._logs.values(), *journal_files(self._project)], asker)

    def read_log(self, name: str, progress: str, base: str | None) -> None:
        """Reads the log of the run's branch once. What the run adds comes by way of the journal.

        That branch may be anybody's, so what only its log says is lent to this run alone.
        """
        if self._has_log:
            return
        self.read_repository(base)
        known = ""
        with suppress(KeyError, BadInput):
            known = (self._logs or {})[name].read()
        added = progress.removeprefix(known)
        rest = added if added.lstrip()[:3] in ("", "## ") else progress  # Whole entries only.
        self._sync([SourceFile(LENT + name, "progress", digest(rest), time.time(), lambda: rest)])
        self.patterns = self.entries_of(patterns_of(progress))
        self._has_log = True

    def drop_lent_logs(self) -> None:
        sources = self.memory.sources_of(self.memory.project)
        self.memory.drop([source for source in sources if source.name.startswith(LENT)])

    def read_events(self, journal: Journal) -> None:
        """Puts the tasks that changed into the index, and leaves the archive alone."""
        events = journal.events[self._events_read :]
        changed = []
        for event in events:
            self._details.note(event)
            if isinstance(event, _CHANGES_A_TASK):
                changed.append(event.task)
            elif isinstance(event, Fixed):
                changed.append(event.of)
            elif isinstance(event, FindingsTried):
                changed += [found.task for found in event.findings if found.repair and found.task]
            elif isinstance(event, TakenBack):
                self._has_log = False
        if changed:
            source = journal_source(self.memory.project, journal.folder)
            with self.memory.writer() as writer:
                for task_id in dict.fromkeys(changed):
                    writer.put_piece(source, task_piece(journal, task_id, self._details))
        self._events_read += len(events)

    def archive_journal(self, journal: Journal) -> None:
        self._sync([journal_file(journal.folder)])

    def entries_of(self, texts: Iterable[str]) -> list[MemoryEntry]:
        """The entries that these texts went into, unless they were forgotten."""
        stored = (tidy(without_secrets(text)) for text in list(texts)[:_MOST_LOOKED_UP])
        return self.memory.by_ids(wording_id(self.memory.project, text) for text in stored)

    def _sync(self, files: list[SourceFile], asker: Asker | None = None) -> None:
        notify = self._project.notify
        sync = MemorySync(self.memory, notify, asker, most_calls=_MOST_DISTILLING_CALLS)
        for problem in sync.files(files).skipped:
            notify(f"The memory passes over a file. {problem}")


def _brief(parts: BriefParts | None) -> Brief:
    return Brief(parts.text, tuple(entry.id for entry in parts.entries)) if parts else Brief()


def _could_be_a_skill(entry: MemoryEntry) -> bool:
    is_advice = entry.outcome != "negative"
    return entry.category == "lesson" and is_advice and entry.count >= TIMES_FOR_A_SKILL
