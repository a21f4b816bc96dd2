"""An analysis or a plan's status as text for a terminal, with the command to type next."""

import shlex
from dataclasses import dataclass

from orchestrator.adapters.forge.base_tips import base_branch_name
from orchestrator.adapters.forge.remote import find_remote
from orchestrator.cli.views.progress import RunProgress
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.next_command import (
    YOUR_ANSWER,
    asks_a_question,
    command_to_go_on,
    task_to_retry,
)
from orchestrator.night.delivery.run_status import RunStatus, spending
from orchestrator.run.loop.assignment import stash_first
from orchestrator.run.loop.branch import Branch
from orchestrator.state.analysis import Analysis
from orchestrator.state.task_states import TaskState

DIGEST = "compound digest --open"


@dataclass(frozen=True)
class TaskRow:
    state: str
    label: str
    """The task's id and title."""
    grade: str | None = None
    details: tuple[str, ...] = ()
    """Lines to stand under the title."""

    def lines(self) -> list[str]:
        grade = f" [{self.grade}]" if self.grade else ""
        return [f"  {self.state:<7}  {self.label}{grade}", *self.details]


@dataclass(frozen=True)
class Advice:
    """The command to type next, and what a person should know before typing it."""

    command: str
    notes: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        return [*self.notes, f"Next: {self.command}"]


def analysis_text(analysis: Analysis) -> str:
    source = "plain rules, with no model" if analysis.source == "rules" else analysis.source
    lines = [f"Report:   {analysis.report}", f"Ranked by {source}", ""]
    if not (analysis.source or analysis.priorities):  # No analysis was needed to tell.
        return f"{lines[0]}\n{one_line(analysis.why_nothing)}"
    if not analysis.priorities:
        return "\n".join([*lines, f"Nothing worth doing. {one_line(analysis.why_nothing)}"])
    first, *runners_up = analysis.priorities
    lines += [f"Priority: {first.priority_item}", f"Branch:   {first.branch_name}"]
    lines += [f"Why:      {one_line(first.rationale)}"] if first.rationale else []
    lines += [f"  line {citation.line}: {citation.quote}" for citation in first.citations]
    if first.acceptance_criteria:
        lines += ["Done when:", *(f"  - {one_line(item)}" for item in first.acceptance_criteria)]
    if runners_up:
        lines += ["", "Runners-up:"]
    for rank, other in enumerate(runners_up, 2):
        cited = ", ".join(str(citation.line) for citation in other.citations)
        lines.append(f"  {rank}. {other.priority_item}" + (f" (line {cited})" if cited else ""))
        lines += [f"     {one_line(other.rationale)}"] if other.rationale else []
    return "\n".join(lines)


def run_status_text(run_status: RunStatus, options: tuple[str, ...] = ()) -> str:
    advice = advice_for(run_status, options).lines()
    return "\n".join([*plan_lines(run_status), *outcome_lines(run_status), *advice])


def plan_lines(run_status: RunStatus, now: RunProgress | None = None) -> list[str]:
    return [plan_heading(run_status, now), *task_lines(run_status.states, run_status, now)]


def plan_heading(run_status: RunStatus, now: RunProgress | None = None) -> str:
    """During a run it leaves out what was spent, since the budget's line says that."""
    history, assignment = run_status.history, run_status.assignment
    if not run_status.states:
        return f"{assignment.project.display(assignment.path)} has no tasks."
    spent = f" ({spending(history)})" if history.started and not now else ""
    return f"{assignment.branch.name}: {run_status.tally()}{spent}"


def task_lines(
    states: list[TaskState], run_status: RunStatus | None = None, now: RunProgress | None = None
) -> list[str]:
    return [line for row in task_rows(states, run_status, now) for line in row.lines()]


def task_rows(
    states: list[TaskState], run_status: RunStatus | None = None, now: RunProgress | None = None
) -> list[TaskRow]:
    width = max((len(one_line(state.task.id)) for state in states), default=0)
    at_work = {work.task: str(work) for work in now.agents} if now else {}
    rows = []
    for state in states:
        task = state.task
        label = f"{one_line(task.id):<{width}}  {shorten(one_line(task.title), 100)}"
        grade = run_status.grade(task) if run_status else None
        details = [at_work[task.id]] if task.id in at_work else _why_not_done(state, run_status)
        indented = tuple(f"{'':{width + 13}}{detail}" for detail in details)
        rows.append(TaskRow(state.state, label, grade, indented))
    return rows


def _why_not_done(state: TaskState, run_status: RunStatus | None) -> list[str]:
    details = [one_line(state.why)] if state.why else []
    if run_status is None:
        return details
    record = run_status.history.tasks[state.task.id]
    if state.why and record.blocked and record.blocked.patch:
        details.append(f"Its work is in {record.blocked.patch}")
    if state.state == "todo" and (last := record.last_rejection):
        details.append(f"Last rejection: {one_line(last.summary)}")
    return details


def outcome_lines(run_status: RunStatus) -> list[str]:
    """Why it stopped early, and where the work went."""
    history, lines = run_status.history, []
    ended = history.ended
    if ended and not run_status.live and ended.reason not in ("complete", "blocked"):
        why = "It was interrupted." if ended.reason == "interrupted" else ended.why
        lines.append(f"Stopped: {why} {ended.fix}".rstrip())
    if history.published:
        kind = "Draft pull request" if history.published.draft else "Pull request"
        state = history.published.state
        lines.append(f"{kind}: {history.published.url}" + (f" ({state})" * (state != "open")))
    elif history.described:
        lines.append(f"The pull request's text: {history.described.path}")
    if not run_status.unfinished and run_status.changed_files:
        lines += [f"Not ready: {reason}" for reason in run_status.why_draft]
    return lines


def advice_for(run_status: RunStatus, options: tuple[str, ...] = ()) -> Advice:
    """`options` are carried over from the command that just ended."""
    assignment = run_status.assignment
    branch = assignment.branch
    if command := branch.catch_up_command():
        note = f"You had {branch.name} checked out, so it was not moved. Run this on it."
        return Advice(stash_first(assignment) + command, (note,))
    if not run_status.states:
        return Advice("compound plan", ("Add tasks to it, or have a plan written.",))
    if run_status.unfinished:
        return _to_finish(run_status, options)
    if not run_status.finished:
        note = "A commit that compound did not make broke a done task. Mend it on the branch."
        return Advice(_logs(run_status, "recheck"), (note,))
    return _to_deliver(run_status)


def _to_finish(run_status: RunStatus, options: tuple[str, ...]) -> Advice:
    if run_status.history.command == "review":
        return Advice(_reviewing(run_status))
    task = task_to_retry(run_status)
    again = command_to_go_on(run_status, task, options)
    if task is None:
        return Advice(again)
    look = f"To see what was tried: {_logs(run_status, task)}"
    if asks_a_question(run_status, task):
        return Advice(again, (look, f"Write what the agent should know in place of {YOUR_ANSWER}."))
    return Advice(
        again, (look, "Remove the cause, or add --hint TEXT to tell the agent what to do.")
    )


def _logs(run_status: RunStatus, subject: str) -> str:
    return shlex.join(["compound", "logs", subject, "--run", run_status.assignment.branch.name])


def _reviewing(run_status: RunStatus) -> str:
    started = run_status.history.started
    return f"compound review {(started and started.pull_request) or ''}".rstrip()


def merge_command(branch: Branch, first: str = "") -> str:
    """`first` clears the way. On the branch itself, a merge would do nothing."""
    git, merge = branch.project.git, f"git merge {shlex.quote(branch.name)}"
    if git.ask("symbolic-ref", "-q", "HEAD") != branch.ref:
        return first + merge
    return f"git switch {shlex.quote(base_branch_name(branch.project) or '-')} && {merge}"


def _to_deliver(run_status: RunStatus) -> Advice:
    history, assignment = run_status.history, run_status.assignment
    name = shlex.quote(assignment.branch.name)
    if not history.branch and assignment.branch.tip() and not run_status.is_merged:
        look = f"To look first: git log -p HEAD..{name}"
        return Advice(merge_command(assignment.branch, stash_first(assignment)), (look,))
    if not history.branch:
        return Advice("compound plan", ("The plan has nothing left to do.",))
    if history.published and history.published.commit == run_status.tip:
        return Advice(DIGEST)
    if not run_status.changed_files:
        note = "Nothing but the plan and its notes changed, so there is no pull request to open."
        return Advice(DIGEST, (note,))
    if run_status.is_merged:
        return Advice(DIGEST, ("It is merged.",))
    look = f"To look first: git log -p {history.branch.fork[:8]}..{name}"
    remote = find_remote(assignment.project)
    if remote is None:
        return Advice(merge_command(assignment.branch, stash_first(assignment)), (look,))
    if history.described and not history.described.has_forge:
        note = "Nothing was pushed. Push it, and open a pull request with that text."
        return Advice(f"git push {shlex.quote(remote.name)} {name}", (look, note))
    return Advice(f"compound publish --branch {name}", (look,))
