"""The gate: it judges work in a tree that the agent never touched."""

from collections.abc import Sequence

from orchestrator.gate.baseline import standing_at, take_baseline
from orchestrator.gate.checks import Check, SetupFailed
from orchestrator.gate.protected import Protected
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.standing import Standing
from orchestrator.gate.steps import STEPS
from orchestrator.gate.trees.workspace import Workspace
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import Acceptance, Rejection, Submission, rejection_for, verdict_on
from orchestrator.state.events import Preparing
from orchestrator.state.journal import Journal


class Gate:
    def __init__(
        self, workspace: Workspace, journal: Journal | None, commands: Sequence[str]
    ) -> None:
        """`commands` are the project's checks. What they print goes to the journal's logs."""
        self.checks = tuple(map(Check, commands))
        self.runner = CheckRunner(workspace, journal, self.checks)
        self.store = workspace.store
        self._journal = journal
        self._baseline: Standing | None = None
        self._standings: dict[str, Standing] = {}
        """By git tree."""

    def baseline(self, commit: str) -> Standing:
        """How the checks stand before any work. It raises if no work could be judged or committed,
        so call it before anything is spent."""
        if self._baseline is None or self._baseline.commit != commit:
            if self._journal:
                self._journal.record(Preparing(commit))
            self.runner.log_to("baseline")
            self._baseline = take_baseline(self.runner, commit)
            self._standings[self.store.tree_of(commit)] = self._baseline
            self.store.rehearse_commit(commit)
        return self._baseline

    def standing(self, commit: str) -> Standing:
        """How the checks stand on a commit. They run only if they have not seen its files, as after
        a person's commit."""
        tree = self.store.tree_of(commit)
        if tree not in self._standings:
            try:
                self.runner.ensure_set_up(commit)
                self._standings[tree] = standing_at(self.runner, commit)
            except SetupFailed:
                return Standing(commit, ())
        return self._standings[tree]

    def protected(self, base: str, verify: Sequence[str] = ()) -> Protected:
        """Which files judge the work of a run that began at `base`."""
        commands = [check.command for check in self.checks]
        return Protected(self.store, commands, base, verify, self.runner.reported_files)

    def judge(self, submission: Submission) -> Acceptance | Rejection:
        """Takes the work through the steps in order, until one rejects it."""
        trial = Trial(submission, self.runner, self.standing(submission.parent))
        for step in STEPS:
            try:
                finding = step(trial)
            except SetupFailed as failed:
                finding = rejection_for(failed.result)
            if finding:
                trial.findings.append(finding)
            if isinstance(finding, Rejection):
                break
        verdict = verdict_on(submission, trial.findings)
        if isinstance(verdict, Acceptance):
            self._standings[verdict.checks.tree] = verdict.checks.standing
        return verdict
