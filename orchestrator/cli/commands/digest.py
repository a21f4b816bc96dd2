"""`digest`: writes the morning's page."""

import time
import webbrowser
from pathlib import Path

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.digest.attention import Notice
from orchestrator.cli.digest.morning import gather
from orchestrator.cli.digest.page import render_page
from orchestrator.cli.options import FILE, json_option, this_repository
from orchestrator.night.scheduling.job import ScheduledNight
from orchestrator.night.scheduling.outlook import outlook
from orchestrator.state.journal import Journals
from orchestrator.state.run_order import JOURNAL_NAME
from orchestrator.system.errors import BadInput
from orchestrator.system.files import expand_home, write_text
from orchestrator.system.project import Project


@click.command(
    short_help="Write the morning's page: what is ready, and what needs you.",
    epilog="Example: compound digest --output digest.html --open",
)
@click.option("--output", type=FILE, metavar="FILE", help="Instead of the state folder.")
@click.option("--open", "opens", is_flag=True, help="Show it in your browser.")
@click.option("--quote-private", is_flag=True, help="Also quote private reports.")
@json_option
def digest(output: Path | None, opens: bool, quote_private: bool, as_json: bool) -> None:
    """Write the morning's page: what is ready, what needs you, and why.

    It is one HTML file, with no script, that loads nothing from anywhere.
    """
    project = this_repository()
    path = expand_home(output or project.state_dir / "digest.html").resolve()
    if path.exists() and not path.is_file():
        raise BadInput(f"{output} is not a file.", "Name one, such as --output digest.html.")
    scheduled = outlook(project)
    morning = gather(project, quote_private, _alarms(project, scheduled.last))
    next_run = scheduled.next.starts_at if scheduled.next else None
    project.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_text(path, render_page(morning, time.time(), next_run))
    for problem in morning.runs.unreadable:
        tell(f"Left out: {problem}")
    if as_json:
        say_json({"path": str(path)} | morning.to_json())
    else:
        tell(morning.headline)
        say(str(path))
    if opens:
        _open(path)


def _alarms(project: Project, night: ScheduledNight | None) -> tuple[Notice, ...]:
    if night is None or night.exit_status in (None, 0):
        return ()
    journals = [folder / JOURNAL_NAME for folder in Journals(project.state_dir).folders()[:1]]
    if journals and journals[0].stat().st_mtime >= night.started_at:
        return ()
    why = (f"It ended before it began any work: {night.outcome}.",)
    return (Notice("The scheduled run did not start", False, why, command="compound doctor"),)


def _open(path: Path) -> None:
    if not webbrowser.open(path.as_uri()):
        tell("No browser was found. Open that file by hand, or set BROWSER.")
