"""Takes handed-in work through the gate and onto the branch."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePosixPath

from orchestrator.config import CONFIG_NAME
from orchestrator.errors import BadInput
from orchestrator.gate.judge import judge
from orchestrator.gate.verdict import Acceptance, Rejection, Submission
from orchestrator.loop.answer import Answer
from orchestrator.loop.assignment import Assignment
from orchestrator.loop.ledger import Ledger
from orchestrator.loop.own_files import OwnFiles, with_entry
from orchestrator.loop.run import Run
from orchestrator.plan import Task
from orchestrator.redaction import redact
from orchestrator.text import one_line, shorten
from orchestrator.trees.local_files import AGENT_SETTINGS

_MOST_REPLAYS = 5


class BranchMoved(Exception):
    """Somebody committed to the branch, and the work does not fit on top of that."""


class Lander:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self.run = run
        self.assignment = assignment
        self.ledger = Ledger(run, assignment.plan)
        self.own_files = OwnFiles(run, assignment)
        self._store = run.workspace.store
        for bench in (run.workspace.gate, run.workspace.agent):
            bench.setup.no_source = assignment.own_paths

    def tip(self) -> str:
        if tip := self.assignment.branch.tip():
            return tip
        raise BadInput(
            f"The branch {self.assignment.branch.name} was deleted during the run.",
            "Run the same command again to start afresh.",
        )

    def untouchable(self, may_change: Sequence[str] = ()) -> frozenset[str]:
        """The agent's changes to these are dropped, so ticking its own task costs it nothing."""
        project = self.run.project
        config = project.relative(project.config_path) if project.config_path else None
        settings = {config or CONFIG_NAME, CONFIG_NAME, *AGENT_SETTINGS} - set(may_change)
        folders = {str(up) for name in self.own_files.names for up in PurePosixPath(name).parents}
        return frozenset({*self.own_files.names, *folders, *settings})

    def land(self, task: Task, parent: str, work: str, answer: Answer) -> None:
        """Raises Rejection. If the branch moves meanwhile, the work is judged again on its tip."""
        for _ in range(_MOST_REPLAYS):
            if (tip := self.tip()) != parent:
                if (replayed := self._store.apply(tip, self._store.patch(parent, work))) is None:
                    break
                parent, work = tip, replayed
            if self._judge_and_commit(task, parent, work, answer):
                return
        raise BranchMoved

    def _judge_and_commit(self, task: Task, parent: str, work: str, answer: Answer) -> bool:
        journal, history = self.run.journal, self.run.history
        if task.investigation and not answer.summary:
            raise Rejection("no finding", "The answer held no finding.")
        finding = answer.summary if task.investigation else ""
        plan = self.assignment.joined(history)
        if task.id not in plan.by_id:  # A person took it out meanwhile.
            raise BranchMoved
        plan = plan.with_state(task.id, True, finding)
        changed = [change.path for change in self._store.changes(parent, work)]
        progress = with_entry(self.own_files.progress(parent), task, answer, changed)
        submission = Submission(
            task=task,
            base=self.ledger.base,
            parent=parent,
            work=work,
            own_files=self.own_files.for_commit(plan, progress, parent),
            untouchable=self.untouchable(task.may_change),
            reference=self.ledger.reference(parent),
            green_checks=self.ledger.green_checks(),
            green_at_start=self.ledger.green_at_start(),
            promises=self.ledger.promises(parent),
            broke=frozenset(history.tasks[task.id].broke),
            reason=answer.changes_tests,
        )
        verdict = judge(self.run.examiner, self.ledger.protected, submission)
        commit = self._store.commit(verdict.tree, parent, self._message(task, verdict))
        self._store.hand_over(commit, parent)
        plan_name = self.own_files.plan_name
        journal.record(
            "accepted",
            task=task.id,
            title=task.title,
            commit=commit,
            parent=parent,
            finding=finding,
            learnings=answer.learnings,
            skills_used=answer.skills_used,
            plan_committed=plan_name in submission.own_files and plan_name not in verdict.left_out,
            **asdict(verdict),
        )
        self.own_files.keep_copies(plan, progress)
        return self.finish(task.id)

    def finish(self, task_id: str) -> bool:
        """Moves the branch to an accepted commit. A resumed run starts with this too."""
        accepted = self.run.history.tasks[task_id].accepted
        assert accepted
        commit = accepted["commit"]
        landed = self.move_to(accepted["parent"], commit)
        self.run.journal.record(
            "landed" if landed else "withdrawn",
            task=task_id,
            commit=commit,
            grade=accepted["grade"],
        )
        return landed

    def move_to(self, parent: str, commit: str) -> bool:
        """Also true if a run that was killed had moved it already."""
        git = self.run.project.git
        return self.assignment.branch.advance(parent, commit) or git.is_ancestor(commit, self.tip())

    def _message(self, task: Task, verdict: Acceptance) -> str:
        subject = self.run.project.config.title_for(one_line(task.id), one_line(task.title))
        trailers = f"Compound-Task: {one_line(task.id)}\nCompound-Evidence: {verdict.grade}"
        return redact(f"{shorten(one_line(subject), 200)}\n\n{trailers}\n")
