"""Where a plan stands, and whether its pull request is ready."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from orchestrator.core.text import count, one_line
from orchestrator.night.delivery.merged import is_merged
from orchestrator.night.delivery.size import ChangeSize, size_between
from orchestrator.run.loop.assignment import Assignment, done_in
from orchestrator.state.costs import cost_to_json
from orchestrator.state.draft_reasons import (
    BrokenVerify,
    ChangedTests,
    DoubtedTask,
    DraftReason,
    NotVerifiedAgain,
    TasksNotDone,
    UnverifiedCode,
    reasons_for_blind_spots,
)
from orchestrator.state.events import Accepted, Doubt, Grade
from orchestrator.state.history import History
from orchestrator.state.plan import Plan
from orchestrator.state.second_opinion import counted_findings, opinion_of
from orchestrator.state.task import Task
from orchestrator.state.task_states import TaskState, next_task, tally_of, task_states
from orchestrator.state.times import span
from orchestrator.system.commits import Commit, commits_between


@dataclass(frozen=True)
class RunStatus:
    assignment: Assignment
    history: History
    live: bool = False

    @cached_property
    def states(self) -> list[TaskState]:
        plan = self.assignment.joined(self.history)
        return task_states(plan, done_in(plan), self.history, self.live)

    @cached_property
    def tip(self) -> str | None:
        return self.assignment.tip(self.history)

    @property
    def unfinished(self) -> list[TaskState]:
        return [state for state in self.states if state.state not in ("done", "skipped")]

    @property
    def questions(self) -> list[str]:
        """What stopped the agent, or what it found if it changed nothing."""
        tasks = [self.history.tasks[state.task.id] for state in self.unfinished]
        said = [task.blocked.why for task in tasks if task.blocked]
        found = [] if self.changed_files else [event.finding for event in self.history.accepted]
        return list(filter(None, [*said, *found]))

    @cached_property
    def is_merged(self) -> bool:
        branch = self.assignment.branch
        return bool(self.tip and is_merged(branch, self.tip, self.fork, self.changed_files))

    @property
    def finished(self) -> bool:
        rechecked = self.history.rechecked
        broken = rechecked and rechecked.commit == self.tip and rechecked.broken
        return not self.unfinished and not broken

    @cached_property
    def _range(self) -> tuple[str, str] | None:
        return (self.history.branch.fork, self.tip) if self.history.branch and self.tip else None

    @cached_property
    def changed_files(self) -> list[str]:
        """The files that the branch changes, other than our own plan and notes."""
        if self._range is None:
            return []
        paths = self.assignment.project.git.fields(
            "diff-tree", "-r", "-z", "--name-only", *self._range
        )
        return [path for path in paths if path not in self.assignment.own_paths]

    @cached_property
    def commits(self) -> list[Commit]:
        """The branch's commits. Their trailers tell of tasks that another machine did."""
        return commits_between(self.assignment.project.git, *self._range) if self._range else []

    @property
    def commits_by_others(self) -> list[str]:
        ours = self.history.our_commits
        return [commit.id for commit in self.commits if not commit.task and commit.id not in ours]

    def commit_of(self, task: Task) -> str | None:
        """The task's commit on the branch, which after a rebase is not the one that was judged."""
        judged = evidence.commit if (evidence := self.evidence(task)) else None
        named = [commit.id for commit in self.commits if commit.task == one_line(task.id)]
        return named[-1] if judged and named and judged not in named else judged

    @property
    def fork(self) -> str | None:
        """Where the branch leaves the default one."""
        return self._range[0] if self._range else None

    def evidence(self, task: Task) -> Accepted | None:
        record = self.history.tasks[task.id]
        return record.accepted if record.landed and task.passes else None

    def grade(self, task: Task) -> str | None:
        """None unless this branch did the task."""
        if evidence := self.evidence(task):
            return str(evidence.grade)
        grades = {commit.task: commit.grade for commit in self.commits}
        return grades.get(one_line(task.id)) if task.passes else None

    def doubt(self, task: Task) -> Doubt | None:
        if evidence := self.evidence(task):
            return evidence.doubt
        said = {commit.task: commit.doubt for commit in self.commits}.get(one_line(task.id))
        return next((each for each in get_args(Doubt) if each == said and task.passes), None)

    @cached_property
    def why_draft(self) -> list[DraftReason]:
        reasons: list[DraftReason] = []
        repairs = {finding.repair for finding in counted_findings(self.history)}
        if unfinished := [state for state in self.unfinished if state.task.id not in repairs]:
            names = tuple(state.task.id for state in unfinished[:10])
            reasons.append(TasksNotDone(names, len(unfinished), len(self.states)))
        reasons += opinion_of(self.history).reasons_for_draft
        for task in (state.task for state in self.states):
            evidence = self.evidence(task)
            changed_code = evidence.files if evidence else not task.investigation
            grade, doubt = self.grade(task), self.doubt(task)
            if grade == Grade.NEEDS_REVIEW and doubt != "no change":
                reasons.append(ChangedTests(task.id))
            if grade == Grade.UNVERIFIED and changed_code:
                reasons.append(UnverifiedCode(task.id))
            elif doubt:
                reasons.append(DoubtedTask(task.id, doubt))
        if (checks := self.history.latest_checks) and checks.blind_spots:
            reasons += reasons_for_blind_spots(checks.blind_spots)
        rechecked = self.history.rechecked
        if rechecked and rechecked.commit == self.tip:
            reasons += [BrokenVerify(name) for name in rechecked.broken]
        elif self.history.accepted:
            reasons.append(NotVerifiedAgain())
        return reasons

    @cached_property
    def size(self) -> ChangeSize:
        git, own = self.assignment.project.git, self.assignment.own_paths
        return size_between(git, *self._range, own) if self._range else ChangeSize()

    def tally(self) -> str:
        return tally_of(state.state for state in self.states)

    def to_json(self) -> dict[str, Any]:
        history = self.history
        listed = states_to_json(self.states, self.assignment.plan)
        tasks = {state.task.id: state.task for state in self.states}
        for item in listed["tasks"]:
            item["evidence"] = self.grade(tasks[item["id"]])
        published, ended = history.published, history.ended
        return listed | {
            "branch": self.assignment.branch.name,
            "running": self.live,
            "stopped": ended and {"reason": ended.reason, "why": ended.why},
            "ready": bool(self.changed_files) and not self.why_draft,
            "iterations": history.total.iterations,
            "seconds": round(history.total.seconds, 1),
            **cost_to_json(history.cost),
            "pull_request": published and published.url,
            "pull_request_text": history.described and history.described.path,
        }


def states_to_json(states: list[TaskState], plan: Plan) -> dict[str, Any]:
    """The tasks come in the file's order, and then the repairs of a review's findings."""
    upcoming = next_task(states)
    by_id = {state.task.id: state for state in states}
    tasks = [
        {"id": task.id, "title": task.title, "state": by_id[task.id].state}
        | ({"why": by_id[task.id].why} if by_id[task.id].why else {})
        for task in plan.with_added([state.task for state in states]).tasks
    ]
    return {"tasks": tasks, "next": upcoming.id if upcoming else None}


def spending(history: History) -> str:
    if history.cost is None:
        cost = "cost not reported" if history.calls else "no cost"
    else:
        unpriced = count(history.unpriced_calls, "call")
        cost = str(history.cost)
        cost += f", plus {unpriced} with no cost reported" if history.unpriced_calls else ""
    attempts = sum(task.attempts_started for task in history.tasks.values())
    return f"{span(history.total.seconds)}, {count(attempts, 'attempt')}, {cost}"
