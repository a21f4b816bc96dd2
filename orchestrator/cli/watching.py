"""`status` and `stop`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import journals_of, say, say_json, tell, this_project
from orchestrator.cli.options import FILE, json_option
from orchestrator.errors import BadEnvironment, BadInput

if TYPE_CHECKING:
    from orchestrator.project import Project

_SECONDS_TO_STOP = 120


@click.command(epilog="Example: compound status --prd prd.json --json")
@click.option(
    "--prd",
    type=FILE,
    metavar="FILE",
    help="This plan. It needs no config or repository.",
)
@json_option
def status(prd: Path | None, as_json: bool) -> None:
    """Show where the tasks stand."""
    from orchestrator.cli.results import show_result
    from orchestrator.views.status import current_standing

    project = _project_around(prd) if prd else this_project()
    if prd and project is None:
        _show_plan_alone(prd, as_json)
    elif project and (standing := current_standing(project, journals_of(project), prd)):
        show_result(standing, as_json)
    elif as_json:
        say_json({"tasks": [], "next": None})
    else:
        say("There is no plan yet. `compound run` or `compound plan` writes one.")


def _project_around(prd: Path) -> "Project | None":
    from orchestrator.project import open_project

    for start in (prd.resolve().parent, Path.cwd()):
        try:
            if start.is_dir():
                return open_project(start, tell, needs_config=False)
        except BadInput:
            continue
    return None


def _show_plan_alone(prd: Path, as_json: bool) -> None:
    from orchestrator.files import read_text
    from orchestrator.history import History
    from orchestrator.loop.assignment import done_in
    from orchestrator.loop.states import task_states
    from orchestrator.plan import parse_plan
    from orchestrator.views.standing import states_to_json
    from orchestrator.views.summary import task_lines

    plan = parse_plan(read_text(prd), prd)
    states = task_states(plan, done_in(plan), History())
    if as_json:
        say_json(states_to_json(states, plan))
    else:
        say("\n".join([f"{prd}: {len(done_in(plan))} of {len(states)} done", *task_lines(states)]))


@click.command()
@json_option
def stop(as_json: bool) -> None:
    """End the run in this repository cleanly.

    The command that started it resumes it.
    """
    from orchestrator.lock import holder, stop_holder
    from orchestrator.project import open_project

    project = open_project(Path.cwd(), tell, needs_config=False)
    running = holder(project)
    if running and not stop_holder(project, _SECONDS_TO_STOP):
        raise BadEnvironment(
            f"{running} is still cleaning up.", "Run `compound stop` again to end it at once."
        )
    if as_json:
        say_json({"stopped": running is not None})
    else:
        say(f"Stopped {running}." if running else "Nothing is running in this repository.")
