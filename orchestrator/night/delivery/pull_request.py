"""The pull request's title and text."""

from collections import Counter
from dataclasses import dataclass

from orchestrator.core.text import count, shorten
from orchestrator.night.delivery import markdown
from orchestrator.night.delivery.recording import subject
from orchestrator.night.delivery.standing import RunStatus, spending
from orchestrator.state.costs import NOTIONAL
from orchestrator.state.events import Accepted, Grade, Rejected
from orchestrator.state.record import PullRequestRecord, split_record
from orchestrator.state.task import Task
from orchestrator.system.redaction import redact_output
from orchestrator.system.resources import render

# GitHub's limits, less room for a prefix and for characters that it counts twice.
_LONGEST_TITLE = 240
_LONGEST_BODY = 60_000
# A link definition shows as nothing, and leaves the record the only HTML comment.
_END_OF_TOP = "\n[//]: # (as the run left it)\n"


@dataclass(frozen=True)
class _Row:
    task: Task
    state: str
    why: str
    grade: str | None
    evidence: Accepted | None
    rejections: list[Rejected]


def title(status: RunStatus) -> str:
    return redact_output(shorten(f"Compound: {markdown.inert(subject(status))}", _LONGEST_TITLE))


def body(status: RunStatus, record: PullRequestRecord) -> str:
    history = status.history
    rows = [
        _Row(
            state.task,
            state.state,
            state.why,
            status.grade(state.task),
            status.evidence(state.task),
            history.tasks[state.task.id].rejections,
        )
        for state in status.states
    ]
    checks = (*history.baseline.green, *history.baseline.red) if history.baseline else ()
    red = history.red_checks
    values = {
        "status": status,
        "rows": rows,
        "grades": Counter(row.grade for row in rows if row.grade),
        "analysis": history.analysed and history.analysed.shared,
        "priority": history.priority,
        "green": [name for name in checks if name not in red],
        "red": red,
        "flaky": sorted(history.flaky),
        "ended": history.ended,
        "started": history.started,
        "spending": spending(history),
        "notional": f"{NOTIONAL} " if history.cost else "",
        "md": markdown,
        "record": record,
        "skills": _skills(record),
        "withheld": [
            row.task.id for row in rows if any(map(status.private_text.leaks, row.task.verify))
        ],
        "unrecorded": [row.task.id for row in rows if not row.evidence],
    }
    rest = render("night/delivery/pull_request", **values, details=True)
    if len(rest) > _room(record):
        rest = render("night/delivery/pull_request", **values, details=False)
    proven = sum(row.grade == Grade.PROVEN for row in rows)
    return _assembled(record, status.tally(), proven, status.private_text.mask(rest))


def revised(body: str, record: PullRequestRecord) -> str:
    """The same text under a new top, and with a new record. It needs no journal."""
    text = split_record(body)[0]
    rest = text.partition(_END_OF_TOP if _END_OF_TOP in text else "\n\n")[2]
    done = [proof for proof in record.evidence if proof.state == "done"]
    tally = f"{len(done)} of {count(len(record.evidence), 'task')} done"
    return _assembled(record, tally, sum(proof.grade == Grade.PROVEN for proof in done), rest)


def _room(record: PullRequestRecord) -> int:
    return _LONGEST_BODY - len(record.block()) - len(_top(record, "", 0))


def _top(record: PullRequestRecord, tally: str, proven: int) -> str:
    return render(
        "night/delivery/pull_request_top", record=record, tally=tally, proven=proven, md=markdown
    )


def _assembled(record: PullRequestRecord, tally: str, proven: int, rest: str) -> str:
    if len(rest) > (room := _room(record)):
        rest = rest[: max(0, room - 100)].rpartition("\n")[0] + "\n\nThe rest is cut for length."
    top = _top(record, tally, proven)
    return redact_output(f"{top}{_END_OF_TOP}\n{rest.strip()}\n\n{record.block()}\n")


def _skills(record: PullRequestRecord) -> list[tuple[str, str, list[str]]]:
    """Those that were applied, and those that need a person's eye even as an offer."""
    users = {
        name: [proof.id for proof in record.evidence if name in proof.skills]
        for name in record.skills
    }
    return [
        (name, tier, users[name])
        for name, tier in sorted(record.skills.items())
        if users[name] or tier == "trusted"
    ]
