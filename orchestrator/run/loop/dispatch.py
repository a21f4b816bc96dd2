"""Gives each free job a task that can start, and sends what is handed in to the gate."""

from collections.abc import Callable
from functools import partial

from orchestrator.run.loop.assignment import done_in
from orchestrator.run.loop.attempt import Attempts
from orchestrator.run.loop.jobs import Jobs
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.obstacles import reason_to_give_up, unusable_verify
from orchestrator.run.loop.patches import patch_path
from orchestrator.state.task import Task
from orchestrator.state.task_states import ready_tasks, task_states
from orchestrator.system.errors import LimitReached

MOST_BLOCKED_IN_A_ROW = 3
# A task that others keep overtaking then gets the branch to itself.
_CONFLICTS_BEFORE_WORKING_ALONE = 2


class Dispatcher:
    def __init__(self, lander: Lander, before_work: Callable[[], None]) -> None:
        self._lander = lander
        self._run = lander.run
        self._attempts = Attempts(lander)
        self._before_work = before_work
        self._blocked_in_a_row = 0
        self._begun: set[str] = set()
        self._uncounted: set[str] = set()
        """Tasks whose attempt is being prepared, and has yet to use its iteration."""
        self._alone: str | None = None

    def work_while_possible(self) -> None:
        """At a limit nothing more starts, and what is under way is finished and judged."""
        limit: LimitReached | None = None
        try:
            with Jobs(self._run.workspace) as jobs:
                self._start_what_can(jobs)
                while jobs.steps:
                    try:
                        self._follow_up(jobs)
                    except LimitReached as reached:
                        limit = limit or reached
                    if limit is None:
                        self._start_what_can(jobs)
        finally:
            self._run.turns.sharers = 1
        if limit:
            raise limit

    def _follow_up(self, jobs: Jobs) -> None:
        step = jobs.next_ended()
        self._uncounted.discard(step.task.id)
        if handed := step.outcome.result():
            jobs.send_to_gate(step.task, partial(self._attempts.judge, handed))
        elif self._run.history.tasks[step.task.id].landed:
            self._blocked_in_a_row = 0

    def _start_what_can(self, jobs: Jobs) -> None:
        try:
            while self._start_one(jobs):
                continue
        except LimitReached:
            if not jobs.steps:  # Otherwise an iteration may yet be given back.
                raise

    def _start_one(self, jobs: Jobs) -> bool:
        """Returns whether it started or blocked a task."""
        run, records, plan = self._run, self._run.history.tasks, self._lander.plan()
        states = task_states(plan, done_in(plan) - jobs.steps.keys(), run.history)
        ready = [task for task in ready_tasks(states) if task.id not in jobs.steps]
        if self._blocked_in_a_row >= MOST_BLOCKED_IN_A_ROW:
            # Giving up is quicker than working, so what has begun may yet break the row.
            ready = [task for task in ready if task.id in self._begun]
        if not ready or self._alone in jobs.steps:
            return False
        task = max(ready, key=lambda t: (records[t.id].awaits_verdict, self._works_alone(t)))
        if (job := jobs.free_job(task)) is None:
            return False
        if self._block_if_hopeless(task):
            return True
        if self._works_alone(task) and jobs.steps:
            return False
        self._begun.add(task.id)
        if handed := self._attempts.shelf.awaiting_verdict(task):
            self._before_work()
            jobs.send_to_gate(task, partial(self._attempts.judge, handed))
            return True
        with run.journal.lock:
            run.check_iterations(len(self._uncounted))
        run.check_time_and_money()
        run.check_money_for_the_agent()
        self._before_work()
        self._alone = task.id if self._works_alone(task) else None
        has_company = (jobs.steps or ready[1:]) and not self._alone
        open_tasks = sum(state.state == "todo" for state in states)
        run.turns.sharers = min(run.project.config.jobs, open_tasks) if has_company else 1
        self._uncounted.add(task.id)
        counted = partial(self._uncounted.discard, task.id)
        jobs.start(task, job, partial(self._attempts.make, task, counted))
        return True

    def _works_alone(self, task: Task) -> bool:
        return self._run.history.tasks[task.id].conflicts >= _CONFLICTS_BEFORE_WORKING_ALONE

    def _block_if_hopeless(self, task: Task) -> bool:
        journal, record = self._run.journal, self._run.history.tasks[task.id]
        with journal.lock:
            if record.attempts_used:
                why = reason_to_give_up(record, self._run.project.config.max_attempts)
            else:
                why = unusable_verify(task)
            if why:
                patch = patch_path(journal, task)
                saved = str(patch) if patch.exists() and patch.stat().st_size else None
                journal.record(
                    "blocked", task=task.id, why=why, fingerprint=task.fingerprint, patch=saved
                )
                self._blocked_in_a_row += 1
        return bool(why)
