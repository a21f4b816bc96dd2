"""Takes handed-in work through the gate and onto the branch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from orchestrator.core.closing_keywords import without_closing_keywords
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.gate import Gate
from orchestrator.gate.trees.replay import replay
from orchestrator.gate.verdict import Acceptance, Rejection, Standard, Submission
from orchestrator.learning.memory.failures import finding_sentence, fix_sentences
from orchestrator.run.loop.assignment import Assignment, done_in
from orchestrator.run.loop.ledger import Ledger
from orchestrator.run.loop.own_files import OwnFiles, with_entry
from orchestrator.run.loop.pending_work import Unlanded, untouchable_files
from orchestrator.run.loop.titles import commit_title
from orchestrator.state.events import Accepted, Answer, Landed, PlanOrigin, Survivor, Withdrawn
from orchestrator.state.journal import Journal
from orchestrator.state.plan import Plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.second_opinion import counted_findings, is_reviewers_task
from orchestrator.state.task import Task
from orchestrator.system.commits import task_trailers
from orchestrator.system.errors import BadInput
from orchestrator.system.redaction import redact

_MOST_REPLAYS = 5
_MOST_NAMED = 10
_STANDARDS: dict[PlanOrigin, Standard] = {
    "run": "proof",
    "checkout": "proof or suite",
    "review": "checks",
}


@dataclass(frozen=True)
class Conflict:
    """The work does not fit what landed while the agent worked."""

    files: tuple[str, ...]


@dataclass(frozen=True)
class BranchMoved:
    """A person committed to the branch meanwhile, or took the task out of its plan."""


@dataclass(frozen=True)
class WeakTests:
    """The work could land, but its tests missed some probes."""

    survivors: tuple[Survivor, ...]


class Lander:
    def __init__(self, journal: Journal, gate: Gate, assignment: Assignment) -> None:
        self.ledger = Ledger(journal.history, gate, assignment.plan)
        self.own_files = OwnFiles(journal, assignment)
        self._journal = journal
        self._history = journal.history
        self._gate = gate
        self._store = gate.store
        self._assignment = assignment
        self._project = assignment.project
        self._joined: tuple[object, Plan] | None = None

    def plan(self) -> Plan:
        """The plan as the branch has it now. It is read again only if somebody else moved the
        branch."""
        with self._journal.lock:
            state = self._state(self._assignment.branch.tip())
            if self._joined is None or self._joined[0] != state:
                self._joined = state, self._assignment.joined(self._history)
            return self._joined[1]

    @property
    def prd(self) -> str:
        documents = self._assignment.documents
        return next((text for path, text in documents.items() if path.endswith(".md")), "")

    def _state(self, tip: str | None) -> object:
        return tip, len(self._history.accepted), len(counted_findings(self._history))

    def tip(self) -> str:
        if tip := self._assignment.branch.tip():
            return tip
        raise BadInput(
            f"The branch {self._assignment.branch.name} was deleted during the run.",
            "Run the same command again to start afresh.",
        )

    def untouchable(self, may_change: Sequence[str]) -> frozenset[str]:
        """The paths where an agent's changes are dropped. The plan is among them, so an agent that
        ticks its own task gains and loses nothing."""
        ours = self.own_files.names
        folders = {str(up) for name in ours for up in PurePosixPath(name).parents}
        return frozenset({*ours, *folders, *untouchable_files(self._project, may_change)})

    def land(
        self, task: Task, work: Unlanded, answer: Answer, log: str, may_send_back: bool
    ) -> Accepted | Rejection | WeakTests | Conflict | BranchMoved:
        """If the branch moves meanwhile, the work is judged again on its tip."""
        self._gate.runner.log_to(log)
        for _ in range(_MOST_REPLAYS):
            tip = self.tip()
            replayed = replay(self._store, work.parent, work.tree, tip)
            if replayed.conflicts:
                return Conflict(replayed.conflicts[:_MOST_NAMED])
            plan = self.plan()
            if task.id not in plan.by_id and not is_reviewers_task(task.id):
                break
            outcome = self._judge_and_commit(task, plan, tip, replayed.tree, answer, may_send_back)
            if isinstance(outcome, Rejection) and tip != work.parent:
                on_top = f"It was judged on top of {self._landed_since(work.parent)}."
                return replace(outcome, summary=f"{outcome.summary} {on_top}")
            if not isinstance(outcome, BranchMoved):
                return outcome
        return BranchMoved()

    def submission(self, task: Task, parent: str, work: str) -> Submission:
        """The work, with all that the run so far holds it to."""
        ledger = self.ledger
        return Submission(
            task=task,
            base=ledger.base,
            parent=parent,
            work=work,
            protected=ledger.protected,
            reference=ledger.reference(parent),
            green_checks=ledger.green_checks(),
            green_at_start=ledger.green_at_start(),
            private=PrivateText(self._project, parent),
            untouchable=self.untouchable(task.may_change),
            proofs=ledger.proofs(parent, done_in(self.plan())),
            tests_of=lambda proof: ledger.tests_of(proof, parent),
            broke=frozenset(self._history.tasks[task.id].broke),
            standard=_STANDARDS[self._history.plan.origin if self._history.plan else "checkout"],
        )

    def _judge_and_commit(
        self, task: Task, plan: Plan, parent: str, work: str, answer: Answer, may_send_back: bool
    ) -> Accepted | Rejection | WeakTests | BranchMoved:
        finding = answer.summary if task.investigation else ""
        plan = plan.with_state(task.id, True, finding)
        changed = [change.path for change in self._store.changes(parent, work)]
        # A fresh clone has only the log, so the failures that this work fixed go into it too.
        fixes = fix_sentences(self._history.tasks[task.id], changed).values()
        found = [f for f in counted_findings(self._history) if f.repair == task.id]
        learnings = (*answer.learnings, *fixes, *map(finding_sentence, found))
        progress = with_entry(self.own_files.progress(parent), task, finding, learnings, changed)
        submission = replace(
            self.submission(task, parent, work),
            own_files=self.own_files.for_commit(plan, progress, parent),
            summary=answer.summary,
            reason=answer.changes_tests,
            no_change=answer.no_change,
        )
        verdict = self._gate.judge(submission)
        if isinstance(verdict, Rejection):
            return verdict
        if may_send_back and verdict.probes and verdict.probes.survivors:
            return WeakTests(verdict.probes.survivors)
        standing = verdict.checks.standing
        commit = self._store.commit(verdict.checks.tree, parent, self._message(submission, verdict))
        self._store.hand_over(commit, parent)
        committed = submission.own_files.keys() - verdict.checks.left_out
        accepted = Accepted(
            task.id,
            title=task.title,
            commit=commit,
            parent=parent,
            grade=verdict.grade,
            files=verdict.checks.files,
            checks={result.check.id: result.ok for result in verdict.checks.results},
            verify=verdict.proof.verify,
            plan_committed=self.own_files.plan_name in committed,
            finding=finding,
            learnings=answer.learnings,
            skills_used=answer.skills_used,
            edited_tests=verdict.tests.edited,
            advanced=verdict.tests.advanced,
            supersedes=verdict.tests.supersedes,
            left_out=verdict.checks.left_out,
            review=verdict.tests.review,
            retired=verdict.tests.retired,
            proof=verdict.proof.tests,
            probes=verdict.probes,
            doubt=verdict.doubt,
            no_change=answer.no_change if verdict.doubt == "no change" else "",
            tests_passed=standing.tests_passed,
            failing_tests=standing.some_failing_ids,
            blind_spots=standing.blind_spots,
        )
        self._journal.record(accepted)
        self.own_files.keep_copies(plan, progress)
        with self._journal.lock:
            if not self.finish(accepted):
                return BranchMoved()
            self._joined = self._state(commit), plan
        return accepted

    def finish(self, accepted: Accepted) -> bool:
        """Moves the branch to an accepted commit. A resumed run starts with this too."""
        if landed := self.move_to(accepted.parent, accepted.commit):
            self._journal.record(Landed(accepted.task, accepted.commit, accepted.grade))
        else:
            self._journal.record(Withdrawn(accepted.task))
        return landed

    def move_to(self, parent: str, commit: str) -> bool:
        """Whether the commit is now on the branch, also if a run that was killed had put it
        there."""
        branch, git = self._assignment.branch, self._project.git
        return branch.advance(parent, commit) or git.is_ancestor(commit, self.tip())

    def _landed_since(self, parent: str) -> str:
        commits = {commit.id for commit in self.ledger.commits(parent, self.tip())}
        tasks = [event.task for event in self._history.accepted if event.commit in commits]
        named = ", ".join(tasks[-_MOST_NAMED:]) or "a commit"
        return f"{named}, which reached the branch while the agent worked"

    def _message(self, submission: Submission, verdict: Acceptance) -> str:
        task, private = submission.task, submission.private
        public = replace(task, title=private.mask(task.title)) if private else task
        goal = self._assignment.plan.description
        subject = commit_title(self._project, submission.base, public, goal, verdict)
        if self._history.is_whole_run or self._history.is_review:  # No person wrote the title.
            subject = without_closing_keywords(subject)
        tests = verdict.tests
        trailers = task_trailers(
            task.id, verdict.grade, verdict.doubt, tests.advanced, tests.supersedes
        )
        return redact(f"{shorten(one_line(subject), 200)}\n\n{trailers}")
