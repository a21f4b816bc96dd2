"""Makes the record that a pull request keeps in its hidden block."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.core.text import count, one_line, shorten
from orchestrator.night.delivery.description import private_text_of, subject
from orchestrator.night.delivery.reproduction import failures_mended, not_reproduced
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.state.draft_reasons import (
    ChangedTests,
    DoubtedTask,
    DraftReason,
    OtherReason,
    UnverifiedCode,
    mask_reason,
)
from orchestrator.state.events import RetiredTest
from orchestrator.state.history import History
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import LONGEST_BLOCK, PullRequestRecord, RecordedTask
from orchestrator.state.second_opinion import opinion_of
from orchestrator.state.task_states import TaskState

_MOST_LISTED = 200
_MOST_REASONS = 20


def record_of(status: RunStatus, earlier: PullRequestRecord | None = None) -> PullRequestRecord:
    """`earlier` is what the pull request says so far, which may be more than this machine knows."""
    history, private = status.history, private_text_of(status)
    analysis = history.analysed.shared if history.analysed else None
    known = earlier or PullRequestRecord("", "")
    priority = history.priority
    tasks = [history.tasks[state.task.id] for state in status.states]
    given = {name: tier for task in tasks for name, tier in task.skills_given.items()}
    lessons = {lesson for task in tasks if task.landed for lesson in task.lessons_given}
    opinion = opinion_of(history).after(known.opinion)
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
        metric=priority.metric if priority else None,
        skills={**known.skills, **given},
        lessons=tuple(sorted({*known.lessons, *lessons}))[:_MOST_LISTED],
        red_checks=tuple(sorted(history.red_checks)),
        items=priority.items if priority else known.items,
        settles=priority.issue_settled if priority else known.settles,
        not_reproduced=_not_reproduced(history, earlier),
        why_draft=_first_few(status.why_draft),
        opinion=None if opinion.state == "off" else opinion.in_brief(private.mask),
    ).with_reviews_of(known)
    if len(record.block()) > LONGEST_BLOCK:  # The plan on the branch has the commands too.
        record = replace(record, evidence=tuple(replace(t, verify=()) for t in record.evidence))
    if len(record.block()) > LONGEST_BLOCK:
        record = replace(record, evidence=tuple(replace(t, retired=()) for t in record.evidence))
    if record.opinion and len(record.block()) > LONGEST_BLOCK:
        record = replace(record, opinion=replace(record.opinion, criteria=()))
    return without_private_text(record, private)


def _first_few(reasons: list[DraftReason]) -> tuple[DraftReason, ...]:
    """The last one stands for the rest, so approving those that are listed makes nothing ready."""
    if not (more := len(reasons[_MOST_REASONS:])):
        return tuple(reasons)
    # Weak evidence goes last, since the other reasons also keep an issue from being closed.
    weak_evidence = ChangedTests | UnverifiedCode | DoubtedTask
    ranked = sorted(reasons, key=lambda reason: isinstance(reason, weak_evidence))
    rest = OtherReason(f"And {count(more, 'more reason')}, which `compound digest --full` lists.")
    return (*ranked[:_MOST_REASONS], rest)


def _not_reproduced(history: History, earlier: PullRequestRecord | None) -> tuple[str, ...]:
    """What another machine reproduced stays so."""
    if (priority := history.private_priority) is None:
        return earlier.not_reproduced if earlier else ()
    keys = not_reproduced(priority.items, list(failures_mended(history)))
    return tuple(key for key in keys if not earlier or key in earlier.not_reproduced)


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
        retired = tuple(RetiredTest(private.mask(test.id), test.how) for test in recorded.retired)
        recorded = replace(recorded, title=title, said=said, retired=retired)
        return replace(recorded, verify=verify, may_change=may_change, skills=skills)

    metric = record.metric
    return replace(
        record,
        priority=private.mask(record.priority),
        report=record.report and private.mask(record.report),
        evidence=tuple(map(public, record.evidence)),
        repairs=tuple(map(public, record.repairs)),
        metric=None if metric and private.leaks(f"{metric.name}\n{metric.quote}") else metric,
        skills={name: record.skills[name] for name in without(record.skills)},
        opinion=record.opinion and record.opinion.in_brief(private.mask),
        why_draft=masked(record.why_draft),
        problems=masked(record.problems),
    )


def _recorded_task(status: RunStatus, state: TaskState, known: PullRequestRecord) -> RecordedTask:
    task, name = state.task, shorten(one_line(state.task.id), 40)
    earlier = next((each for each in known.evidence if each.id == name), RecordedTask(name, ""))
    if evidence := status.evidence(task):
        given = status.history.tasks[task.id].skills_given
        skills = tuple(skill for skill in evidence.skills_used if skill in given)
        earlier = replace(earlier, skills=skills).retiring(evidence.retired)
    elif state.state != "done":
        earlier = earlier.retiring(())
    return replace(
        earlier,
        state=state.state,
        grade=status.grade(task),
        verify=task.verify,
        may_change=task.may_change,
        kind="" if task.kind == "fix" else task.kind,
    )
