"""`plan`."""

import json

import click

from orchestrator.cli.console import journals_of, say, say_json, tell, this_project
from orchestrator.cli.options import json_option, tool_option
from orchestrator.cli.results import show_result


@click.command(epilog='Example: compound plan "Let users export their orders as CSV"')
@click.argument("source", nargs=-1, metavar="[PRD | SENTENCE]")
@tool_option
@json_option
def plan(source: tuple[str, ...], tool: str | None, as_json: bool) -> None:
    """Write a PRD and prd.json for you to look over.

    It starts from a PRD's file, from a sentence or, with neither, from analysis.json or the newest
    report. The previous plan is archived.
    """
    from orchestrator.loop.driver import require_agent
    from orchestrator.pipeline import running
    from orchestrator.planning.standalone import Planned, plan_in_checkout, read_request
    from orchestrator.text import one_line

    project = this_project(tool)
    request = read_request(project, " ".join(source))
    require_agent(project)
    with running(project, journals_of(project).start(), "plan") as planning:
        result = plan_in_checkout(planning, request)
    if not isinstance(result, Planned):
        show_result(result, as_json)
        return
    if as_json:
        say_json(json.loads(result.plan.text))
    else:
        say("\n".join(one_line(f"{task.id} {task.title}") for task in result.plan.in_order))
    if result.archive:
        tell(f"The previous plan is in {project.display(result.archive)}.")
    tell(f"Wrote {', '.join(map(project.display, result.files))}. Next: compound loop")
