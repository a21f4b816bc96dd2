"""`status` and `stop`."""

from pathlib import Path

import click

from orchestrator.cli.console import say, say_in_columns, say_json, tell
from orchestrator.cli.options import FILE, json_option, this_project, this_repository
from orchestrator.cli.views.status import (
    ProjectStatus,
    current_status,
    pull_request_lines,
    pull_requests_json,
)
from orchestrator.cli.views.summary import task_lines
from orchestrator.night.delivery.run_status import states_to_json
from orchestrator.night.scheduling.outlook import Outlook, outlook
from orchestrator.run.loop.assignment import done_in
from orchestrator.state.history import History
from orchestrator.state.plan_files import load_plan
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.state.task_states import tally_of, task_states
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.lock import holder, stop_holder
from orchestrator.system.project import Project, open_project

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
    """Show where the tasks stand, and what a run is doing now."""
    project = _project_around(prd) if prd else this_project()
    if project:
        _show_project(project, prd, as_json)
    elif prd:
        _show_plan_alone(prd, as_json)


def _show_project(project: Project, prd: Path | None, as_json: bool) -> None:
    found = current_status(project, prd)
    pulls, scheduled = load_pull_requests(project.state_dir), outlook(project)
    if as_json:
        listed = {"pull_requests": pull_requests_json(pulls)}
        say_json(found.to_json() | listed | scheduled.to_json())
    else:
        surroundings = [*pull_request_lines(pulls), *_run_lines(found, scheduled)]
        say_in_columns("\n".join(found.lines([] if prd else surroundings)))


def _run_lines(found: ProjectStatus, scheduled: Outlook) -> list[str]:
    """The last run is the scheduler's, unless a person started one since."""
    latest, night, lines = found.latest, scheduled.last, scheduled.lines()
    if latest is None or (night and night.started_at > latest.at):
        return lines
    is_the_nights = night and latest.at <= (night.ended_at or latest.at)
    why = [f"{'':10}{found.why_it_ended}"] if found.why_it_ended else []
    return [lines[0] if is_the_nights else f"Last run: {latest}", *why, *lines[bool(night) :]]


def _project_around(prd: Path) -> Project | None:
    for start in (prd.resolve().parent, Path.cwd()):
        try:
            if start.is_dir():
                return open_project(start, tell, needs_config=False)
        except BadInput:
            continue
    return None


def _show_plan_alone(prd: Path, as_json: bool) -> None:
    plan = load_plan(prd, str(prd))
    for notice in plan.notices:
        tell(notice)
    states = task_states(plan, done_in(plan), History())
    if as_json:
        say_json(states_to_json(states, plan))
    else:
        tally = tally_of(state.state for state in states)
        say_in_columns("\n".join([f"{prd}: {tally}", *task_lines(states)]))


@click.command(epilog="Example: compound stop --json")
@json_option
def stop(as_json: bool) -> None:
    """End the run in this repository cleanly.

    The command that started it resumes it.
    """
    project = this_repository()
    running = holder(project)
    if running and not stop_holder(project, _SECONDS_TO_STOP):
        raise BadEnvironment(
            f"{running} is still cleaning up.", "Run `compound stop` again to end it at once."
        )
    if as_json:
        say_json({"stopped": running is not None})
    else:
        say(f"Stopped {running}." if running else "Nothing is running in this repository.")
