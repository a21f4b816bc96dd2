"""Sums a run up in the record that its pull request carries."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.state.draft_reasons import DraftReason, mask_reason
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import LONGEST_BLOCK, PullRequestRecord, RecordedTask
from orchestrator.state.task_states import TaskState

_MOST_LISTED = 200
_MOST_REASONS = 20


def subject(status: RunStatus) -> str:
    priority, plan = status.history.priority, status.assignment.plan
    named = priority.priority_item if priority else plan.description
    return one_line(status.private_text.mask(named)) or status.assignment.branch.name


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
        evidence=tuple(_proof(status, state, known) for state in status.states[:_MOST_LISTED]),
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
    return without_private_text(record, status.private_text)


def without_private_text(record: PullRequestRecord, private: PrivateText) -> PullRequestRecord:
    """A masked command would fail wherever it is run again, so it is left out instead."""
    if not private:
        return record

    def masked(reasons: Iterable[DraftReason]) -> tuple[DraftReason, ...]:
        return tuple(mask_reason(reason, private.mask) for reason in reasons)

    def without(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(text for text in texts if not private.leaks(text))

    def public(proof: RecordedTask) -> RecordedTask:
        title, said = private.mask(proof.title), private.mask(proof.said)
        verify, may_change = without(proof.verify), without(proof.may_change)
        skills = without(proof.skills)
        return replace(
            proof, title=title, said=said, verify=verify, may_change=may_change, skills=skills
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


def _proof(status: RunStatus, state: TaskState, known: PullRequestRecord) -> RecordedTask:
    task, name = state.task, shorten(one_line(state.task.id), 40)
    if evidence := status.evidence(task):
        given = status.history.tasks[task.id].skills_given
        skills = tuple(skill for skill in evidence.skills_used if skill in given)
    else:
        skills = next((proof.skills for proof in known.evidence if proof.id == name), ())
    return RecordedTask(
        name, state.state, status.grade(task), verify=task.verify, may_change=task.may_change,
        skills=skills,
    )  # fmt: skip
