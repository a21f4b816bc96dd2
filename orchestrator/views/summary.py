"""An analysis and a plan's standing, as text for a terminal."""

import shlex

from orchestrator.analysis.priorities import Analysis
from orchestrator.forge.remote import find_remote
from orchestrator.loop.states import TaskState
from orchestrator.text import one_line, shorten
from orchestrator.views.standing import Standing, spending


def analysis_text(analysis: Analysis) -> str:
    source = "plain rules, with no model" if analysis.source == "rules" else analysis.source
    lines = [f"Report:   {analysis.report}", f"Ranked by {source}", ""]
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


def task_lines(states: list[TaskState], standing: Standing | None = None) -> list[str]:
    width = max((len(one_line(state.task.id)) for state in states), default=0)
    lines = []
    for state in states:
        task = state.task
        grade = standing.grade(task) if standing else None
        title = shorten(one_line(task.title), 100) + (f" [{grade}]" if grade else "")
        lines.append(f"  {state.state:<7}  {one_line(task.id):<{width}}  {title}")
        details = [one_line(state.why)] if state.why else []
        blocked = standing.history.tasks[task.id].blocked if standing and state.why else None
        details += [f"Its work is in {blocked['patch']}"] if blocked and blocked["patch"] else []
        lines += [f"{'':{width + 13}}{detail}" for detail in details]
    return lines


def standing_text(standing: Standing) -> str:
    history, branch = standing.history, standing.assignment.branch
    spent = f" ({spending(history)})" if history.started else ""
    lines = [f"{branch.name}: {standing.tally()}{spent}", *task_lines(standing.states, standing)]
    ended = history.ended
    if ended and not standing.live and ended["reason"] not in ("complete", "blocked"):
        lines.append(f"Stopped: {ended['why']} {ended['fix']}".rstrip())
    if history.published:
        kind = "Draft pull request" if history.published["draft"] else "Pull request"
        state = history.published["state"]
        lines.append(f"{kind}: {history.published['url']}" + (f" ({state})" * (state != "open")))
    elif history.described:
        lines.append(f"The pull request's text: {history.described['path']}")
    if standing.changed_files and not standing.unfinished:
        lines += [f"Not ready: {reason}" for reason in standing.why_draft]
    if command := branch.catch_up_command():
        command = _making_way(standing) + command
        lines.append(
            f"You had {branch.name} checked out, so it was not moved. On it, run: {command}"
        )
    if not standing.live and (step := _next_step(standing)):
        lines.append(step)
    return "\n".join(lines)


def _making_way(standing: Standing) -> str:
    """Git refuses a merge over the uncommitted plan that the loop started from."""
    assignment = standing.assignment
    listed = ("ls-files", "-z", "-o", "-m", "--exclude-standard", "--", *assignment.own_paths)
    in_the_way = assignment.project.git.fields(*listed) if assignment.own_paths else []
    return f"git stash push -u -- {shlex.join(in_the_way)} && " if in_the_way else ""


def _next_step(standing: Standing) -> str | None:
    history, assignment = standing.history, standing.assignment
    project, name = assignment.project, shlex.quote(assignment.branch.name)
    again = "compound loop"
    if history.plan and history.plan["origin"] == "run":
        report = history.analysis and history.analysis["report_option"]
        again = "compound run" + (f" --report {shlex.quote(report)}" if report else "")
    elif assignment.path != project.output_dir / "prd.json":
        again += f" --prd {shlex.quote(project.display(assignment.path))}"
    if any(state.state == "todo" for state in standing.states):
        return f"Next: {again}"
    if blocked := [s.task.id for s in standing.unfinished if history.tasks[s.task.id].blocked]:
        return f"Next: remove the cause, then {again} --retry {shlex.quote(blocked[0])}"
    if not history.branch or (history.published and history.published["commit"] == standing.tip):
        return None
    if not standing.changed_files:
        return "Nothing but the plan and its notes changed, so there is no pull request to open."
    look = f"To look first: git log -p {history.branch['fork'][:8]}..{name}"
    if standing.is_merged:
        return "It is merged."
    remote = find_remote(project)
    if remote is None:
        return f"Next: {_making_way(standing)}git merge {name}\n{look}"
    if history.described and not history.described["has_forge"]:
        push = f"git push {shlex.quote(remote.name)} {name}"
        return f"Nothing was pushed. Next: {push}, and open a pull request with that text.\n{look}"
    return f"Next: compound publish\n{look}"
