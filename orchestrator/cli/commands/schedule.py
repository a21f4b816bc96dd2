"""`schedule`: install, show, remove, and what the scheduler starts."""

import sys
from pathlib import Path

import click

from orchestrator.cli.commands.doctor import examine_here
from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import TOP, json_option, this_project, this_repository
from orchestrator.night.scheduling import local, workflow
from orchestrator.night.scheduling.job import ScheduledJob, all_jobs, load_job, parse_time
from orchestrator.night.scheduling.local import job_line, job_to_json, overview, remove_job
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.night.scheduling.scheduled_night import run_scheduled_night
from orchestrator.night.scheduling.workflow import remove_workflow
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project

_FORMATS = click.Choice(("launchd", "systemd", "github"), case_sensitive=False)


@click.group(epilog="Example: compound schedule install --at 02:00")
def schedule() -> None:
    """Run every night, on this machine or on GitHub Actions."""


@schedule.command(epilog="Example: compound schedule install --github --at 02:00 --top 3")
@click.option("--at", default="00:30", metavar="TIME", help="By your clock. 00:30 unless given.")
@click.option("--top", type=TOP, metavar="N", help="Priorities a night: 1, or 2 on GitHub.")
@click.option("--print", "shown", type=_FORMATS, help="Print the files, and install nothing.")
@click.option("--github", is_flag=True, help="Write a GitHub Actions workflow instead.")
@click.option("--force", is_flag=True, help="Replace a workflow that you have edited.")
@json_option
def install(
    at: str, top: int | None, shown: str | None, github: bool, force: bool, as_json: bool
) -> None:
    """Have launchd or systemd start `compound run` every night.

    The job keeps this shell's PATH, and none of its secrets: it reads those from .env.local.
    Installing again replaces the job.
    """
    if github and shown not in (None, "github"):
        raise BadInput(f"--github and --print {shown} ask for different things.", "Leave one out.")
    at, project = parse_time(at), this_project()
    if github or shown == "github":
        planned = workflow.plan_workflow(project, at, top or 2)
        if shown:
            return _print({project.root / WORKFLOW: planned.text}, as_json)
        workflow.write_workflow(project, planned, force)
        _show(project, as_json)
        steps = enumerate(workflow.steps_left(project, planned), 1)
        return tell("\nBefore the first night:" + "".join(f"\n{n}. {step}" for n, step in steps))
    job = local.plan_job(project, shown or local.native_scheduler(), at, top or 1)
    if shown:
        return _print(local.files_of(job), as_json)
    local.install_job(project, job)
    _show(project, as_json)
    return tell("\nNext: `compound doctor` tries the job's own environment.")


def _print(files: dict[Path, str], as_json: bool) -> None:
    # Not through `say`, whose changes could spoil a path. The files hold no secret.
    if as_json:
        say_json({"files": {str(path): text for path, text in files.items()}})
    elif len(files) == 1:
        click.echo("".join(files.values()).encode(), nl=False)
    else:
        parts = (f"# {path}\n{text}" for path, text in files.items())
        click.echo("\n".join(parts).encode(), nl=False)


@schedule.command(epilog="Example: compound schedule show --all")
@click.option("--all", "everywhere", is_flag=True, help="List the jobs of all your projects.")
@json_option
def show(everywhere: bool, as_json: bool) -> None:
    """Show the job, its last run and its next."""
    if not everywhere:
        return _show(this_repository(), as_json)
    jobs = [job_to_json(job) for job in all_jobs().values()]
    if as_json:
        return say_json({"jobs": jobs})
    return say("\n".join(map(job_line, jobs)) or "No project has a job on this machine.")


def _show(project: Project, as_json: bool) -> None:
    document, lines = overview(project)
    if as_json:
        say_json(document)
    else:
        say("\n".join(lines))


@schedule.command(epilog="Example: compound schedule remove --github")
@click.argument("name", required=False)
@click.option("--github", is_flag=True, help="Delete the workflow instead.")
@click.option("--force", is_flag=True, help="Even if you have edited the workflow.")
@json_option
def remove(name: str | None, github: bool, force: bool, as_json: bool) -> None:
    """Remove this project's job, and keep its logs.

    NAME, from `schedule show --all`, removes the job of a project that has moved or gone.
    """
    if name and github:
        raise BadInput("NAME is for a job on this machine.", "Leave out NAME or --github.")
    if github:
        removed = WORKFLOW if remove_workflow(this_repository(), force) else None
    elif name:
        remove_job(*_job_named(name))
        removed = name
    else:
        project = this_repository()
        if job := load_job(project.state_dir):
            remove_job(project.state_dir, job)
        removed = job.name if job else None
        if (project.root / WORKFLOW).exists():
            tell(f"{WORKFLOW} stays. `compound schedule remove --github` deletes it.")
    if as_json:
        say_json({"removed": removed})
    elif removed:
        say(f"Removed {removed}." + " Commit and push that to end the runs." * github)
    else:
        say(f"This project has no {'workflow' if github else 'job on this machine'}.")


def _job_named(name: str) -> tuple[Path, ScheduledJob]:
    for state_dir, job in all_jobs().items():
        if job.name == name:
            return state_dir, job
    raise BadInput(f'There is no job "{name}".', "`compound schedule show --all` lists them.")


@schedule.command(epilog="Example: compound schedule run --top 2")
@click.option("--top", type=TOP, metavar="N", help="Priorities to take.")
def run(top: int | None) -> None:
    """Do one `compound run` into a log, as the job does. For cron, too."""
    project = this_repository()
    night = run_scheduled_night(project.root, project.state_dir, ["--top", str(top)] if top else [])
    tell(f"{night.outcome.capitalize()}. Log: {night.log}")
    sys.exit(night.exit_status)


@schedule.command(hidden=True)
@click.option("--quick", is_flag=True)
def examine(quick: bool) -> None:
    """What `doctor` starts in the job's environment."""
    say_json([vars(finding) for finding in examine_here(this_project(), quick)])
