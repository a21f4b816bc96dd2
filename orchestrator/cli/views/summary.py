"""An analysis and a plan's status, as text for a terminal."""

from typing import TYPE_CHECKING

from orchestrator.cli.views.advice import advice_for
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.standing import RunStatus, spending
from orchestrator.state.task_states import TaskState

if TYPE_CHECKING:
    from orchestrator.cli.views.live import Now
    from orchestrator.state.analysis import Analysis


def analysis_text(analysis: "Analysis") -> str:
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


def task_lines(
    states: list[TaskState], run_status: RunStatus | None = None, now: "Now | None" = None
) -> list[str]:
    width = max((len(one_line(state.task.id)) for state in states), default=0)
    at_work = {work.task: str(work) for work in now.agents} if now else {}
    lines = []
    for state in states:
        task = state.task
        grade = run_status.grade(task) if run_status else None
        title = shorten(one_line(task.title), 100) + (f" [{grade}]" if grade else "")
        lines.append(f"  {state.state:<7}  {one_line(task.id):<{width}}  {title}")
        details = [at_work[task.id]] if task.id in at_work else _why_not_done(state, run_status)
        lines += [f"{'':{width + 13}}{detail}" for detail in details]
    return lines


def _why_not_done(state: TaskState, run_status: RunStatus | None) -> list[str]:
    details = [one_line(state.why)] if state.why else []
    if run_status is None:
        return details
    record = run_status.history.tasks[state.task.id]
    if state.why and record.blocked and record.blocked.patch:
        details.append(f"Its work is in {record.blocked.patch}")
    if state.state == "todo" and (last := record.last_rejection):
        details.append(f"Attempt {record.attempts_used} was rejected: {one_line(last.summary)}")
    return details


def plan_lines(run_status: RunStatus, now: "Now | None" = None) -> list[str]:
    """What is done and what is not. While it runs, the budget says what was spent."""
    history, assignment = run_status.history, run_status.assignment
    if not run_status.states:
        return [f"{assignment.project.display(assignment.path)} has no tasks."]
    spent = f" ({spending(history)})" if history.started and not now else ""
    heading = f"{assignment.branch.name}: {run_status.tally()}{spent}"
    return [heading, *task_lines(run_status.states, run_status, now)]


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


def run_status_text(run_status: RunStatus, options: tuple[str, ...] = ()) -> str:
    advice = advice_for(run_status, options).lines()
    return "\n".join([*plan_lines(run_status), *outcome_lines(run_status), *advice])
