"""Prints what a stage came to, and exits with its status."""

import sys
from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import say, say_in_columns, say_json

if TYPE_CHECKING:
    from orchestrator.night.delivery.standing import RunStatus
    from orchestrator.state.analysis import Analysis


def show_result(result: "Analysis | RunStatus", as_json: bool) -> None:
    from orchestrator.cli.views.advice import DIGEST
    from orchestrator.cli.views.summary import analysis_text, run_status_text
    from orchestrator.night.delivery.standing import RunStatus

    if as_json:
        say_json(result.to_json())
    elif isinstance(result, RunStatus):
        say_in_columns(run_status_text(result, _options_to_keep()))
    else:
        say_in_columns(analysis_text(result))
        if click.get_current_context().params.get("dry_run") is False:  # An idle `compound run`.
            say(f"Next: {DIGEST}")


def _options_to_keep() -> tuple[str, ...]:
    """Without these, the next command would push, or pay another agent."""
    given = click.get_current_context().params
    tool = ("--tool", given["tool"]) if given.get("tool") else ()
    return (*["--no-pr"] * bool(given.get("no_pr")), *tool)


def finish(result: "Analysis | RunStatus", as_json: bool) -> None:
    from orchestrator.night.delivery.standing import RunStatus

    show_result(result, as_json)
    sys.exit(1 if isinstance(result, RunStatus) and not result.finished else 0)
