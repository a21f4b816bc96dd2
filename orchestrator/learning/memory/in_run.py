"""Gives a run what earlier work learned, and keeps what it learns."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from orchestrator.learning.memory import failures
from orchestrator.learning.memory.archive import memory_folder
from orchestrator.learning.memory.asking import Asker, synthesis
from orchestrator.learning.memory.briefs import Briefing, brief
from orchestrator.learning.memory.distiller import Distiller
from orchestrator.learning.memory.following import Follower
from orchestrator.learning.memory.journals import journal_source
from orchestrator.learning.memory.store import Known, Memory
from orchestrator.learning.memory.sturdy import SturdyMemory
from orchestrator.learning.skills.changes import propose_lesson
from orchestrator.state.events import Fixed, Learned
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.errors import CompoundError, InvalidAnswer
from orchestrator.system.git import GitError
from orchestrator.system.identity import Identity
from orchestrator.system.project import Project

TIMES_FOR_A_SKILL = 3
_MOST_DISTILLING_CALLS = 10
_MOST_FILES_COMPARED = 100
_MOST_DEPENDENCIES_HEARD = 3

T = TypeVar("T")
Diff = Callable[[str, str, Sequence[str]], bytes]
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
        stand_in: Path,
        asker_for: Callable[[str, str], Asker | None],
    ) -> None:
        """`asker_for` takes a phase and a commit, and gives the model that the config names."""
        self._project = project
        self._journal = journal
        self._history = journal.history
        self._here = here
        self._asker_for = asker_for
        self._memory = SturdyMemory(memory_folder(), stand_in, here, project.notify)
        self._follower: Follower | None = None

    def for_topic(self, topic: str, commit: str) -> Brief:
        """For the analysis and the planning, which read the repository at `commit`."""

        def recall(follower: Follower) -> Briefing:
            asker, notify = self._asker_for("distill", commit), self._project.notify
            distiller = Distiller(follower.memory, notify, asker, most_calls=_MOST_DISTILLING_CALLS)
            follower.read_repository(commit if self._history.command == "run" else None, distiller)
            return brief(follower.memory, topic, follower.patterns)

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

        def recall(follower: Follower) -> Briefing:
            assert history.branch
            follower.read_events(self._journal)
            base = history.branch.fork if history.is_whole_run else None
            follower.read_log(self._log_name, progress, base)
            rejection = history.tasks[task.id].last_rejection
            return brief(
                follower.memory, about, follower.patterns, follower.saying(handed_on), rejection
            )

        return _brief(self._use(recall))

    def learn_from_task(self, task: Task, diff: Diff) -> None:
        """As soon as it has landed."""
        self._record_fixes(task, diff)
        self._use(lambda follower: follower.read_events(self._journal))

    def learn_from_run(self) -> None:
        """After the last verification. A resumed run does it again."""
        journal = self._journal

        def take_stock(follower: Follower) -> tuple[list[Known], dict[str, Known]]:
            memory = follower.memory
            follower.file_journal(journal)
            follower.return_lent_logs()
            source = journal_source(memory.project, journal.folder)
            recurring = filter(_could_be_a_skill, memory.sighted_in(source))
            new = memory.sighted_in(source, and_only_in=self._log_name)
            return new, {memory.first_id(entry): entry for entry in recurring}

        new, recurring = self._use(take_stock) or ([], {})
        self._memory.close()
        told = {text for event in journal.events_of(Learned) for text in event.lessons}
        if texts := [e.text for e in new if e.text not in told and e.category != "decision"]:
            journal.record(Learned(tuple(texts)))
        for key, entry in recurring.items():
            evidence = {"run": journal.folder.name, "why": f"It was learned {entry.count} times."}
            with suppress(CompoundError, OSError):  # The run reports a broken skill store itself.
                propose_lesson(entry.text, here=self._here, key=key, evidence=evidence)

    def _use(self, work: Callable[[Follower], T]) -> T | None:
        def follow(memory: Memory) -> T:
            if self._follower is None or self._follower.memory is not memory:
                self._follower = Follower(memory, self._project)
            return work(self._follower)

        return self._memory.use(follow)

    @property
    def _log_name(self) -> str:
        plan = self._history.plan.path if self._history.plan else "prd.json"
        return str(PurePosixPath(plan).with_name("progress.txt"))

    def _record_fixes(self, task: Task, diff: Diff) -> None:
        """The rejected trees vanish with the run, so the journal keeps how they differed."""
        record, diffs = self._history.tasks[task.id], {}
        if not (accepted := record.accepted) or not accepted.files:
            return
        for error, rejection in failures.by_error(record.rejections).items():
            if rejection.work and rejection.kind != "secret":
                files = accepted.files[:_MOST_FILES_COMPARED]
                with suppress(GitError):  # It was rejected before a restart.
                    patch = diff(rejection.work, accepted.commit, files)
                    diffs[error] = failures.diff_excerpt(patch.decode(errors="replace"))
        if diffs:
            self._journal.record(Fixed(task.id, accepted.commit, diffs))


def _brief(briefing: Briefing | None) -> Brief:
    return Brief(briefing.text, tuple(e.id for e in briefing.entries)) if briefing else Brief()


def _could_be_a_skill(entry: Known) -> bool:
    is_advice = failures.is_fix(entry.text) or entry.outcome != "negative"
    return entry.category == "lesson" and is_advice and entry.count >= TIMES_FOR_A_SKILL
