"""Gives a run what earlier work learned, and keeps what it learns."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TypeVar
from weakref import WeakKeyDictionary

from orchestrator.learning.memory import failures
from orchestrator.learning.memory.archive import memory_folder
from orchestrator.learning.memory.asking import synthesis
from orchestrator.learning.memory.briefs import Briefing, brief
from orchestrator.learning.memory.distiller import Distiller
from orchestrator.learning.memory.following import Follower
from orchestrator.learning.memory.journals import fix_sentences, journal_source
from orchestrator.learning.memory.logs import without_tasks as without_tasks
from orchestrator.learning.memory.store import Known, Memory
from orchestrator.learning.memory.sturdy import SturdyMemory
from orchestrator.learning.skills.changes import propose_lesson
from orchestrator.run.loop.memory_models import optional_asker
from orchestrator.run.loop.run import Run
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.errors import CompoundError, InvalidAnswer
from orchestrator.system.git import GitError

TIMES_FOR_A_SKILL = 3
_MOST_DISTILLING_CALLS = 10
_MOST_FILES_COMPARED = 100
_MOST_DEPENDENCIES_HEARD = 3

T = TypeVar("T")


@dataclass(frozen=True)
class Brief:
    text: str = ""
    ids: tuple[str, ...] = ()
    """Of the entries in it."""


@dataclass
class _Held:
    memory: SturdyMemory
    follower: Follower | None = None


_held: WeakKeyDictionary[Journal, _Held] = WeakKeyDictionary()
_holding = threading.Lock()


def for_topic(run: Run, topic: str, commit: str) -> Brief:
    """For the analysis and the planning, which read the repository at `commit`."""

    def recall(follower: Follower) -> Briefing:
        asker, notify = optional_asker(run, "distill", commit), run.project.notify
        distiller = Distiller(follower.memory, notify, asker, most_calls=_MOST_DISTILLING_CALLS)
        follower.read_repository(commit if run.command == "run" else None, distiller)
        return brief(follower.memory, topic, follower.patterns)

    given = _brief(_with_memory(run, recall))
    if given.text and (asker := optional_asker(run, "brief", commit)):
        try:
            summary = synthesis(asker, "brief", task=topic[:4000], brief=given.text)
            return replace(given, text=f"In short: {summary}\n\n{given.text}")
        except InvalidAnswer as invalid:
            run.project.notify(f"The brief goes without a synthesis. {invalid}")
    return given


def for_task(run: Run, task: Task, progress: str) -> Brief:
    history = run.history
    needed = (task.depends_on or ())[-_MOST_DEPENDENCIES_HEARD:]
    records = [history.tasks[name] for name in needed if name in history.tasks]
    before = [*(record.accepted for record in records if record.landed), *history.accepted[-1:]]
    handed_on = [text for event in before if event for text in event["learnings"]]
    about = " ".join([task.title, task.description, *task.criteria, *task.may_change])

    def recall(follower: Follower) -> Briefing:
        assert history.branch
        follower.read_events(run.journal)
        base = history.branch["fork"] if history.is_whole_run else None
        follower.read_log(_log_name(run), progress, base)
        rejection = history.tasks[task.id].last_rejection
        return brief(
            follower.memory, about, follower.patterns, follower.saying(handed_on), rejection
        )

    return _brief(_with_memory(run, recall))


def for_log(run: Run, task: Task, files: Sequence[str]) -> tuple[str, ...]:
    """The failures that the work in hand has fixed, if it lands. A fresh clone has only the log."""
    return tuple(fix_sentences(run.history.tasks[task.id], list(files)).values())


def learn_from_task(run: Run, task: Task) -> None:
    """As soon as it has landed."""
    _record_fixes(run, task)
    _with_memory(run, lambda follower: follower.read_events(run.journal))


def learn_from_run(run: Run) -> None:
    """After the last verification. A resumed run does it again."""

    def take_stock(follower: Follower) -> tuple[list[Known], dict[str, Known]]:
        memory = follower.memory
        follower.file_journal(run.journal)
        follower.return_lent_logs()
        source = journal_source(memory.project, run.journal.folder)
        recurring = filter(_could_be_a_skill, memory.sighted_in(source))
        new = memory.sighted_in(source, and_only_in=_log_name(run))
        return new, {memory.first_id(entry): entry for entry in recurring}

    new, recurring = _with_memory(run, take_stock) or ([], {})
    _held.pop(run.journal).memory.close()
    told = {text for e in run.journal.events if e["event"] == "learned" for text in e["lessons"]}
    if texts := [e.text for e in new if e.text not in told and e.category != "decision"]:
        run.journal.record("learned", lessons=texts)
    for key, entry in recurring.items():
        evidence = {"run": run.journal.folder.name, "why": f"It was learned {entry.count} times."}
        with suppress(CompoundError, OSError):  # The run reports a broken skill store itself.
            propose_lesson(entry.text, here=run.identity, key=key, evidence=evidence)


def _with_memory(run: Run, work: Callable[[Follower], T]) -> T | None:
    project = run.project
    with _holding:
        if run.journal not in _held:
            places = memory_folder(), run.workspace.folder / "memory"
            _held[run.journal] = _Held(SturdyMemory(*places, run.identity, project.notify))
        held = _held[run.journal]

    def follow(memory: Memory) -> T:
        if held.follower is None or held.follower.memory is not memory:
            held.follower = Follower(memory, project)
        return work(held.follower)

    return held.memory.use(follow)


def _brief(briefing: Briefing | None) -> Brief:
    return Brief(briefing.text, tuple(e.id for e in briefing.entries)) if briefing else Brief()


def _log_name(run: Run) -> str:
    plan = run.history.plan["path"] if run.history.plan else "prd.json"
    return str(PurePosixPath(plan).with_name("progress.txt"))


def _record_fixes(run: Run, task: Task) -> None:
    """The rejected trees vanish with the run, so the journal keeps how they differed."""
    record, diffs = run.history.tasks[task.id], {}
    if not (accepted := record.accepted) or not accepted["files"]:
        return
    for error, rejection in failures.by_error(record.rejections).items():
        if rejection["work"] and rejection["kind"] != "secret":
            files = accepted["files"][:_MOST_FILES_COMPARED]
            with suppress(GitError):  # It was rejected before a restart.
                patch = run.workspace.store.patch(rejection["work"], accepted["commit"], files)
                diffs[error] = failures.diff_excerpt(patch.decode(errors="replace"))
    if diffs:
        run.journal.record("fixed", of=task.id, commit=accepted["commit"], diffs=diffs)


def _could_be_a_skill(entry: Known) -> bool:
    is_advice = failures.is_fix(entry.text) or entry.outcome != "negative"
    return entry.category == "lesson" and is_advice and entry.count >= TIMES_FOR_A_SKILL
