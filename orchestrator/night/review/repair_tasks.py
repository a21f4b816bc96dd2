"""Turns a conflict, failing CI and reviewers' requests into tasks, and works through them."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.adapters.forge.protocol import PullRequest, Remark
from orchestrator.core.text import abridge, one_line, shorten
from orchestrator.gate.checks import verify_checks
from orchestrator.gate.gate import Gate
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.store import GitStore
from orchestrator.night.night import Night
from orchestrator.night.review.concerns import MergeConflict, ci_id
from orchestrator.night.review.remarks import ReviewRequest
from orchestrator.run.loop.assignment import Assignment
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.loop import work_through
from orchestrator.run.readiness import require_agent
from orchestrator.state.events import Answer, HandedIn, Rejected, Stage, Started
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.patches import save_patch
from orchestrator.state.plan import parse_plan
from orchestrator.state.record import RecordedTask
from orchestrator.state.task import Task
from orchestrator.system.files import to_json
from orchestrator.system.git import Git
from orchestrator.system.redaction import redact
from orchestrator.system.resources import render

_MOST_REQUESTS = 20
_LONGEST_REMARK = 6000
_MOST_IN_CONTEXT = 6

TaskDocument = dict[str, Any]
"""A task as prd.json has it."""


@dataclass(frozen=True)
class _ScratchBranch(Branch):
    """The user's local branch is not used, since it may hold commits that are not pushed."""

    @property
    def ref(self) -> str:
        return f"refs/compound-review/{self.name}"


class Repairs:
    def __init__(
        self, night: Night, pull: PullRequest, tip: str, verify: Sequence[str], red: Sequence[str]
    ) -> None:
        """`verify` has the done tasks' commands, and `red` the checks that failed before them."""
        self.tip = tip
        self.made: list[RecordedTask] = []
        self.journals: list[Journal] = []
        self.broken: list[str] = []
        """The `verify` commands that had stopped passing before any repair."""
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
        def tasks(gate: Gate) -> list[TaskDocument]:
            passing = self._passing_verify(gate)
            passing += [check.command for check in gate.baseline(self.tip).green]
            return [_task_for_conflict(self._pull, conflict, passing)]

        def as_merge(store: GitStore, judged: str) -> str:
            message = self._night.project.git("log", "-1", "--format=%B", judged)
            commit = store.commit(store.tree_of(judged), self.tip, message, conflict.base)
            store.hand_over(commit, self.tip, conflict.base)
            self.made[-1] = replace(self.made[-1], commit=commit)
            return commit

        self._work(conflict.start, tasks, {conflict.id: conflict.marked}, as_merge)

    def mend(self, failed_at: str, logs: dict[str, str], requests: Sequence[ReviewRequest]) -> None:
        def tasks(gate: Gate) -> list[TaskDocument]:
            passing = self._passing_verify(gate)
            # A check that fails here as well as in CI can prove the repair.
            failing = gate.baseline(self.tip).red
            red = [result.command for result in failing if result.check.id not in self._red]
            ci = [_task_for_ci(failed_at, logs, [*red, *passing])] if logs else []
            return ci + [_task_for_request(r, passing) for r in requests[:_MOST_REQUESTS]]

        self._work(self.tip, tasks, {}, lambda store, judged: judged)

    def _passing_verify(self, gate: Gate) -> list[str]:
        gate.baseline(self.tip)
        purpose, verify = "the proof, before any repair", verify_checks(self._verify)
        tried = gate.runner.run_all(purpose, self.tip, verify)
        self.broken = [result.command for result in tried.results if not result.ok]
        return [check.command for check in tried.passed]

    def _work(
        self,
        start: str,
        make_tasks: Callable[[Gate], list[TaskDocument]],
        begun: Mapping[str, str],
        finish: Callable[[GitStore, str], str],
    ) -> None:
        """`begun` has a tree to start from, by task. `finish` makes the commit to push."""
        night = self._night
        require_agent(night.project)
        earlier, journal = self._unpushed(), night.journals.start()
        self.journals.append(journal)
        config = replace(night.left, allow_no_passing_checks=True)
        started = Started("review", pull_request=self._pull.number)
        with night.running(journal, started, config) as run:
            journal.record(Stage(f"Repairing {self._pull.url}"))
            document = {"branchName": self._name, "description": f"Repairs to: {self._pull.title}"}
            tasks = make_tasks(run.gate)
            plan = parse_plan(redact(to_json(document | {"tasks": tasks})), "The repairs")
            store, git = run.gate.store, run.project.git
            scratch = _ScratchBranch(run.project, self._name)
            assignment = Assignment(plan, journal.folder / "repairs.json", scratch)
            assignment.record(journal, origin="review")
            for task in plan.tasks:
                _hand_in_earlier_work(journal, store, git, task, earlier, start, begun.get(task.id))
            git("update-ref", "-d", scratch.ref)
            try:
                work_through(run, assignment, start)
                judged = scratch.tip()
            finally:
                git("update-ref", "-d", scratch.ref)
            self.made += filter(None, (_recorded_task(run.history, task) for task in plan.tasks))
            if judged and run.history.accepted:
                self.tip = finish(store, judged)

    def _unpushed(self) -> list[History]:
        histories = (journal.history for journal in self._night.journals.newest_first())
        return [h for h in histories if h.branch_name == self._name and not h.published]


def title_of_request(request: ReviewRequest) -> str:
    first = request.asking[0]
    place = f" on {first.path}" if first.path else ""
    return shorten(one_line(f"Address the review by {first.author.login}{place}"), 100)


def _hand_in_earlier_work(
    journal: Journal,
    store: GitStore,
    git: Git,
    task: Task,
    unpushed: list[History],
    start: str,
    begun: str | None,
) -> None:
    """What a kill or a failed push left is judged again, and not paid for again."""
    for earlier in (history.tasks[task.id] for history in unpushed):
        if earlier.accepted and earlier.handed_in and git.commit_of(earlier.accepted.commit):
            patch = store.patch(earlier.accepted.parent, earlier.accepted.commit)
            if store.apply(start, patch) or not begun:
                complete = save_patch(journal, task.id, patch)
                journal.record(HandedIn(task.id, earlier.handed_in.answer, complete))
                return
    if begun:
        save_patch(journal, task.id, store.patch(start, begun))
        journal.record(HandedIn(task.id, Answer(), complete=False))


def _recorded_task(history: History, task: Task) -> RecordedTask | None:
    """None for a task that a limit kept from its end: it waits for the next review."""
    record = history.tasks[task.id]
    if record.landed and (accepted := record.accepted):
        said = record.handed_in.answer.summary if record.handed_in else ""
        if review := accepted.review:
            said = f"It changes what existing tests expect: {review.reason}"
        own = tuple(item.command for item in accepted.verify if item.failed_before)
        return RecordedTask(
            task.id,
            "done",
            accepted.grade,
            task.title,
            accepted.commit,
            own,
            task.may_change,
            said=_short(said),
        ).retiring(accepted.retired)
    if record.blocked:
        return RecordedTask(task.id, "blocked", title=task.title, said=_short(record.blocked.why))
    return None


def _short(text: str) -> str:
    return abridge(one_line(text), 400)


def _task_for_conflict(
    pull: PullRequest, conflict: MergeConflict, must_pass: Sequence[str]
) -> TaskDocument:
    no_markers = f"! grep -sqE '^(<{{7}}|>{{7}}) ' -- {shlex.join(conflict.paths)}"
    text = render("night/review/repair_conflict", pull=pull, conflict=conflict)
    return _task_document(conflict.id, f"Merge {pull.base}", text, [no_markers, *must_pass])


def _task_for_ci(commit: str, logs: dict[str, str], must_pass: Sequence[str]) -> TaskDocument:
    """One task for all the jobs, since those of a matrix tend to fail alike."""
    excerpts = {one_line(name): useful_part(log, 12_000 // len(logs)) for name, log in logs.items()}
    title = shorten(f"Mend the failing CI: {', '.join(excerpts)}", 100)
    return _task_document(
        ci_id(commit), title, render("night/review/repair_ci", logs=excerpts), must_pass
    )


def _task_for_request(request: ReviewRequest, must_pass: Sequence[str]) -> TaskDocument:
    first = request.asking[0]
    text = render(
        "night/review/repair_request",
        first=first,
        hunk="\n".join(first.hunk.split("\n")[-15:])[-2000:],
        context=list(map(_said, request.context[-_MOST_IN_CONTEXT:])),
        asking=list(map(_said, request.asking[-_MOST_IN_CONTEXT:])),
    )
    task = _task_document(request.id, title_of_request(request), text, must_pass)
    # A reviewer who comments on a test may well want it changed.
    literal = "/" + re.sub(r"[\\*?\[\]!# ]", r"\\\g<0>", first.path)
    return task | {"mayChange": [literal]} if first.path and not first.author.is_bot else task


def _said(remark: Remark) -> str:
    return f"{remark.author.login}: {shorten(remark.text, _LONGEST_REMARK)}"


def _task_document(name: str, title: str, description: str, verify: Sequence[str]) -> TaskDocument:
    task = {"id": name, "title": title, "description": description.strip(), "passes": False}
    return task | {"verify": list(dict.fromkeys(verify))}
