"""The loop: pick a task, let an agent try it, land or block it, until nothing is left."""

from collections.abc import Sequence
from contextlib import suppress

from orchestrator.gate.output import useful_part
from orchestrator.run.loop.assignment import Assignment, done_in, require_workable
from orchestrator.run.loop.attempt import Attempts
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.dispatch import MOST_BLOCKED_IN_A_ROW, Dispatcher
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.recheck import Recheck
from orchestrator.run.run import Run
from orchestrator.run.skill_verifier import verifier_for
from orchestrator.state.events import BaselineTaken, Branched, Ended, Reopened, Withdrawn
from orchestrator.state.task_states import task_states
from orchestrator.system.errors import BadEnvironment, BadInput, LimitReached


def work_through(
    run: Run, assignment: Assignment, base: str, retry: Sequence[str] = (), hint: str = ""
) -> None:
    """Returns however the work ends. It raises only for bad input or a bad environment.

    `hint` is what a person says to the tasks in `retry`.
    """
    require_workable(assignment)
    for task_id in retry:
        if task_id not in assignment.plan.by_id:
            known = ", ".join(assignment.plan.by_id)
            raise BadInput(f"The plan has no task {task_id}.", f"Its tasks are {known}.")
    _open_the_branch(run, assignment.branch, base)
    _Loop(run, assignment).work(retry, hint)


def _open_the_branch(run: Run, branch: Branch, base: str) -> None:
    branch.clear_stale_locks()
    if branch.tip() is None:
        run.gate.baseline(base)  # First, so that a run that cannot start leaves no branch.
        branch.create(base)
    branch.settle()
    if not run.history.branch:
        tip = branch.tip() or base
        fork = base if tip == base else run.project.git.ask("merge-base", base, tip) or tip
        run.journal.record(Branched(branch.name, base=tip, fork=fork))


class _Loop:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        journal, workspace = run.journal, run.workspace
        workspace.no_source.update(assignment.own_paths)
        self._run = run
        self._lander = lander = Lander(journal, run.gate, assignment)
        self._recheck = Recheck(journal, run.gate, lander)
        attempts = Attempts(
            workspace, journal, run.budget, run.caller, lander, run.memory, run.skills
        )
        self._dispatcher = Dispatcher(
            workspace, journal, run.budget, run.caller.turns, lander, attempts, self._take_baseline
        )
        self._has_baseline = False

    def work(self, retry: Sequence[str], hint: str) -> None:
        run = self._run
        self._pick_up(retry, hint)
        try:
            self._dispatcher.work_while_possible()
            while not self._recheck.holds():
                self._dispatcher.work_while_possible()
            ended = self._ending()
        except LimitReached as limit:
            run.budget.leave_time_for_a_last_proof()
            with suppress(LimitReached):
                while not self._recheck.holds():
                    continue
            ended = Ended("limit", limit.problem, limit.fix)
        run.memory.learn_from_run()
        run.skills.learn_from_run(verifier_for(run.consultant))
        run.journal.record(ended)

    def _pick_up(self, retry: Sequence[str], hint: str) -> None:
        """Completes what a kill cut short, and follows what the user did since."""
        journal, history = self._run.journal, self._run.history
        self._recheck.finish_taking_back()
        for record in list(history.tasks.values()):
            if record.accepted and not record.landed:
                self._lander.finish(record.accepted)
        plan = self._lander.plan()
        done = done_in(plan)
        for task in plan.tasks:
            record = history.tasks[task.id]
            if record.landed and task.id not in done:
                journal.record(Withdrawn(task.id))
            rewritten = record.blocked and record.blocked.fingerprint != task.fingerprint
            if rewritten or (task.id in retry and task.id not in done):
                journal.record(Reopened(task.id, hint if task.id in retry else ""))

    def _take_baseline(self) -> None:
        """Once, and only when there is work to judge."""
        if self._has_baseline:
            return
        run, tip = self._run, self._lander.tip()
        run.budget.require_time_and_money()
        baseline, earlier = run.gate.baseline(tip), run.history.baseline
        if earlier and (tip == earlier.commit or tip in run.history.our_commits):
            green = self._lander.ledger.green_checks()
            if broken := [result for result in baseline.red if result.check in green]:
                raise BadEnvironment(
                    f"`{broken[0].command}` passed on this very commit earlier, and fails now.",
                    f"Its output is in {run.journal.log_path('baseline')}. Mend what changed "
                    "around the project.",
                )
        red = {result.check.id: useful_part(result.output, 1000) for result in baseline.red}
        passing, failing = tuple(check.id for check in baseline.green), baseline.some_failing_ids
        run.journal.record(BaselineTaken(tip, passing, red, failing, baseline.blind_spots))
        self._has_baseline = True

    def _ending(self) -> Ended:
        plan = self._lander.plan()
        states = {each.state for each in task_states(plan, done_in(plan), self._run.history)}
        if "todo" in states:
            return Ended("stuck", f"{MOST_BLOCKED_IN_A_ROW} tasks in a row were blocked.")
        if "blocked" in states:
            return Ended("blocked", "The tasks that are left are blocked.")
        return Ended("complete", "Every task is done.")
