"""A task's unlanded work: taken from an agent's tree, kept, and turned down."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from orchestrator.adapters.agents.protocol import Reply
from orchestrator.gate.trees.replay import replay
from orchestrator.gate.verdict import Rejection
from orchestrator.run.loop.answer import Answer
from orchestrator.run.loop.driver import denied_writing
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.patches import load_patch, log_folder, save_patch
from orchestrator.state.task import Task
from orchestrator.system.git import GitError
from orchestrator.system.text import digest


@dataclass(frozen=True)
class Work:
    parent: str
    tree: str


@dataclass(frozen=True)
class HandedIn:
    task: Task
    log: str
    work: Work | None = None
    answer: Answer = Answer()  # noqa: RUF009
    reply: Reply = Reply("")  # noqa: RUF009
    unseen: Callable[[], list[str]] = list
    """Names what the agent's tree held and the gate's cannot."""


class Shelf:
    def __init__(self, lander: Lander) -> None:
        self._lander = lander
        self._run = lander.run
        self._store = lander.run.workspace.store
        self._work: dict[str, Work] = {}

    def take(self, task: Task, parent: str, answer: Answer, reply: Reply) -> Work:
        """From this job's tree."""
        try:
            left, oversize = self._run.workspace.agent.tree.snapshot()
        except GitError as error:
            if "No space left" in error.stderr:
                raise
            raise Rejection("unreadable", "Git cannot read the tree.", error.stderr) from error
        untouchable = self._lander.untouchable(task.may_change)
        undone = {c.path: c.old for c in self._store.changes(parent, left) if c.path in untouchable}
        work = Work(parent, self._store.overlay(left, undone))
        work = self._work[task.id] = self._fuller(task, work) if reply.trouble else work
        intact = save_patch(self._run.journal, task, self._store.patch(work.parent, work.tree))
        complete = intact and not (reply.trouble or reply.denied_writes or oversize)
        self._run.journal.record(
            "handed_in", task=task.id, answer=asdict(answer), complete=complete, parent=work.parent
        )
        if oversize:
            raise Rejection("size", oversize)
        return work

    def _fuller(self, task: Task, work: Work) -> Work:
        """A call that was cut short before it touched a conflict must not lose our side of it."""
        if (earlier := self.work_of(task)) is None:
            return work
        given = replay(self._store, earlier.parent, earlier.tree, work.parent)
        return earlier if given.conflicts and given.tree == work.tree else work

    def work_of(self, task: Task) -> Work | None:
        if not (event := self._run.history.tasks[task.id].handed_in):
            return None
        if task.id in self._work:
            return self._work[task.id]
        if (patch := load_patch(self._run.journal, task)) is None:
            return None
        # An older journal names no parent, and the one that is named may have been pruned.
        for parent in filter(None, (event.get("parent"), self._lander.tip())):
            if self._store.git.commit_of(parent) and (tree := self._store.apply(parent, patch)):
                return Work(parent, tree)
        return None

    def awaiting_verdict(self, task: Task) -> HandedIn | None:
        """What was handed in just before a kill is judged, and not paid for again."""
        record = self._run.history.tasks[task.id]
        if not (record.awaits_verdict and record.handed_in and (work := self.work_of(task))):
            return None
        log = record.log or f"{log_folder(task)}/attempt-1"
        return HandedIn(task, log, work, Answer(**record.handed_in["answer"]))

    def forget(self, task: Task) -> None:
        self._work.pop(task.id, None)

    def reject(self, handed: HandedIn, rejection: Rejection) -> None:
        journal, work = self._run.journal, handed.work
        if handed.reply.denied_writes:
            journal.record("attempt_void", task=handed.task.id)
            raise denied_writing(self._run, handed.reply) from rejection
        journal.record(
            "rejected",
            task=handed.task.id,
            kind=rejection.kind,
            summary=rejection.summary,
            output=rejection.output,
            command=rejection.command,
            promised=handed.answer.promised,
            work=work and work.tree,
            change=work and digest(repr(self._store.changes(work.parent, work.tree))),
            unseen=handed.unseen() if rejection.kind in ("check", "verify", "no change") else [],
            log=handed.log,
        )
