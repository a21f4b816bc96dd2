"""What became of the pull requests, in brief."""

from dataclasses import asdict
from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.state.pull_requests import Effect, Fate

_MOST_EFFECTS_SHOWN = 3
_MOST_EFFECTS_LISTED = 50


def number(value: float) -> str:
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def movement(effect: Effect) -> str:
    """It says what the reports say, and nothing of why."""
    before = number(effect.before.value)
    if effect.verdict is None:
        return f"{before} before the merge; no report since"
    if effect.verdict == "not reported" or not effect.since:
        return f"{before} before the merge; the latest report does not give it"
    return f"{before} before the merge, {number(effect.since[-1].value)} since ({effect.verdict})"


def _open(fates: list[Fate]) -> list[Fate]:
    return [fate for fate in fates if fate.state == "open"]


def _measured(fates: list[Fate], most: int) -> list[Fate]:
    return [fate for fate in fates if fate.state == "merged" and fate.effect][-most:]


def pull_request_lines(fates: list[Fate]) -> list[str]:
    lines = []
    for fate in _open(fates) + _measured(fates, _MOST_EFFECTS_SHOWN):
        state = "draft" if fate.draft and fate.state == "open" else fate.state
        lines.append(f"  {state:<7}  #{fate.number} {shorten(one_line(fate.priority), 100)}")
        details = [fate.url, *fate.needs] if fate.state == "open" else []
        if fate.state == "merged" and fate.effect:
            details = [f"{fate.effect.name}: {movement(fate.effect)}"]
            readings = (fate.effect.before, *fate.effect.since[-1:])
            details += [f"{r.report}:{r.line}: {r.quote}" for r in readings if r.quote]
        lines += [f"{'':11}{shorten(one_line(detail), 300)}" for detail in details]
    return ["Pull requests, at the last look:", *lines] if lines else []


def pull_requests_json(fates: list[Fate]) -> list[dict[str, Any]]:
    return [asdict(fate) for fate in _open(fates) + _measured(fates, _MOST_EFFECTS_LISTED)]
