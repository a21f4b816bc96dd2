"""`plan`: writes a plan into the checkout, or adds `verify` to the one that is there."""

import json
import shlex
from pathlib import Path

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import FILE, json_option, this_project, tool_option
from orchestrator.cli.results import show_result
from orchestrator.cli.run_display import journals_of
from orchestrator.core.text import count, one_line
from orchestrator.run.loop.assignment import done_in, from_checkout, require_workable
from orchestrator.run.planning.add_verify import AddedKeys, AmendedPlan, add_verify, missing_keys
from orchestrator.run.planning.converting import convert_in_checkout
from orchestrator.run.planning.standalone import (
    SavedPlan,
    file_named,
    plan_in_checkout,
    read_request,
)
from orchestrator.run.readiness import require_agent
from orchestrator.run.run import running
from orchestrator.state.events import Started
from orchestrator.state.history import History
from orchestrator.state.plan_files import read_task_list
from orchestrator.state.task import Task
from orchestrator.system.project import Project


@click.command(epilog='Example: compound plan "Let users export their orders as CSV"')
@click.argument("source", nargs=-1, metavar="[FILE | SENTENCE]")
@click.option(
    "--add-verify", is_flag=True, help="Derive verify and dependsOn for the plan that is there."
)
@click.option("--prd", type=FILE, metavar="FILE", help="With --add-verify: this plan.")
@click.option("--tag", metavar="NAME", default="", help="Of a file with several lists: this one.")
@click.option("--as-prd", is_flag=True, help="Have the agent plan from a Markdown task list.")
@tool_option
@json_option
def plan(
    source: tuple[str, ...],
    add_verify: bool,
    prd: Path | None,
    tag: str,
    as_prd: bool,
    tool: str | None,
    as_json: bool,
) -> None:
    """Write a PRD and prd.json for you to look over.

    It starts from a PRD's file, from a sentence or, with neither, from analysis.json or the newest
    report. A task list in Markdown or JSON Lines is converted as it is, and what is done stays
    done. The previous plan is archived.
    """
    file = file_named(" ".join(source))
    if (tag or as_prd) and (add_verify or not file or (tag and as_prd)):
        raise click.UsageError("--tag and --as-prd each go with a FILE alone.")
    if add_verify:
        if len(source) + bool(prd) > 1:
            raise click.UsageError("--add-verify works on one plan. Name it with --prd FILE.")
        _add_verify(Path(source[0]) if source else prd, tool, as_json)
        return
    if prd:
        raise click.UsageError("--prd needs --add-verify. To plan from a PRD: compound plan FILE")
    project = this_project(tool)
    if file and not as_prd and (listed := read_task_list(file, tag)):
        saved = convert_in_checkout(project, file, listed)
        done = f"{len(done_in(saved.plan))} of {count(len(saved.plan.tasks), 'task')} done"
        tell(f"Converted {file}: {done}. From now on the plan keeps track, and that file stays.")
        _show_saved(project, saved, as_json)
        return
    request = read_request(project, " ".join(source))
    require_agent(project)
    with running(project, journals_of(project).start(), Started("plan")) as planning:
        result = plan_in_checkout(planning, request)
    if isinstance(result, SavedPlan):
        _show_saved(project, result, as_json)
    else:
        show_result(result, as_json)


def _show_saved(project: Project, result: SavedPlan, as_json: bool) -> None:
    if as_json:
        say_json(json.loads(result.plan.text))
    else:
        say("\n".join(map(_task_line, result.plan.in_order)))
    if result.archive:
        tell(f"The previous plan is in {project.display(result.archive)}.")
    tell(f"Wrote {', '.join(map(project.display, result.files))}. Next: compound loop")


def _task_line(task: Task) -> str:
    return (
        one_line(f"{task.id} {task.title}") + " (done)" * task.passes + " (skipped)" * task.skipped
    )


def _add_verify(prd: Path | None, tool: str | None, as_json: bool) -> None:
    project = this_project(tool)
    assignment, journals = from_checkout(project, prd), journals_of(project)
    require_workable(assignment)
    journal = assignment.journal(journals)
    done = done_in(assignment.joined(journal.history if journal else History()))
    added, name = AmendedPlan(assignment.plan, {}), project.display(assignment.path)
    if wanted := missing_keys(assignment.plan, done):
        require_agent(project)
        with running(project, journals.start(), Started("plan")) as planning:
            added = add_verify(planning.planner, assignment.path, assignment.plan, wanted)
    if as_json:
        say_json(json.loads(added.plan.text))
    for task_id in () if as_json else wanted:
        task, keys = added.plan.by_id[task_id], added.keys_by_task.get(task_id, AddedKeys())
        say(one_line(f"{task.id} {task.title}"))
        for command in keys.verify:
            say("  verify: " + command.replace("\n", "\n          "))
        if task.needs_verify and not task.verify:
            say("  no verify: only the tests that it adds can prove it")
        if keys.depends_on is not None:
            say(f"  dependsOn: {one_line(', '.join(keys.depends_on)) or 'nothing'}")
    if added.archive:
        option = f" --prd {shlex.quote(str(prd))}" if prd else ""
        tell(f"Changed {name}. The earlier text is in {project.display(added.archive)}.")
        tell(f"Read these commands, since they judge the tasks. Next: compound loop{option}")
    else:
        tell(f"{name} is unchanged." + " No open task lacks verify or dependsOn." * (not wanted))
