"""`loop`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import journals_of, this_project
from orchestrator.cli.options import FILE, json_option, retry_option, tool_option
from orchestrator.cli.results import finish

if TYPE_CHECKING:
    pass


@click.command(epilog="Example: compound loop 5 --tool codex --prd plans/export.json")
@click.argument("iterations", required=False, type=click.IntRange(min=1), metavar="[N]")
@click.option("--prd", type=FILE, metavar="FILE", help="Instead of <outputDir>/prd.json.")
@tool_option
@retry_option
@json_option
def loop(
    iterations: int | None, prd: Path | None, tool: str | None, retry: tuple[str, ...],
    as_json: bool,
) -> None:  # fmt: skip
    """Work through prd.json, in at most N attempts.

    The commits go to the plan's branch. It never pushes.
    """
    from orchestrator.pipeline import loop_only

    project = this_project(tool)
    finish(loop_only(project, journals_of(project), prd, iterations, retry), as_json)
