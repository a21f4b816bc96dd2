"""Prints what a stage came to, and exits with its status."""

import sys
from typing import TYPE_CHECKING

from orchestrator.cli.console import say, say_json

if TYPE_CHECKING:
    from orchestrator.analysis.priorities import Analysis
    from orchestrator.views.standing import Standing


def show_result(result: "Analysis | Standing", as_json: bool) -> None:
    from orchestrator.views.standing import Standing
    from orchestrator.views.summary import analysis_text, standing_text

    if as_json:
        say_json(result.to_json())
    else:
        say(standing_text(result) if isinstance(result, Standing) else analysis_text(result))


def finish(result: "Analysis | Standing", as_json: bool) -> None:
    from orchestrator.views.standing import Standing

    show_result(result, as_json)
    sys.exit(1 if isinstance(result, Standing) and not result.finished else 0)
