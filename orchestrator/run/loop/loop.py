"""The loop: pick a task, let an agent try it, land or block it, until nothing is left."""

from collections.abc import Sequence
from contextlib import suppress

from orchestrator.run.loop import lessons, skill_outcomes
from orchestrator.run.loop.assignment import Assignment, done_in
from orchestrator.run.loop.dispatch import MOST_BLOCKED_IN_A_ROW, Dispatcher
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.recheck import Recheck
from orchestrator.run.loop.run import Run
from orchestrator.state.task_states import task_states
from orchestrator.system.errors import BadEnvironment, LimitReached


class Loop:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self._run = run
        self._lander = Lander(run, assignment)
        self._dispatcher = Dispatcher(self._lander, self._ensure_baseline)
        self._recheck = Recheck(self._lander)
        self._has_baseline = False

    def work(self, retry: Sequence[str]) -> None:
        self._pick_up(retry)
        try:
            self._work_while_possible()
        except LimitReached as limit:
            self._recheck_past_the_limit()
            ending = ("limit", limit.problem, limit.fix)
        else:
            ending = self._ending()
        lessons.learn_from_run(self._run)
        skill_outcomes.learn_from_run(self._run)
        self._run.end(*ending)

    def _pick_up(self, retry: Sequence[str]) -> None:
        """Completes what a kill cut short, and follows what the user did since."""
        journal, history = self._run.journal, self._run.history
        self._recheck.finish_taking_back()
        for task_id, record in list(history.tasks.items()):
            if record.accepted and not record.landed:
                self._lander.finish(task_id)
        plan = self._lander.plan()
        done = done_in(plan)
        for task in plan.tasks:
            record = history.tasks[task.id]
            if record.landed and task.id not in done:
                journal.record("withdrawn", task=task.id)
            rewritten = record.blocked and record.blocked["fingerprint"] != task.fingerprint
            if rewritten or (task.id in retry and task.id not in done):
                hint = self._run.hint if task.id in retry else ""
                journal.record("reopened", task=task.id, hint=hint)

    def _work_while_possible(self) -> None:
        self._dispatcher.work_while_possible()
        while not self._recheck.holds():
            self._dispatcher.work_while_possible()

    def _ensure_baseline(self) -> None:
        if self._has_baseline:
            return
        run, tip = self._run, self._lander.tip()
        run.check_time_and_money()
        baseline, earlier = run.baseline(tip), run.history.baseline
        if earlier and (tip == earlier["commit"] or tip in run.history.our_commits):
            green = self._lander.ledger.green_checks()
            if broken := [outcome for outcome in baseline.red if outcome.command in green]:
                raise BadEnvironment(
                    f"`{broken[0].command}` passed on this very commit earlier, and fails now.",
                    f"Its output is in {run.journal.log_path('baseline')}. Mend what changed "
                    "around the project.",
                )
        run.record_baseline(baseline)
        self._has_baseline = True

    def _recheck_past_the_limit(self) -> None:
        """Even a run that is out of time owes its pull request the last proof."""
        workspace, config = self._run.workspace, self._run.project.config
        grace = min(config.check_timeout_minutes, config.max_minutes) * 60
        workspace.deadline += max(0, grace - workspace.seconds_left())
        with suppress(LimitReached):
            while not self._recheck.holds():
                continue

    def _ending(self) -> tuple[str, str, str]:
        plan = self._lander.plan()
        states = task_states(plan, done_in(plan), self._run.history)
        if any(state.state == "todo" for state in states):
            return "stuck", f"{MOST_BLOCKED_IN_A_ROW} tasks in a row were blocked.", ""
        if any(state.state == "blocked" for state in states):
            return "blocked", "The tasks that are left are blocked.", ""
        return "complete", "Every task is done.", ""
