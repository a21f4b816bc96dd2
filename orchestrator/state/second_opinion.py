"""A run's second opinion as its journal has it: what is due, its repairs, and what came of it."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import structs

from orchestrator.core.text import fenced, shorten
from orchestrator.state.draft_reasons import DraftReason, FindingDisputed, FindingNotRepaired
from orchestrator.state.events import Criterion, TriedFinding
from orchestrator.state.history import History, ReviewRound
from orchestrator.state.plan import Plan
from orchestrator.state.task import Task

MOST_REMARKS = 3
MOST_ROUNDS = 2
_MOST_RECORDED = 30
_REVIEWERS_TASK = re.compile(r"FINDING-\d+|TESTS-[0-9a-f]{7}")

FindingState = Literal["repaired", "disputed", "not repaired", "did not count"]


@dataclass(frozen=True)
class ReviewFinding:
    task: str
    """The task whose work it is about."""
    title: str
    command: str
    state: FindingState
    test: str = ""
    """The id of the test that failed."""
    assertion: str = ""
    is_regression: bool = False
    """Its test passes on the base. Otherwise it shows something unmet."""
    repair: str = ""
    """The id of the task that was to repair it."""
    commit: str = ""
    """The repair's, once it has landed."""
    reason: str = ""
    """The agent's for disputing it, or why it was not repaired or did not count."""

    @property
    def counts(self) -> bool:
        return self.state != "did not count"


@dataclass(frozen=True)
class SecondOpinion:
    state: Literal["off", "not reviewed", "reviewed"] = "off"
    """It is also off where there was nothing to review."""
    why: str = ""
    """Why nobody reviewed it. Beside "reviewed": why nobody reviewed the latest commits."""
    tool: str = ""
    summary: str = ""
    criteria: tuple[Criterion, ...] = ()
    """Of each done task, in the plan's order. Empty where nobody reviewed it."""
    findings: tuple[ReviewFinding, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def reasons_for_draft(self) -> list[DraftReason]:
        reasons: list[DraftReason] = []
        for finding in self.findings:
            if finding.state == "disputed":
                reasons.append(FindingDisputed(finding.repair, finding.title))
            elif finding.state == "not repaired":
                reasons.append(FindingNotRepaired(finding.repair, finding.title))
        return reasons

    @property
    def unreviewed(self) -> str:
        """The sentence that `why` explains."""
        return f"Nobody reviewed {'its latest commits' if self.state == 'reviewed' else 'it'}."

    def after(self, earlier: "SecondOpinion | None") -> "SecondOpinion":
        """With what the pull request already says, which another machine may have found."""
        if earlier is None or self.state == "off":
            return earlier or self
        ours = {(finding.repair, finding.title) for finding in self.findings}
        theirs = [f for f in earlier.findings if (f.repair, f.title) not in ours]
        known = self if self.state == "reviewed" else replace(earlier, why=self.why)
        return replace(known, findings=(*theirs, *self.findings))

    def in_brief(self, mask: Callable[[str], str]) -> "SecondOpinion":
        """For the hidden block. A masked command would fail elsewhere, so it is left out."""

        def brief(text: str) -> str:
            return shorten(mask(text), 200)

        def is_public(*texts: str) -> bool:
            return all(mask(text) == text for text in texts)

        criteria = [
            structs.replace(each, text=brief(each.text), tests=each.tests[:3])
            for each in self.criteria
            if each.is_shown and is_public(each.command, *each.tests)
        ]
        findings = [
            replace(
                each,
                title=brief(each.title),
                command=each.command if is_public(each.command, each.test) else "",
                test=mask(each.test),
                assertion=brief(each.assertion),
                reason=brief(each.reason),
            )
            for each in self.findings
            if each.counts
        ]
        return SecondOpinion(
            self.state,
            brief(self.why),
            self.tool,
            criteria=tuple(criteria[:_MOST_RECORDED]),
            findings=tuple(findings[-_MOST_RECORDED:]),
        )


def repair_id(number: int) -> str:
    return f"FINDING-{number}"


def tests_task_id(reviewed_commit: str) -> str:
    """Of the commit that brings the reviewer's passing tests. No plan lists that task."""
    return f"TESTS-{reviewed_commit[:7]}"


def is_reviewers_task(task_id: str) -> bool:
    """It goes by the id, since a machine with no journal has only a commit's trailer."""
    return bool(_REVIEWERS_TASK.fullmatch(task_id))


def counted_findings(history: History) -> list[TriedFinding]:
    return [found for review in history.reviews for found in review.findings or () if found.repair]


def confirmed_findings(history: History) -> list[TriedFinding]:
    """Those that count, and that the repairing agent has not disputed."""
    return [f for f in counted_findings(history) if _as_it_stands(f, history).state != "disputed"]


def corrected_tasks(history: History) -> set[str]:
    return {finding.task for finding in confirmed_findings(history)}


def current_rounds(history: History) -> list[ReviewRound]:
    """Those since a task of the plan last changed the branch."""
    own = (e.seq for e in history.accepted if e.files and not is_reviewers_task(e.task))
    since = max(own, default=-1)
    return [review for review in history.reviews if review.answer.seq > since]


def is_review_due(history: History) -> bool:
    """For work that nobody was asked about. A second round needs a repair that has landed."""
    repairs = {finding.repair for finding in counted_findings(history)}
    work = [
        event.seq
        for event in history.accepted
        if event.files and (event.task in repairs or not is_reviewers_task(event.task))
    ]
    asked = [review.answer.seq for review in history.reviews]
    if history.not_reviewed and history.not_reviewed.was_asked:
        asked.append(history.not_reviewed.seq)
    is_new = max(work, default=-1) > max(asked, default=-1)
    return is_new and len(current_rounds(history)) < MOST_ROUNDS


def with_repairs(plan: Plan, history: History, on_branch: Container[str]) -> Plan:
    """The repairs come last, and are in no prd.json.

    `on_branch` has the tasks that the branch's commits name.
    """
    last_phase = max((task.phase for task in plan.tasks), default=0)
    by_repair: dict[str, list[TriedFinding]] = {}
    for finding in counted_findings(history):
        by_repair.setdefault(finding.repair, []).append(finding)
    repairs = [
        Task(
            name,
            shorten("; ".join(finding.title for finding in findings), 200),
            "\n\n".join(map(_for_the_repair, findings)),
            phase=last_phase + 1,
            passes=history.tasks[name].landed and name in on_branch,
            verify=tuple(dict.fromkeys(f.command for f in findings if f.is_verify)),
            given_tests=tuple(dict.fromkeys(test for f in findings for test in f.tests)),
        )
        for name, findings in by_repair.items()
    ]
    return plan.with_added(repairs)


def _for_the_repair(finding: TriedFinding) -> str:
    about = f" in the work of {finding.task}" if finding.task else ""
    before = " It passed before this branch." * finding.is_regression
    return (
        f"A reviewer found this{about}: {finding.title}\n{finding.test} shows it.{before} "
        f"`{finding.command}` fails with:\n\n{fenced(finding.assertion, 'text')}"
    )


def opinion_of(history: History) -> SecondOpinion:
    why = history.not_reviewed.why if history.not_reviewed else ""
    latest_first = [r.answer for r in reversed(history.reviews) if r.findings is not None]
    if history.reviews and history.reviews[-1].findings is None:
        why = why or "The run ended before the reviewer's commands were run."
    if not latest_first:
        return SecondOpinion("not reviewed" if why else "off", why)
    if not current_rounds(history):
        why = why or "Tasks were done after the review."
    shown = history.criteria
    is_current = shown and all(event.seq < shown.seq for event in history.accepted)
    tried = [finding for review in history.reviews for finding in review.findings or ()]
    remarks = dict.fromkeys(remark for answer in latest_first for remark in answer.remarks)
    return SecondOpinion(
        "reviewed",
        why,
        tool=latest_first[0].tool,
        summary=next((answer.summary for answer in latest_first if answer.summary), ""),
        criteria=shown.criteria if shown and is_current else (),
        findings=tuple(_as_it_stands(finding, history) for finding in tried),
        remarks=tuple(remarks)[:MOST_REMARKS],
    )


def _as_it_stands(finding: TriedFinding, history: History) -> ReviewFinding:
    state: FindingState = "not repaired"
    record, commit, reason = history.tasks.get(finding.repair), "", ""
    if not finding.repair:
        state, reason = "did not count", finding.why_not
    elif record and record.landed and record.accepted:
        state, commit = "repaired", record.accepted.commit
    elif record and (last := record.last_rejection) and last.kind == "disputed":
        state, reason = "disputed", last.output
    elif record and record.blocked:
        reason = record.blocked.why
    else:
        reason = history.ended.why if history.ended else ""
    return ReviewFinding(
        finding.task,
        finding.title,
        finding.command,
        state,
        finding.test,
        finding.assertion,
        finding.is_regression,
        finding.repair,
        commit,
        reason,
    )
