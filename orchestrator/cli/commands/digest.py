"""`digest`: writes the morning's page."""

import time
import webbrowser
from pathlib import Path

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.digest.everywhere import gather_everywhere
from orchestrator.cli.digest.morning import gather
from orchestrator.cli.digest.page import render_page, render_page_of_all
from orchestrator.cli.options import FILE, json_option, this_repository
from orchestrator.system.errors import BadInput, NotInRepository
from orchestrator.system.files import expand_home, write_text
from orchestrator.system.project import Project, state_home


@click.command(
    short_help="Write the morning's page: what is ready, and what needs you.",
    epilog="Example: compound digest --output digest.html --open",
)
@click.option("--output", type=FILE, metavar="FILE", help="Instead of the state folder.")
@click.option("--open", "opens", is_flag=True, help="Show it in your browser.")
@click.option("--all", "of_all", is_flag=True, help="Every project on this machine, on one page.")
@click.option("--full", is_flag=True, help="Cut only the largest diffs. The page may be large.")
@click.option("--quote-private", is_flag=True, help="Also quote private reports.")
@json_option
def digest(
    output: Path | None, opens: bool, of_all: bool, full: bool, quote_private: bool, as_json: bool
) -> None:
    """Write the morning's page: what is ready, what needs you, and why.

    It is one HTML file, with no script, that loads nothing from anywhere.
    """
    project = None if of_all else _this_project()
    folder = project.state_dir if project else state_home()
    path = expand_home(output or folder / "digest.html").resolve()
    if path.exists() and not path.is_file():
        raise BadInput(f"{output} is not a file.", "Name one, such as --output digest.html.")
    if project:
        mornings = [gather(project, quote_private)]
        page, told = render_page(mornings[0], time.time(), full), mornings[0].to_json()
    else:
        everywhere = gather_everywhere(tell, quote_private)
        mornings, told = everywhere.mornings, everywhere.to_json()
        page = render_page_of_all(everywhere, time.time(), full)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_text(path, page)
    for problem in (problem for morning in mornings for problem in morning.runs.unreadable):
        tell(f"Left out: {problem}")
    if as_json:
        say_json({"path": str(path)} | told)
    else:
        tell(told["headline"])
        say(str(path))
    if opens:
        _open(path)


def _this_project() -> Project:
    try:
        return this_repository()
    except NotInRepository as error:
        error.fix = "Go to your project, or see them all with `compound digest --all`."
        raise


def _open(path: Path) -> None:
    if not webbrowser.open(path.as_uri()):
        tell("No browser was found. Open that file by hand, or set BROWSER.")
