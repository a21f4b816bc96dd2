"""Takes repair tasks through the loop and the gate, on top of a pull request's commit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from orchestrator.adapters.forge.protocol import PullRequest
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.checks import verify_checks
from orchestrator.night.delivery.night import Night
from orchestrator.night.nightly import repair_tasks
from orchestrator.night.nightly.conflicts import MergeConflict
from orchestrator.night.nightly.remarks import ReviewRequest
from orchestrator.night.nightly.repair_tasks import TaskDocument
from orchestrator.run.loop.assignment import Assignment
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.loop import work_through
from orchestrator.run.readiness import require_agent
from orchestrator.run.run import Run
from orchestrator.state.events import Answer, HandedIn, Rejected, Stage, Started
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.patches import save_patch
from orchestrator.state.plan import parse_plan
from orchestrator.state.record import RecordedTask
from orchestrator.state.task import Task
from orchestrator.system.files import to_json
from orchestrator.system.redaction import redact

_MOST_REQUESTS = 20


@dataclass(frozen=True)
class _Scratch(Branch):
    """No branch of the user's: theirs may hold commits that they have not pushed."""

    @property
    def ref(self) -> str:
        return f"refs/compound-review/{self.name}"


class Repairs:
    def __init__(
        self, night: Night, pull: PullRequest, tip: str, verify: Sequence[str], red: Sequence[str]
    ) -> None:
        """`verify` is the pull request's proof, and `red` the checks that never judged it."""
        self.tip = tip
        self.made: list[RecordedTask] = []
        self.journals: list[Journal] = []
        self.broken: list[str] = []
        """Commands of the proof that had stopped passing before any repair."""
        self._night = night
        self._pull = pull
        self._verify = verify
        self._red = red
        self._name = f"{pull.branch}/review"

    @property
    def were_paid_for(self) -> bool:
        return any(journal.history.total.iterations for journal in self.journals)

    @property
    def declined(self) -> set[str]:
        """The tasks that the agent itself gave up."""
        rejected = (event for journal in self.journals for event in journal.events_of(Rejected))
        return {event.task for event in rejected if event.kind == "blocked"}

    def merge(self, conflict: MergeConflict) -> None:
        def tasks(run: Run) -> list[TaskDocument]:
            holding = self._holding(run)
            holding += [check.command for check in run.gate.baseline(self.tip).green]
            return [repair_tasks.for_conflict(self._pull, conflict, holding)]

        def as_merge(run: Run, judged: str) -> str:
            store = run.workspace.store
            message = run.project.git("log", "-1", "--format=%B", judged)
            commit = store.commit(store.tree_of(judged), self.tip, message, conflict.base)
            store.hand_over(commit, self.tip, conflict.base)
            self.made[-1] = replace(self.made[-1], commit=commit)
            return commit

        self._work(conflict.start, tasks, {conflict.id: conflict.marked}, as_merge)

    def mend(self, failed_at: str, logs: dict[str, str], requests: Sequence[ReviewRequest]) -> None:
        def tasks(run: Run) -> list[TaskDocument]:
            holding = self._holding(run)
            # What fails here too can prove the repair.
            failing = run.gate.baseline(self.tip).red
            red = [result.command for result in failing if result.check.id not in self._red]
            ci = [repair_tasks.for_ci(failed_at, logs, [*red, *holding])] if logs else []
            return ci + [repair_tasks.for_request(r, holding) for r in requests[:_MOST_REQUESTS]]

        self._work(self.tip, tasks, {}, lambda run, judged: judged)

    def _holding(self, run: Run) -> list[str]:
        run.gate.baseline(self.tip)
        purpose, verify = "the proof, before any repair", verify_checks(self._verify)
        tried = run.gate.runner.run(purpose, self.tip, verify, must_pass=())
        self.broken = [result.command for result in tried.results if not result.ok]
        return [check.command for check in tried.passed]

    def _work(
        self, start: str, make_tasks: Callable[[Run], list[TaskDocument]], begun: Mapping[str, str],
        finish: Callable[[Run, str], str],
    ) -> None:  # fmt: skip
        night = self._night
        require_agent(night.project)
        unpushed, journal = self._unpushed(), night.journals.start()
        self.journals.append(journal)
        config = replace(night.left, allow_no_passing_checks=True)
        started = Started("review", pull_request=self._pull.number)
        with night.running(journal, started, config) as run:
            journal.record(Stage(f"Repairing {self._pull.url}"))
            document = {"branchName": self._name, "description": f"Repairs to: {self._pull.title}"}
            plan = parse_plan(redact(to_json(document | {"tasks": make_tasks(run)})), "The repairs")
            scratch = _Scratch(run.project, self._name)
            assignment = Assignment(plan, journal.folder / "repairs.json", scratch)
            assignment.record(journal, origin="review")
            for task in plan.tasks:
                _hand_in_earlier_work(run, task, unpushed, start, begun.get(task.id))
            run.project.git("update-ref", "-d", scratch.ref)
            try:
                work_through(run, assignment, start)
                judged = scratch.tip()
            finally:
                run.project.git("update-ref", "-d", scratch.ref)
            self.made += filter(None, (_proof(run.history, task) for task in plan.tasks))
            if judged and run.history.accepted:
                self.tip = finish(run, judged)

    def _unpushed(self) -> list[History]:
        histories = (journal.history for journal in self._night.journals.newest_first())
        return [h for h in histories if h.branch_name == self._name and not h.published]


def _hand_in_earlier_work(
    run: Run, task: Task, unpushed: list[History], start: str, begun: str | None
) -> None:
    """What a kill or a failed push left is judged again, and not paid for again."""
    store, git = run.workspace.store, run.project.git
    for earlier in (history.tasks[task.id] for history in unpushed):
        if earlier.accepted and earlier.handed_in and git.commit_of(earlier.accepted.commit):
            patch = store.patch(earlier.accepted.parent, earlier.accepted.commit)
            if store.apply(start, patch) or not begun:
                complete = save_patch(run.journal, task.id, patch)
                run.journal.record(HandedIn(task.id, earlier.handed_in.answer, complete))
                return
    if begun:
        save_patch(run.journal, task.id, store.patch(start, begun))
        run.journal.record(HandedIn(task.id, Answer(), complete=False))


def _proof(history: History, task: Task) -> RecordedTask | None:
    """None for a task that a limit kept from its end: it waits for the next review."""
    record = history.tasks[task.id]
    if record.landed and (accepted := record.accepted):
        said = record.handed_in.answer.summary if record.handed_in else ""
        if review := accepted.review:
            said = f"It changes what existing tests expect: {review.reason}"
        own = tuple(item.command for item in accepted.verify if item.failed_before)
        return RecordedTask(
            task.id, "done", accepted.grade, task.title, accepted.commit, own,
            task.may_change, said=_short(said),
        )  # fmt: skip
    if record.blocked:
        return RecordedTask(task.id, "blocked", title=task.title, said=_short(record.blocked.why))
    return None


def _short(text: str) -> str:
    return shorten(one_line(text), 400)
