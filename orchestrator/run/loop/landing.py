"""Takes handed-in work through the gate and onto the branch."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import PurePosixPath

from orchestrator.core.settings import CONFIG_NAME
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.judge import judge
from orchestrator.gate.screening import refuse_private_text
from orchestrator.gate.trees.replay import replay
from orchestrator.gate.trees.tree import AGENT_SETTINGS
from orchestrator.gate.verdict import Acceptance, Rejection, Submission
from orchestrator.learning.memory.forgotten import untouchable_paths
from orchestrator.run.loop import lessons
from orchestrator.run.loop.answer import Answer
from orchestrator.run.loop.assignment import Assignment
from orchestrator.run.loop.ledger import Ledger
from orchestrator.run.loop.own_files import OwnFiles, with_entry
from orchestrator.run.loop.run import Run
from orchestrator.state.plan import Plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput
from orchestrator.system.redaction import redact

_MOST_REPLAYS = 5
_MOST_NAMED = 10


class BranchMoved(Exception):
    """A person keeps committing to the branch, or took the task out of its plan."""


class Conflict(Rejection):
    def __init__(self, files: Sequence[str]) -> None:
        self.files = files[:_MOST_NAMED]
        named = ", ".join(self.files)
        super().__init__("conflict", f"It conflicts with what landed meanwhile, in {named}.")


class Lander:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self.run = run
        self.assignment = assignment
        self.ledger = Ledger(run, assignment.plan)
        self.own_files = OwnFiles(run, assignment)
        self._store = run.workspace.store
        self._joined: tuple[object, Plan] | None = None
        run.workspace.no_source.update(assignment.own_paths)

    def plan(self) -> Plan:
        """As the branch has it now. It is read again only if somebody else moved the branch."""
        with self.run.journal.lock:
            state = self._state(self.assignment.branch.tip())
            if self._joined is None or self._joined[0] != state:
                self._joined = state, self.assignment.joined(self.run.history)
            return self._joined[1]

    def _state(self, tip: str | None) -> object:
        return tip, len(self.run.history.accepted)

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
        return frozenset({*self.own_files.names, *folders, *settings, *untouchable_paths(project)})

    def land(self, task: Task, parent: str, work: str, answer: Answer) -> None:
        """Raises Rejection. If the branch moves meanwhile, the work is judged again on its tip."""
        for _ in range(_MOST_REPLAYS):
            tip = self.tip()
            replayed = replay(self._store, parent, work, tip)
            if replayed.conflicts:
                raise Conflict(replayed.conflicts)
            try:
                if self._judge_and_commit(task, tip, replayed.tree, answer):
                    return
            except Rejection as rejection:
                if tip != parent:
                    rejection.summary += f" It was judged on top of {self._landed_since(parent)}."
                raise
        raise BranchMoved

    def _landed_since(self, parent: str) -> str:
        commits = set(self.ledger.commits(parent, self.tip()))
        tasks = [event["task"] for event in self.run.history.accepted if event["commit"] in commits]
        named = ", ".join(tasks[-_MOST_NAMED:]) or "a commit"
        return f"{named}, which reached the branch while the agent worked"

    def _judge_and_commit(self, task: Task, parent: str, work: str, answer: Answer) -> bool:
        journal, history = self.run.journal, self.run.history
        if task.investigation and not answer.summary:
            raise Rejection("no finding", "The answer held no finding.")
        finding = answer.summary if task.investigation else ""
        plan = self.plan()
        if task.id not in plan.by_id:  # A person took it out meanwhile.
            raise BranchMoved
        plan = plan.with_state(task.id, True, finding)
        changed = [change.path for change in self._store.changes(parent, work)]
        learnings = (*answer.learnings, *lessons.for_log(self.run, task, changed))
        logged = replace(answer, learnings=learnings)
        progress = with_entry(self.own_files.progress(parent), task, logged, changed)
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
            tests_of=lambda promise: self.ledger.tests_of(promise, parent),
            failed_last=(history.tasks[task.id].last_rejection or {}).get("command", ""),
            broke=frozenset(history.tasks[task.id].broke),
            reason=answer.changes_tests,
        )
        private = PrivateText(self.run.project, parent)
        refuse_private_text(self._store, private, parent, work)
        verdict = judge(self.run.examiner, self.ledger.protected, submission)
        # A check may have rewritten the agent's files.
        refuse_private_text(self._store, private, work, verdict.tree, set(verdict.files))
        commit = self._store.commit(verdict.tree, parent, self._message(task, verdict, private))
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
        with journal.lock:
            if landed := self.finish(task.id):
                self._joined = self._state(commit), plan
        return landed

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

    def _message(self, task: Task, verdict: Acceptance, private: PrivateText) -> str:
        title = one_line(private.mask(task.title))
        subject = self.run.project.config.title_for(one_line(task.id), title)
        trailers = f"Compound-Task: {one_line(task.id)}\nCompound-Evidence: {verdict.grade}"
        return redact(f"{shorten(one_line(subject), 200)}\n\n{trailers}\n")
