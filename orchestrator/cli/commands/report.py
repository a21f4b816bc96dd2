"""`report`: prints what the sources say today."""

import sys

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import json_option, this_project
from orchestrator.cli.run_display import journals_of
from orchestrator.night.pipeline import gather_only
from orchestrator.run.analysis.gathered import report_of
from orchestrator.system.errors import BadEnvironment


@click.command(epilog="Example: compound report --json")
@json_option
def report(as_json: bool) -> None:
    """Gather the config's sources into the day's report.

    It prints what a run would read, and names what it leaves alone. It calls no model, and fails
    only if no source can be read.
    """
    project = this_project()
    gathering = gather_only(project, journals_of(project))
    if as_json:
        say_json(gathering.to_json())
    else:
        say("\n".join(report_of(gathering.items).lines))
        for name, why in gathering.left_alone.items():
            tell(f"{name} is left alone: {why}.")
        for problem in gathering.problems:
            tell(str(problem))
    if gathering.has_failed:
        sys.exit(BadEnvironment.exit_status)
