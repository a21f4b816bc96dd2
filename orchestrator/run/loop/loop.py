"""The loop: pick a task, let an agent try it, land or block it, until nothing is left."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from orchestrator.gate.output import useful_part
from orchestrator.run.loop.assignment import Assignment, done_in, require_workable
from orchestrator.run.loop.attempt import Attempts
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.dispatch import MOST_BLOCKED_IN_A_ROW, Dispatcher
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.recheck import Recheck
from orchestrator.run.run import Run
from orchestrator.run.second_opinion.rounds import ReviewRounds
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
        if task_id not in (tasks := assignment.joined(run.history).by_id):
            known = ", ".join(tasks)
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
        self._limit: LimitReached | None = None

    def work(self, retry: Sequence[str], hint: str) -> None:
        run = self._run
        self._pick_up(retry, hint)
        is_reviewed = run.project.config.review and not run.history.is_review
        room = run.budget.keeping_room_for_a_review() if is_reviewed else nullcontext()
        with self._up_to_a_limit(), room:
            self._work_and_recheck()
        if is_reviewed:
            self._have_it_reviewed()
        elif self._limit:
            self._prove_once_more()
        run.memory.learn_from_run()
        run.skills.learn_from_run(verifier_for(run.consultant))
        run.journal.record(self._ending())

    def _work_and_recheck(self, only: Collection[str] | None = None) -> None:
        self._dispatcher.work_while_possible(only)
        while not self._recheck.holds():
            self._dispatcher.work_while_possible(only)

    def _have_it_reviewed(self) -> None:
        """The review also runs after a limit was reached, on the budget that was held back for
        it."""
        rounds = ReviewRounds(self._run, self._lander, self._prepare_the_gate)

        def repair(tasks: Collection[str]) -> None:
            with self._up_to_a_limit():
                self._work_and_recheck(tasks)

        with self._up_to_a_limit():
            rounds.review_and_repair(repair)
        self._prove_once_more()
        with suppress(LimitReached):  # Then the criteria are listed as not checked.
            rounds.show_criteria()

    @contextmanager
    def _up_to_a_limit(self) -> Iterator[None]:
        try:
            yield
        except LimitReached as limit:
            self._limit = self._limit or limit

    def _prove_once_more(self) -> None:
        self._run.budget.leave_time_for_a_last_proof()
        with suppress(LimitReached):
            while not self._recheck.holds():
                continue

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
        if not self._has_baseline:
            self._run.budget.require_time_and_money()
            self._prepare_the_gate()

    def _prepare_the_gate(self) -> None:
        if self._has_baseline:
            return
        run, tip = self._run, self._lander.tip()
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
        if self._limit:
            return Ended("limit", self._limit.problem, self._limit.fix)
        plan = self._lander.plan()
        states = {each.state for each in task_states(plan, done_in(plan), self._run.history)}
        if "todo" in states:
            return Ended("stuck", f"{MOST_BLOCKED_IN_A_ROW} tasks in a row were blocked.")
        if "blocked" in states:
            return Ended("blocked", "The tasks that are left are blocked.")
        return Ended("complete", "Every task is done.")
