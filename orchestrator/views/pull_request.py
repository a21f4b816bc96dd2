"""The pull request's title and text."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from orchestrator.history import Event
from orchestrator.plan import Task
from orchestrator.redaction import redact_output
from orchestrator.templating import render
from orchestrator.text import one_line, shorten
from orchestrator.views import markdown
from orchestrator.views.standing import Standing, spending

RECORD_VERSION = 1
# GitHub's limits, less room for a prefix and for characters that it counts twice.
_LONGEST_TITLE = 240
_LONGEST_BODY = 60_000
_MOST_TASKS_RECORDED = 200


@dataclass(frozen=True)
class _Row:
    task: Task
    state: str
    why: str
    grade: str | None
    evidence: Event | None
    rejections: list[Event]


def title(standing: Standing) -> str:
    return redact_output(shorten(f"Compound: {markdown.inert(_subject(standing))}", _LONGEST_TITLE))


def body(standing: Standing) -> str:
    history = standing.history
    rows = [
        _Row(
            state.task,
            state.state,
            state.why,
            standing.grade(state.task),
            standing.evidence(state.task),
            history.tasks[state.task.id].rejections,
        )
        for state in standing.states
    ]
    analysis = history.analysis["shared"] if history.analysis else None
    turned = {name for event in history.accepted for name, ok in event["checks"].items() if ok}
    baseline = history.baseline or {"green": [], "red": {}}
    values = {
        "standing": standing,
        "rows": rows,
        "grades": Counter(row.grade for row in rows if row.grade),
        "analysis": analysis,
        "green": [*baseline["green"], *(name for name in baseline["red"] if name in turned)],
        "red": [name for name in baseline["red"] if name not in turned],
        "flaky": sorted(history.flaky),
        "ended": history.ended,
        "started": history.started,
        "spending": spending(history),
        "md": markdown,
    }
    record = markdown.hidden("compound", _record(standing, analysis, rows))
    room = _LONGEST_BODY - len(record)
    text = render("pull_request", **values, details=True)
    if len(text) > room:
        text = render("pull_request", **values, details=False)
    if len(text) > room:
        text = text[: room - 100].rpartition("\n")[0] + "\n\nThe rest is cut for length.\n"
    return redact_output(f"{text}\n{record}\n")


def _subject(standing: Standing) -> str:
    analysis, plan = standing.history.analysis, standing.assignment.plan
    named = analysis["shared"]["priority_item"] if analysis else plan.description
    return one_line(named) or standing.assignment.branch.name


def _record(standing: Standing, analysis: dict[str, Any] | None, rows: list[_Row]) -> object:
    """What a machine with no journal can learn from the pull request alone."""
    return {
        "version": RECORD_VERSION,
        "priority": shorten(_subject(standing), 200),
        "report": analysis and analysis["report"],
        "branch": standing.assignment.branch.name,
        "commit": standing.tip,
        "evidence": [
            {"id": shorten(row.task.id, 20), "state": row.state, "grade": row.grade}
            for row in rows[:_MOST_TASKS_RECORDED]
        ],
    }
