"""Gives each free job a task that can start, blocks hopeless ones, and feeds the gate."""

from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Self

from orchestrator.gate.trees.workspace import Workspace
from orchestrator.run.budget import Budget
from orchestrator.run.loop.assignment import done_in
from orchestrator.run.loop.attempt import Attempted, Attempts
from orchestrator.run.loop.giving_up import reason_not_to_start, reason_to_give_up
from orchestrator.run.loop.landing import Lander
from orchestrator.run.turns import Turns
from orchestrator.state.events import Blocked
from orchestrator.state.journal import Journal
from orchestrator.state.patches import patch_path
from orchestrator.state.task import Task
from orchestrator.state.task_states import ready_tasks, task_states
from orchestrator.system.errors import LimitReached
from orchestrator.system.process import Stopping

MOST_BLOCKED_IN_A_ROW = 3
# A task that others keep overtaking then gets the branch to itself.
_CONFLICTS_BEFORE_WORKING_ALONE = 2
# A signal that reaches another thread is handled only once the main one wakes.
_SECONDS_BETWEEN_WAKINGS = 0.5


@dataclass(frozen=True)
class _UnderWay:
    task: Task
    job: int | None
    """None at the gate."""
    outcome: Future[Attempted | None]


class _Jobs:
    """The threads of a run: one for each agent at work, and one for the gate.

    Only the main thread calls it. Leaving it ends all that is still under way.
    """

    def __init__(self, number: int, stopping: Stopping) -> None:
        self.under_way: dict[str, _UnderWay] = {}
        """By the task's id."""
        self._stopping = stopping
        self._agents = ThreadPoolExecutor(number, "job")
        self._gate = ThreadPoolExecutor(1, "gate")
        self._last_tasks = dict.fromkeys(range(1, number + 1), "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stopping.begin(by_user=kind is KeyboardInterrupt)
        for pool in (self._gate, self._agents):
            pool.shutdown(cancel_futures=True)
        self._stopping.clear()

    def free_job(self, task: Task) -> int | None:
        """The one whose tree last held this task, if it is free."""
        if len(self._last_tasks) == 1 and self.under_way:
            return None  # With one job, each task starts from the one before it.
        taken = {each.job for each in self.under_way.values()}
        free = [job for job in self._last_tasks if job not in taken]
        return min(free, key=lambda job: self._last_tasks[job] != task.id, default=None)

    def start(self, task: Task, job: int, work: Callable[[], Attempted | None]) -> None:
        self._last_tasks[job] = task.id
        self.under_way[task.id] = _UnderWay(task, job, self._agents.submit(self._do, work))

    def send_to_gate(self, task: Task, work: Callable[[], None]) -> None:
        self.under_way[task.id] = _UnderWay(task, None, self._gate.submit(self._do, work))

    def next_ended(self) -> _UnderWay:
        outcomes = [each.outcome for each in self.under_way.values()]
        while not wait(outcomes, _SECONDS_BETWEEN_WAKINGS, FIRST_COMPLETED).done:
            continue
        ended = next(name for name, each in self.under_way.items() if each.outcome.done())
        return self.under_way.pop(ended)

    def _do(self, work: Callable[[], Attempted | None]) -> Attempted | None:
        self._stopping.check()
        return work()


class Dispatcher:
    def __init__(
        self,
        workspace: Workspace,
        journal: Journal,
        budget: Budget,
        turns: Turns,
        lander: Lander,
        attempts: Attempts,
        before_work: Callable[[], None],
    ) -> None:
        self._config = workspace.project.config
        self._stopping = workspace.stopping
        self._journal = journal
        self._records = journal.history.tasks
        self._budget = budget
        self._turns = turns
        self._lander = lander
        self._attempts = attempts
        self._before_work = before_work
        self._blocked_in_a_row = 0
        self._begun: set[str] = set()
        self._uncounted: set[str] = set()
        """Tasks whose attempt is being prepared, and has yet to use its iteration."""
        self._alone: str | None = None
        self._only: Collection[str] | None = None

    def work_while_possible(self, only: Collection[str] | None) -> None:
        """At a limit nothing more starts, and what is under way is finished and judged.

        `only` has the ids of the tasks to work on, if not all are meant.
        """
        self._only = only
        self._begun.update(only or ())
        limit: LimitReached | None = None
        try:
            with _Jobs(self._config.jobs, self._stopping) as jobs:
                self._start_what_can(jobs)
                while jobs.under_way:
                    try:
                        self._follow_up(jobs)
                    except LimitReached as reached:
                        limit = limit or reached
                    if limit is None:
                        self._start_what_can(jobs)
        finally:
            self._turns.sharers = 1
        if limit:
            raise limit

    def _follow_up(self, jobs: _Jobs) -> None:
        ended = jobs.next_ended()
        self._uncounted.discard(ended.task.id)
        if attempted := ended.outcome.result():
            jobs.send_to_gate(ended.task, partial(self._attempts.judge, attempted))
        elif self._records[ended.task.id].landed:
            self._blocked_in_a_row = 0

    def _start_what_can(self, jobs: _Jobs) -> None:
        try:
            while self._start_one(jobs):
                continue
        except LimitReached:
            if not jobs.under_way:  # Otherwise an iteration may yet be given back.
                raise

    def _start_one(self, jobs: _Jobs) -> bool:
        """Returns whether it started or blocked a task."""
        plan, busy = self._lander.plan(), jobs.under_way
        states = task_states(plan, done_in(plan) - busy.keys(), self._journal.history)
        states = [each for each in states if self._only is None or each.task.id in self._only]
        ready = [task for task in ready_tasks(states) if task.id not in busy]
        if self._blocked_in_a_row >= MOST_BLOCKED_IN_A_ROW:
            # Giving up is quicker than working, so what has begun may yet break the row.
            ready = [task for task in ready if task.id in self._begun]
        if not ready or self._alone in busy:
            return False
        task = max(ready, key=lambda t: (self._records[t.id].awaits_verdict, self._works_alone(t)))
        if (job := jobs.free_job(task)) is None:
            return False
        if self._block_if_hopeless(task):
            return True
        if self._works_alone(task) and busy:
            return False
        self._begun.add(task.id)
        if attempted := self._attempts.awaiting_verdict(task):
            self._before_work()
            jobs.send_to_gate(task, partial(self._attempts.judge, attempted))
            return True
        with self._journal.lock:
            self._budget.require_an_iteration(about_to_start=len(self._uncounted))
        self._budget.require_room_for_the_agent()
        self._before_work()
        self._alone = task.id if self._works_alone(task) else None
        has_company = (busy or ready[1:]) and not self._alone
        open_tasks = sum(state.state == "todo" for state in states)
        self._turns.sharers = min(self._config.jobs, open_tasks) if has_company else 1
        self._uncounted.add(task.id)
        counted = partial(self._uncounted.discard, task.id)
        jobs.start(task, job, partial(self._attempts.make, task, job, counted))
        return True

    def _works_alone(self, task: Task) -> bool:
        return self._records[task.id].conflicts >= _CONFLICTS_BEFORE_WORKING_ALONE

    def _block_if_hopeless(self, task: Task) -> bool:
        record = self._records[task.id]
        with self._journal.lock:
            if record.strengthening or record.awaits_verdict:
                why = None
            elif record.attempts_used:
                why = reason_to_give_up(record, self._config)
            else:
                why = reason_not_to_start(task)
            if why:
                patch = patch_path(self._journal, task.id)
                saved = str(patch) if patch.exists() and patch.stat().st_size else None
                self._journal.record(Blocked(task.id, why, task.fingerprint, saved))
                self._blocked_in_a_row += 1
        return bool(why)
