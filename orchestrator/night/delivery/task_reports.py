"""What the pull request tells of each task."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from orchestrator.adapters.syntax.definitions import without_parameters
from orchestrator.night.delivery.excerpts import as_paragraph, assertion_in, closing_words
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.state.events import Accepted, Criterion, Grade, Rejected, Survivor
from orchestrator.state.history import History
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.second_opinion import SecondOpinion
from orchestrator.state.task import Task, TaskKind
from orchestrator.state.task_states import TaskState

_CHECKED_AS: dict[TaskKind, str] = {
    "fix": "it broke no check, but nothing shows that it was needed",
    "refactor": "a refactor whose old tests are unchanged, pass, and reach the changed code",
    "docs": "a change to documents that broke no check",
    "check": "it confirms something, and broke no check",
    "investigation": "an investigation that broke no check",
}
_WHY_NO_PROBES = {
    "no faults": "the changed lines have nothing to put a fault into",
    "no tests": "it has no new test or verify to run on them",
    "no time": "there was no time for one",
    "none built": "the code did not build with any of them",
}


@dataclass(frozen=True)
class TaskReport:
    task: Task
    state: str
    why: str
    grade: str | None
    is_doubted: bool
    commit: str
    evidence: Accepted | None
    """None unless this machine judged the task."""
    rejections: list[Rejected]
    criteria: list[Criterion]
    said: str
    """The agent's closing words, whole."""
    reason: str
    """The agent's, for changing what tests expect or for changing nothing."""
    is_a_repair: bool
    """Of a reviewer's finding."""

    @property
    def meaning(self) -> str:
        """What its grade stands for. A doubt is explained among the reasons for a draft."""
        evidence = self.evidence
        match self.grade:
            case None:
                return ""
            case _ if evidence is None:
                return "it was judged on another machine"
            case Grade.UNVERIFIED if evidence.is_only_a_finding:
                return "a finding, no change"
            case Grade.UNVERIFIED:
                return "nothing could be run for it"
            case Grade.NEEDS_REVIEW if evidence.review:
                return "it changed what existing tests expect, outside the plan"
            case Grade.NEEDS_REVIEW:
                return "it changed nothing"
            case Grade.CHECKED if self.is_doubted:
                return "it broke no check, and that is all that is known"
            case Grade.CHECKED:
                return _CHECKED_AS[self.task.kind]
        return ""

    @property
    def failures_before(self) -> list[tuple[str, str]]:
        """Each test that failed before the change, or else each `verify`, with its assertion."""
        if self.evidence is None:
            return []
        tests = [(test.id, test.failure) for test in self.evidence.proof]
        verify = [(v.command, v.output_before) for v in self.evidence.verify if v.failed_before]
        return [(name, assertion_in(failure)) for name, failure in tests or verify]

    @property
    def survivors(self) -> Sequence[Survivor]:
        return self.evidence.probes.survivors if self.evidence and self.evidence.probes else ()

    @property
    def why_no_probes(self) -> str:
        probes = self.evidence.probes if self.evidence else None
        return _WHY_NO_PROBES.get(probes.why_none, "") if probes else ""

    @property
    def gist(self) -> str:
        return closing_words(self.said)

    @property
    def said_more(self) -> bool:
        return self.gist != as_paragraph(self.said)


def task_reports(
    status: RunStatus, opinion: SecondOpinion, private: PrivateText
) -> list[TaskReport]:
    """With what the branch's commits say of the tasks that another machine did."""
    return [
        replace(
            task_report(state, status.history, status.evidence(state.task), opinion, private),
            grade=status.grade(state.task),
            is_doubted=bool(status.doubt(state.task)),
            commit=(status.commit_of(state.task) or "")[:8],
        )
        for state in status.states
    ]


def task_report(
    state: TaskState,
    history: History,
    evidence: Accepted | None,
    opinion: SecondOpinion,
    private: PrivateText,
) -> TaskReport:
    """From the journal alone."""
    task, record = state.task, history.tasks[state.task.id]
    tried = {each.number: _in_short(each) for each in opinion.criteria if each.task == task.id}
    answer = record.handed_in.answer if evidence and record.handed_in else None
    said = answer.summary if answer else evidence.finding if evidence else ""
    reason = ""
    if evidence:
        stated = answer.changes_tests if answer and evidence.retired else ""
        reason = evidence.review.reason if evidence.review else evidence.no_change or stated
    return TaskReport(
        task,
        state.state,
        state.why,
        str(evidence.grade) if evidence else None,
        bool(evidence and evidence.doubt),
        evidence.commit[:8] if evidence else "",
        evidence,
        record.rejections,
        [
            tried.get(number) or Criterion(task.id, number, text)
            for number, text in enumerate(task.criteria, 1)
        ],
        # Once sentences are left out, a private passage may no longer be recognised.
        private.mask(said),
        reason,
        any(finding.repair == task.id for finding in opinion.findings),
    )


def _in_short(criterion: Criterion) -> Criterion:
    """Several rows of one table of cases go by their test's name."""
    rows = defaultdict(list)
    for test in criterion.tests:
        rows[without_parameters(test)].append(test)
    return structs.replace(
        criterion, tests=tuple(name if ids[1:] else ids[0] for name, ids in rows.items())
    )
