"""The review from its call to its criteria. Each step is skipped if the journal has its result."""

from collections.abc import Callable, Collection

from orchestrator.gate.checks import SetupFailed
from orchestrator.gate.verdict import Rejection, rejection_for
from orchestrator.run.loop.given_tests import load_files, save_files
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.pending_work import Unlanded
from orchestrator.run.run import Run
from orchestrator.run.second_opinion.added_tests import AddedTests
from orchestrator.run.second_opinion.asking import Reviewer
from orchestrator.run.second_opinion.commands import ReviewCommands
from orchestrator.run.second_opinion.criteria import tests_shown, try_criteria
from orchestrator.run.second_opinion.findings import FindingJudge
from orchestrator.run.second_opinion.repairs import plan_repairs
from orchestrator.state.events import (
    Answer,
    CriteriaTried,
    FindingsTried,
    NotReviewed,
    Rejected,
    ReviewAnswered,
    Stage,
)
from orchestrator.state.patches import task_folder
from orchestrator.state.second_opinion import (
    counted_findings,
    current_rounds,
    is_review_due,
    is_reviewers_task,
    tests_task_id,
)
from orchestrator.state.task import Task
from orchestrator.system.errors import BadEnvironment, LimitReached


class ReviewRounds:
    def __init__(self, run: Run, lander: Lander, before_work: Callable[[], None]) -> None:
        """`before_work` makes the gate ready."""
        assert run.history.branch
        self._run = run
        self._journal = run.journal
        self._history = run.history
        self._store = run.gate.store
        self._lander = lander
        self._before_work = before_work
        self._base = run.history.branch.fork
        self._latest_commands: ReviewCommands | None = None

    def review_and_repair(self, repair: Callable[[Collection[str]], None]) -> None:
        """`repair` works on the tasks of these ids. It raises LimitReached, and so may this."""
        if self._is_over() or not self._has_work_to_review():
            return
        if current_rounds(self._history):
            self._follow_up(repair)
        while is_review_due(self._history) and self._ask():
            self._follow_up(repair)

    def show_criteria(self) -> None:
        """Runs the tests of the criteria, on the branch as the review leaves it."""
        answers = [r.answer for r in self._history.reviews if r.findings is not None]
        if not answers or self._criteria_are_current():
            return
        tip, tasks = self._lander.tip(), self._done_tasks()
        record = self._history.tasks.get(tests_task_id(answers[-1].commit))
        refusal = record.last_rejection.summary if record and record.last_rejection else ""
        commands = self._commands("review/criteria", afresh=False)
        criteria = try_criteria(commands, tip, tasks, answers, refusal)
        self._journal.record(CriteriaTried(tip, criteria))

    def _is_over(self) -> bool:
        open_ones = [f for f in counted_findings(self._history) if self._is_open(f.repair)]
        return self._criteria_are_current() and not (open_ones or is_review_due(self._history))

    def _is_open(self, task_id: str) -> bool:
        record = self._history.tasks[task_id]
        return not (record.landed or record.blocked)

    def _criteria_are_current(self) -> bool:
        shown, reviews = self._history.criteria, self._history.reviews
        is_latest = shown and reviews and shown.seq > reviews[-1].answer.seq
        return bool(is_latest and shown and shown.commit == self._lander.tip())

    def _has_work_to_review(self) -> bool:
        changes = self._store.changes(self._base, self._lander.tip())
        ours = self._lander.own_files.names
        return bool(self._done_tasks()) and any(change.path not in ours for change in changes)

    def _done_tasks(self) -> list[Task]:
        """Those that this branch did."""
        on_branch = {c.task for c in self._lander.ledger.commits(self._base, self._lander.tip())}
        return [
            task
            for task in self._lander.plan().in_order
            if task.passes and not is_reviewers_task(task.id)
            if self._history.tasks[task.id].landed or task.id in on_branch
        ]

    def _ask(self) -> bool:
        """Whatever keeps the reviewer from answering, the gate's verdict stands."""
        run = self._run
        outcome: ReviewAnswered | NotReviewed
        try:
            run.budget.require_time_and_money()
            self._before_work()
            reviewer = Reviewer(run.workspace, run.journal, run.gate, run.reviewer, self._lander)
            outcome = reviewer.ask(self._done_tasks(), self._base)
        except (LimitReached, BadEnvironment) as error:
            outcome = NotReviewed(self._lander.tip(), error.problem)
        self._journal.record(outcome)
        return isinstance(outcome, ReviewAnswered)

    def _follow_up(self, repair: Callable[[Collection[str]], None]) -> None:
        latest = self._history.reviews[-1]
        if latest.findings is None:
            self._try_findings(latest.answer)
        if repairs := {f.repair for f in counted_findings(self._history)}:
            repair(repairs)
        self._keep_passing_tests(latest.answer)

    def _try_findings(self, answer: ReviewAnswered) -> None:
        earlier = counted_findings(self._history)
        claims = [c for c in answer.findings if all(c.command != f.command for f in earlier)]
        if not claims:
            self._journal.record(FindingsTried(()))
            return
        self._journal.record(Stage("Running the tests of the reviewer's findings"))
        tip, commands = self._lander.tip(), self._commands("review/findings")
        ledger, added = self._lander.ledger, self._added(answer)
        judge = FindingJudge(commands, ledger.protected, added, self._base, tip)
        known = {test for finding in earlier for test in finding.tests}
        judged = [
            each
            for each in map(judge.judge, claims)
            if known.isdisjoint(test.id for test in each.counted)
        ]
        taken = {*self._lander.plan().by_id, *(c.task for c in ledger.commits(self._base, tip))}
        planned = plan_repairs(judged, commands, added, tip, taken)
        for name, files in planned.files.items():
            save_files(self._journal, self._store, name, files)
        self._journal.record(FindingsTried(planned.findings))

    def _keep_passing_tests(self, answer: ReviewAnswered) -> None:
        """A test that shows a criterion must be on the branch, for anybody to run again."""
        name, tip, added = tests_task_id(answer.commit), self._lander.tip(), self._added(answer)
        record = self._history.tasks.get(name)
        was_tried = record and (record.landed or record.rejections)
        if was_tried or not (added.files and answer.criteria):
            self._latest_commands = None
            return
        self._journal.record(Stage("Running the reviewer's tests of the criteria"))
        commands = self._commands("review/criteria")
        everything = self._store.variant(tip, added.files)
        lines = dict.fromkeys(claim.command for claim in answer.criteria)
        passed = [test for line in lines for test in tests_shown(commands, everything, line)[0]]
        if not (files := added.needed_by(passed)):
            return
        findings = [claim.command for claim in answer.findings if claim.command]
        failing = [
            test
            for line in (*lines, *findings)
            if line not in commands.whole_suites
            for test in commands.once("the reviewer's tests", everything, line).result.failed
        ]
        work = Unlanded(tip, self._store.overlay(tip, added.without(files, failing, passed)))
        task, log = Task(name, "Add tests for the criteria", kind="check"), task_folder(name)
        outcome = self._lander.land(task, work, Answer(), log, may_send_back=False)
        if isinstance(outcome, Rejection):
            self._journal.record(
                Rejected(name, outcome.kind, outcome.summary, outcome.output, log=log)
            )

    def _added(self, answer: ReviewAnswered) -> AddedTests:
        """The reviewer's test files, without those that a repair has brought to the branch
        since."""
        tip, store = self._lander.tip(), self._store
        saved = load_files(self._journal, store, tests_task_id(answer.commit))
        files = {path: entry for path, entry in saved.items() if not store.entry(tip, path)}
        return AddedTests(store, self._lander.ledger.protected, files)

    def _commands(self, log: str, afresh: bool = True) -> ReviewCommands:
        gate, tip = self._run.gate, self._lander.tip()
        if afresh or self._latest_commands is None:
            self._before_work()
            self._latest_commands = ReviewCommands(gate, tip, self._lander.own_files.names)
        gate.runner.log_to(f"{log}-{tip[:8]}")
        try:
            gate.runner.ensure_set_up(tip)
        except SetupFailed as failed:
            raise BadEnvironment(
                rejection_for(failed.result).summary, "Run the same command again."
            ) from failed
        return self._latest_commands
