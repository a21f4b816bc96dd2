"""What came of a run's second opinion, as the pull request and the other views tell it."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.state.draft_reasons import DraftReason, FindingDisputed, FindingNotRepaired
from orchestrator.state.events import Criterion, TriedFinding
from orchestrator.state.history import History

MOST_REMARKS = 3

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


def opinion_of(history: History) -> SecondOpinion:
    why = history.not_reviewed.why if history.not_reviewed else ""
    if not history.reviews:
        return SecondOpinion("not reviewed" if why else "off", why)
    latest_first = [review.answer for review in reversed(history.reviews)]
    tried = [finding for review in history.reviews for finding in review.findings or ()]
    remarks = dict.fromkeys(remark for answer in latest_first for remark in answer.remarks)
    return SecondOpinion(
        "reviewed",
        why,
        tool=latest_first[0].tool,
        summary=next((answer.summary for answer in latest_first if answer.summary), ""),
        criteria=history.criteria.criteria if history.criteria else (),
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
