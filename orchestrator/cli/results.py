"""Prints the result of a stage or of a whole night, and exits with its status."""

import sys

import click

from orchestrator.cli.console import error_text, say, say_in_columns, say_json, tell
from orchestrator.cli.views.summary import DIGEST, analysis_text, run_status_text
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.outcome import NightOutcome
from orchestrator.state.analysis import Analysis
from orchestrator.state.draft_reasons import CiNotSeen


def finish(result: Analysis | RunStatus, as_json: bool) -> None:
    show_result(result, as_json)
    sys.exit(1 if isinstance(result, RunStatus) and not result.finished else 0)


def finish_night(outcome: NightOutcome, as_json: bool) -> None:
    last = outcome.result
    has_result = bool(outcome.runs or outcome.idle)
    if as_json and (has_result or not outcome.failures):
        say_json(last.to_json() | outcome.to_json())
    elif not as_json:
        if reviews := reviews_text(outcome):
            say(reviews + "\n")
        others = [
            result for result in (outcome.idle, *outcome.runs) if result and result is not last
        ]
        for result in others:
            show_result(result, as_json=False)
            say("")
        if has_result:
            show_result(last, as_json=False)
        if last is outcome.idle:
            say(f"Next: {DIGEST}")
    raise_failures(outcome)
    sys.exit(0 if all(run.finished for run in outcome.runs) else 1)


def show_result(result: Analysis | RunStatus, as_json: bool) -> None:
    if as_json:
        say_json(result.to_json())
    elif isinstance(result, RunStatus):
        say_in_columns(run_status_text(result, _options_to_keep()))
    else:
        say_in_columns(analysis_text(result))


def reviews_text(outcome: NightOutcome) -> str:
    lines = []
    for review in outcome.reviews:
        state = "draft" if review.draft else "ready"
        lines += [f"#{review.number} {review.priority} ({state})", f"  {review.url}"]
        lines += [
            f"  repaired: {repair.title} [{repair.grade}] {(repair.commit or '')[:8]}"
            for repair in review.repairs
            if repair.state == "done"
        ]
        lines += [f"  needs you: {need}" for need in review.needs]
        if review.ci_unseen and not any(isinstance(need, CiNotSeen) for need in review.needs):
            lines.append(f"  not seen with this token: {', '.join(review.ci_unseen)}")
        elif not (review.repairs or review.needs):
            lines.append("  Nothing to repair.")
    return "\n".join(lines)


def raise_failures(outcome: NightOutcome) -> None:
    for failure in outcome.failures[:-1]:
        tell(error_text(failure))
    outcome.raise_failure()


def _options_to_keep() -> tuple[str, ...]:
    """Without these, the next command would push, or pay another agent."""
    given = click.get_current_context().params
    tool = ("--tool", given["tool"]) if given.get("tool") else ()
    return (*["--no-pr"] * bool(given.get("no_pr")), *tool)
