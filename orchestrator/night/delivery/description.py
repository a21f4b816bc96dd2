"""The pull request's title, its text, and the record in its hidden block."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from orchestrator.core.text import count, one_line, shorten
from orchestrator.night.delivery import markdown
from orchestrator.night.delivery.run_status import RunStatus, spending
from orchestrator.state.costs import NOTIONAL
from orchestrator.state.draft_reasons import DraftReason, mask_reason
from orchestrator.state.events import Accepted, Grade, Rejected
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import LONGEST_BLOCK, PullRequestRecord, RecordedTask, split_record
from orchestrator.state.task import Task
from orchestrator.state.task_states import TaskState
from orchestrator.system.redaction import redact_output
from orchestrator.system.resources import render

TITLE_PREFIX = "Compound: "
# GitHub's limits, less room for a prefix and for characters that it counts twice.
_LONGEST_TITLE = 240
_LONGEST_BODY = 60_000
# A link definition is invisible. Unlike an HTML comment, it cannot be taken for the block.
_END_OF_TOP = "\n[//]: # (as the run left it)\n"
_MOST_LISTED = 200
_MOST_REASONS = 20


@dataclass(frozen=True)
class _Row:
    task: Task
    state: str
    why: str
    grade: str | None
    evidence: Accepted | None
    rejections: list[Rejected]


def private_text_of(status: RunStatus) -> PrivateText:
    return PrivateText(status.assignment.project, status.fork)


def subject(status: RunStatus) -> str:
    priority, plan = status.history.priority, status.assignment.plan
    named = priority.priority_item if priority else plan.description
    return one_line(private_text_of(status).mask(named)) or status.assignment.branch.name


def pull_request_title(status: RunStatus) -> str:
    return redact_output(shorten(TITLE_PREFIX + markdown.inert(subject(status)), _LONGEST_TITLE))


def pull_request_body(status: RunStatus, record: PullRequestRecord) -> str:
    history, private = status.history, private_text_of(status)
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
        "withheld": [row.task.id for row in rows if any(map(private.leaks, row.task.verify))],
        "unrecorded": [row.task.id for row in rows if not row.evidence],
    }
    rest = render("night/delivery/pull_request", **values, details=True)
    if len(rest) > _room(record):
        rest = render("night/delivery/pull_request", **values, details=False)
    proven = sum(row.grade == Grade.PROVEN for row in rows)
    return _assembled(record, status.tally(), proven, private.mask(rest))


def revised(body: str, record: PullRequestRecord) -> str:
    """The same text under a new top, and with a new record. It needs no journal."""
    text = split_record(body)[0]
    rest = text.partition(_END_OF_TOP if _END_OF_TOP in text else "\n\n")[2]
    done = [recorded for recorded in record.evidence if recorded.state == "done"]
    tally = f"{len(done)} of {count(len(record.evidence), 'task')} done"
    return _assembled(record, tally, sum(recorded.grade == Grade.PROVEN for recorded in done), rest)


def record_of(status: RunStatus, earlier: PullRequestRecord | None = None) -> PullRequestRecord:
    """`earlier` is what the pull request says so far, which may be more than this machine knows."""
    history = status.history
    analysis = history.analysed.shared if history.analysed else None
    known = earlier or PullRequestRecord("", "")
    tasks = [history.tasks[state.task.id] for state in status.states]
    given = {name: tier for task in tasks for name, tier in task.skills_given.items()}
    lessons = {lesson for task in tasks if task.landed for lesson in task.lessons_given}
    record = PullRequestRecord(
        priority=shorten(subject(status), 200),
        branch=status.assignment.branch.name,
        report=analysis.report if analysis else None,
        commit=status.tip,
        evidence=tuple(
            _recorded_task(status, state, known) for state in status.states[:_MOST_LISTED]
        ),
        report_digest=analysis.report_digest if analysis else "",
        report_day=analysis.report_day if analysis else "",
        metric=history.priority.metric if history.priority else None,
        skills={**known.skills, **given},
        lessons=tuple(sorted({*known.lessons, *lessons}))[:_MOST_LISTED],
        red_checks=tuple(sorted(history.red_checks)),
        why_draft=tuple(status.why_draft[:_MOST_REASONS]),
    ).with_reviews_of(known)
    if len(record.block()) > LONGEST_BLOCK:  # The plan on the branch has the commands too.
        record = replace(record, evidence=tuple(replace(p, verify=()) for p in record.evidence))
    return without_private_text(record, private_text_of(status))


def without_private_text(record: PullRequestRecord, private: PrivateText) -> PullRequestRecord:
    """A masked command would fail wherever it is run again, so it is left out instead."""
    if not private:
        return record

    def masked(reasons: Iterable[DraftReason]) -> tuple[DraftReason, ...]:
        return tuple(mask_reason(reason, private.mask) for reason in reasons)

    def without(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(text for text in texts if not private.leaks(text))

    def public(recorded: RecordedTask) -> RecordedTask:
        title, said = private.mask(recorded.title), private.mask(recorded.said)
        verify, may_change = without(recorded.verify), without(recorded.may_change)
        skills = without(recorded.skills)
        return replace(
            recorded, title=title, said=said, verify=verify, may_change=may_change, skills=skills
        )

    metric = record.metric
    return replace(
        record,
        priority=private.mask(record.priority),
        report=record.report and private.mask(record.report),
        evidence=tuple(map(public, record.evidence)),
        repairs=tuple(map(public, record.repairs)),
        metric=None if metric and private.leaks(f"{metric.name}\n{metric.quote}") else metric,
        skills={name: record.skills[name] for name in without(record.skills)},
        why_draft=masked(record.why_draft),
        problems=masked(record.problems),
    )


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
    """The skills that were applied. A trusted one is listed even if it was only offered."""
    users = {
        name: [recorded.id for recorded in record.evidence if name in recorded.skills]
        for name in record.skills
    }
    return [
        (name, tier, users[name])
        for name, tier in sorted(record.skills.items())
        if users[name] or tier == "trusted"
    ]


def _recorded_task(status: RunStatus, state: TaskState, known: PullRequestRecord) -> RecordedTask:
    task, name = state.task, shorten(one_line(state.task.id), 40)
    if evidence := status.evidence(task):
        given = status.history.tasks[task.id].skills_given
        skills = tuple(skill for skill in evidence.skills_used if skill in given)
    else:
        skills = next((recorded.skills for recorded in known.evidence if recorded.id == name), ())
    return RecordedTask(
        name,
        state.state,
        status.grade(task),
        verify=task.verify,
        may_change=task.may_change,
        skills=skills,
        kind="" if task.kind == "fix" else task.kind,
    )
