"""Sums a run up in the record that its pull request carries."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.standing import Standing
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import Proof, Record
from orchestrator.state.task_states import TaskState

_MOST_LISTED = 200
_MOST_REASONS = 20
_LONGEST_BLOCK = 25_000


def subject(standing: Standing) -> str:
    priority, plan = standing.history.priority, standing.assignment.plan
    named = priority.priority_item if priority else plan.description
    return one_line(standing.private_text.mask(named)) or standing.assignment.branch.name


def record_of(standing: Standing, earlier: Record | None = None) -> Record:
    """`earlier` is what the pull request says so far, which may be more than this machine knows."""
    history = standing.history
    analysis = history.analysed.shared if history.analysed else None
    known = earlier or Record("", "")
    tasks = [history.tasks[state.task.id] for state in standing.states]
    given = {name: tier for task in tasks for name, tier in task.skills_given.items()}
    lessons = {lesson for task in tasks if task.landed for lesson in task.lessons_given}
    record = Record(
        priority=shorten(subject(standing), 200),
        branch=standing.assignment.branch.name,
        report=analysis.report if analysis else None,
        commit=standing.tip,
        evidence=tuple(_proof(standing, state, known) for state in standing.states[:_MOST_LISTED]),
        report_digest=analysis.report_digest if analysis else "",
        report_day=analysis.report_day if analysis else "",
        metric=history.priority.metric if history.priority else None,
        skills={**known.skills, **given},
        lessons=tuple(sorted({*known.lessons, *lessons}))[:_MOST_LISTED],
        red_checks=tuple(sorted(history.red_checks)),
        why_draft=tuple(standing.why_draft[:_MOST_REASONS]),
    ).with_reviews_of(known)
    if len(record.block()) > _LONGEST_BLOCK:  # The plan on the branch has them too.
        record = replace(record, evidence=tuple(replace(p, verify=()) for p in record.evidence))
    return without_private_text(record, standing.private_text)


def without_private_text(record: Record, private: PrivateText) -> Record:
    """A masked command would fail wherever it is run again, so it is left out instead."""
    if not private:
        return record

    def masked(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(private.mask, texts))

    def without(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(text for text in texts if not private.leaks(text))

    def public(proof: Proof) -> Proof:
        title, said = masked([proof.title, proof.said])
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


def _proof(standing: Standing, state: TaskState, known: Record) -> Proof:
    task, name = state.task, shorten(one_line(state.task.id), 40)
    if evidence := standing.evidence(task):
        given = standing.history.tasks[task.id].skills_given
        skills = tuple(skill for skill in evidence.skills_used if skill in given)
    else:
        skills = next((proof.skills for proof in known.evidence if proof.id == name), ())
    return Proof(
        name, state.state, standing.grade(task), verify=task.verify, may_change=task.may_change,
        skills=skills,
    )  # fmt: skip
