"""`plan`: writes a plan into the checkout, or adds `verify` to the one that is there."""

import json
import shlex
from pathlib import Path

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import FILE, json_option, this_project, tool_option
from orchestrator.cli.results import show_result
from orchestrator.cli.run_display import journals_of
from orchestrator.core.text import one_line
from orchestrator.run.loop.assignment import done_in, from_checkout, require_workable
from orchestrator.run.planning.add_verify import AddedKeys, AmendedPlan, add_verify, missing_keys
from orchestrator.run.planning.standalone import SavedPlan, plan_in_checkout, read_request
from orchestrator.run.readiness import require_agent
from orchestrator.run.run import running
from orchestrator.state.events import Started
from orchestrator.state.history import History


@click.command(epilog='Example: compound plan "Let users export their orders as CSV"')
@click.argument("source", nargs=-1, metavar="[PRD | SENTENCE]")
@click.option(
    "--add-verify", is_flag=True, help="Derive verify and dependsOn for the plan that is there."
)
@click.option("--prd", type=FILE, metavar="FILE", help="With --add-verify: this plan.")
@tool_option
@json_option
def plan(
    source: tuple[str, ...], add_verify: bool, prd: Path | None, tool: str | None, as_json: bool
) -> None:
    """Write a PRD and prd.json for you to look over.

    It starts from a PRD's file, from a sentence or, with neither, from analysis.json or the newest
    report. The previous plan is archived.
    """
    if add_verify:
        if len(source) + bool(prd) > 1:
            raise click.UsageError("--add-verify works on one plan. Name it with --prd FILE.")
        _add_verify(Path(source[0]) if source else prd, tool, as_json)
        return
    if prd:
        raise click.UsageError("--prd needs --add-verify. To plan from a PRD: compound plan FILE")
    project = this_project(tool)
    request = read_request(project, " ".join(source))
    require_agent(project)
    with running(project, journals_of(project).start(), Started("plan")) as planning:
        result = plan_in_checkout(planning, request)
    if not isinstance(result, SavedPlan):
        show_result(result, as_json)
        return
    if as_json:
        say_json(json.loads(result.plan.text))
    else:
        say("\n".join(one_line(f"{task.id} {task.title}") for task in result.plan.in_order))
    if result.archive:
        tell(f"The previous plan is in {project.display(result.archive)}.")
    tell(f"Wrote {', '.join(map(project.display, result.files))}. Next: compound loop")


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
        tell(f"Look over these commands, since they will run as you. Next: compound loop{option}")
    else:
        tell(f"{name} is unchanged." + " No open task lacks verify or dependsOn." * (not wanted))
