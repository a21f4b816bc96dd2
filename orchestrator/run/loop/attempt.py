"""One attempt at a task: a fresh agent works in its job's tree, and the gate judges the result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from orchestrator.adapters.agents.protocol import Reply, Trouble
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.replay import lost_change, replay
from orchestrator.gate.verdict import Rejection
from orchestrator.run.loop import lessons, skills
from orchestrator.run.loop.answer import Answer, parse_answer
from orchestrator.run.loop.driver import call_agent
from orchestrator.run.loop.handing_in import HandedIn, Shelf, Work
from orchestrator.run.loop.landing import BranchMoved, Conflict, Lander
from orchestrator.run.loop.patches import log_folder, patch_path
from orchestrator.run.loop.prompt import EarlierWork, attempt_prompt
from orchestrator.state.task import Task
from orchestrator.system.errors import BadEnvironment, CompoundError, HeldUp
from orchestrator.system.files import remove, write_text
from orchestrator.system.redaction import redact, redact_output

FREE_CONFLICTS = 3
_MOST_IDLE_FAILURES = 3


class Attempts:
    def __init__(self, lander: Lander) -> None:
        self.shelf = Shelf(lander)
        self._lander = lander
        self._run = lander.run
        self._store = lander.run.workspace.store
        self._in_trees: dict[int, tuple[str, Work]] = {}
        """The task and the work that each job's tree was left with."""
        self._idle_failures: list[str] = []

    def make(self, task: Task, on_start: Callable[[], None]) -> HandedIn | None:
        """Returns the work for `judge`, unless the attempt is rejected already. `on_start` is
        called as the attempt is counted."""
        workspace, parent = self._run.workspace, self._lander.tip()
        number = self._run.history.tasks[task.id].attempts_started + 1
        handed = HandedIn(task, f"{log_folder(task)}/attempt-{number}")
        reply = self._let_agent_work(task, parent, handed.log, on_start)
        answer = parse_answer("" if reply.trouble else redact_output(reply.text))
        handed = replace(handed, answer=answer, reply=reply)
        try:
            work = self.shelf.take(task, parent, answer, reply)
        except Rejection as rejection:
            self.shelf.reject(handed, rejection)
            return None
        self._in_trees[workspace.agent.job] = (task.id, work)
        handed = replace(handed, work=work, unseen=self._unseen_files())
        with self._run.journal.lock:  # No job's rejection may follow another's reopening.
            self._watch_for_a_broken_agent(task, reply, work.tree == self._store.tree_of(parent))
            if unfinished := _why_unfinished(reply, answer):
                self.shelf.reject(handed, unfinished)
                return None
        return handed

    def judge(self, handed: HandedIn) -> None:
        """Ends with the task landed or the attempt rejected, unless the branch moved under it."""
        run, task, work = self._run, handed.task, handed.work
        assert work
        run.log_gate_to(handed.log)
        try:
            self._lander.land(task, work.parent, work.tree, handed.answer)
        except BranchMoved:
            run.journal.record("withdrawn", task=task.id)
        except Conflict as conflict:
            if run.history.tasks[task.id].conflicts < FREE_CONFLICTS:
                run.journal.record("conflicted", task=task.id, files=conflict.files, log=handed.log)
            else:
                self.shelf.reject(handed, conflict)
        except Rejection as rejection:
            self.shelf.reject(handed, rejection)
        else:
            self.shelf.forget(task)
            patch_path(run.journal, task).unlink(missing_ok=True)
            lessons.learn_from_task(run, task)

    def _let_agent_work(
        self, task: Task, parent: str, log: str, on_start: Callable[[], None]
    ) -> Reply:
        run, own_files, plan = self._run, self._lander.own_files, self._lander.plan()
        record, stopping = run.history.tasks[task.id], run.workspace.stopping
        earlier = self._prepare_tree(task, parent)
        progress = own_files.progress(parent)
        for name, text in own_files.for_reading(plan, progress).items():
            self._put(name, redact(text))
        offer, brief = skills.for_task(run, task), lessons.for_task(run, task, progress)
        prompt = attempt_prompt(run, plan, task, own_files.names, offer.text, brief.text, earlier)
        stopping.check()
        with run.journal.lock:
            run.journal.record(
                "attempt_started",
                task=task.id,
                title=task.title,
                attempt=record.attempts_used + 1,
                job=run.workspace.agent.job,
                skills=offer.tiers,
                lessons=brief.ids,
                log=log,
            )
            on_start()
        try:
            return call_agent(
                run, "repair" if record.last_rejection else "implement", prompt, log, task.id
            )
        except (CompoundError, KeyboardInterrupt) as stop:
            with suppress(Rejection, CompoundError, OSError):  # What was paid for is kept.
                self.shelf.take(task, parent, Answer(), Reply("", trouble=Trouble.FAILED))
            for_another_job = stopping.is_set() and not stopping.by_user
            if isinstance(stop, BadEnvironment | HeldUp) or for_another_job:
                run.journal.record("attempt_void", task=task.id)
            raise

    def _prepare_tree(self, task: Task, parent: str) -> EarlierWork:
        bench, work = self._run.workspace.agent, self.shelf.work_of(task)
        held = self._in_trees.pop(bench.job, None)
        is_there = work and work.parent == parent and held == (task.id, work)
        if not is_there and (failure := bench.prepare(parent)):
            self._run.check_time_and_money()
            raise BadEnvironment(
                f"The setup command `{failure.command}` worked in the gate's tree and failed "
                f"in the agent's:\n{useful_part(failure.finished.output, 1500)}",
                "Setup must work in several trees at once. $COMPOUND_PORT is a free port, and "
                "$COMPOUND_JOB the tree's number.",
            )
        if work is None:
            return EarlierWork()
        replayed = replay(self._store, work.parent, work.tree, parent)
        bench.tree.put_files(replayed.tree)
        bench.setup.bring_up_to_date(replayed.tree)  # If it fails, the agent is there to mend it.
        conflicts = replayed.conflicts
        lost = lost_change(self._store, work.parent, work.tree, conflicts) if conflicts else ""
        kept = replayed.tree != self._store.tree_of(parent)
        return EarlierWork(kept, conflicts, lost)

    def _put(self, name: str, text: str) -> None:
        tree = self._run.workspace.agent.tree.path
        for folder in (tree / up for up in reversed(Path(name).parents)):
            if folder.is_symlink() or folder.is_file():
                folder.unlink()
        remove(tree / name)
        write_text(tree / name, text)

    def _watch_for_a_broken_agent(self, task: Task, reply: Reply, idle: bool) -> None:
        """A custom agent that is logged out can only fail. Failing at everything tells."""
        failed = idle and reply.trouble is Trouble.FAILED
        self._idle_failures = [*self._idle_failures, task.id] if failed else []
        if len(self._idle_failures) >= _MOST_IDLE_FAILURES:
            for task_id in dict.fromkeys(self._idle_failures):
                self._run.journal.record("reopened", task=task_id)
            raise BadEnvironment(
                f"The agent failed {_MOST_IDLE_FAILURES} times in a row without changing a file. "
                + useful_part(reply.text, 1000),
                "Try it by hand: it may be logged out, or out of credit.",
            )

    def _unseen_files(self) -> Callable[[], list[str]]:
        tree, ours = self._run.workspace.agent.tree, self._lander.own_files.names

        @cache
        def look() -> list[str]:
            paths = tree.ignored_additions()
            return [path for path in paths if not any(name.startswith(path) for name in ours)][:10]

        if self._run.project.config.jobs > 1:  # By the verdict, the tree may be another task's.
            look()
        return look


def _why_unfinished(reply: Reply, answer: Answer) -> Rejection | None:
    if reply.trouble is Trouble.TIMED_OUT:
        return Rejection("timeout", "The agent ran out of time, or fell silent, and was ended.")
    if reply.trouble:
        return Rejection("crash", "The agent failed.", useful_part(reply.text, 1500))
    return Rejection("blocked", f"The agent says: {answer.blocked}") if answer.blocked else None
