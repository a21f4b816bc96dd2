"""What became of the pull requests, in brief."""

from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.state.pull_requests import MetricEffect, PullRequestState

_MOST_EFFECTS_SHOWN = 3
_MOST_EFFECTS_LISTED = 50


def number(value: float) -> str:
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def movement(effect: MetricEffect) -> str:
    """It says what the reports say, and nothing of why."""
    before = number(effect.before.value)
    if effect.verdict is None:
        return f"{before} before the merge; no report since"
    if effect.verdict == "not reported" or not effect.since:
        return f"{before} before the merge; the latest report does not give it"
    return f"{before} before the merge, {number(effect.since[-1].value)} since ({effect.verdict})"


def _open(pulls: list[PullRequestState]) -> list[PullRequestState]:
    return [pull for pull in pulls if pull.state == "open"]


def _measured(pulls: list[PullRequestState], most: int) -> list[PullRequestState]:
    return [pull for pull in pulls if pull.state == "merged" and pull.effect][-most:]


def pull_request_lines(pulls: list[PullRequestState]) -> list[str]:
    lines = []
    for pull in _open(pulls) + _measured(pulls, _MOST_EFFECTS_SHOWN):
        state = "draft" if pull.draft and pull.state == "open" else pull.state
        lines.append(f"  {state:<7}  #{pull.number} {shorten(one_line(pull.priority), 100)}")
        details = [pull.url, *map(str, pull.needs)] if pull.state == "open" else []
        if pull.state == "merged" and pull.effect:
            details = [f"{pull.effect.name}: {movement(pull.effect)}"]
            readings = (pull.effect.before, *pull.effect.since[-1:])
            details += [f"{r.report}:{r.line}: {r.quote}" for r in readings if r.quote]
        lines += [f"{'':11}{shorten(one_line(detail), 300)}" for detail in details]
    return ["Pull requests, at the last look:", *lines] if lines else []


def pull_requests_json(pulls: list[PullRequestState]) -> list[dict[str, Any]]:
    return [pull.to_json() for pull in _open(pulls) + _measured(pulls, _MOST_EFFECTS_LISTED)]
