"""The gate: it judges work in a tree that the agent never touched."""

from collections.abc import Sequence

from orchestrator.gate.baseline import Baseline, take_baseline
from orchestrator.gate.checks import CheckRunner, SetupFailed, quality_check
from orchestrator.gate.protected import Protected
from orchestrator.gate.steps import STEPS, Trial
from orchestrator.gate.trees.workspace import Workspace
from orchestrator.gate.verdict import Acceptance, Rejection, Submission, rejection_for, verdict_on
from orchestrator.state.events import Preparing
from orchestrator.state.journal import Journal


class Gate:
    def __init__(
        self, workspace: Workspace, journal: Journal | None, commands: Sequence[str]
    ) -> None:
        """`commands` are the project's checks. What they print goes to the journal's logs."""
        self.runner = CheckRunner(workspace, journal)
        self.store = workspace.store
        self.checks = tuple(map(quality_check, commands))
        self._journal = journal
        self._baseline: Baseline | None = None

    def baseline(self, commit: str) -> Baseline:
        """Raises where no work could be judged or committed, before anything is spent on it."""
        if self._baseline is None or self._baseline.commit != commit:
            if self._journal:
                self._journal.record(Preparing(commit))
            self.runner.log_to("baseline")
            self._baseline = take_baseline(self.runner, self.checks, commit)
            self.store.rehearse_commit(commit)
        return self._baseline

    def protected(self, base: str, verify: Sequence[str] = ()) -> Protected:
        """Which files judge the work of a run that began at `base`."""
        return Protected(self.store, [check.command for check in self.checks], base, verify)

    def judge(self, submission: Submission) -> Acceptance | Rejection:
        trial = Trial(submission, self.runner, self.checks)
        for step in STEPS:
            try:
                finding = step(trial)
            except SetupFailed as failed:
                finding = rejection_for(failed.result)
            if finding:
                trial.findings.append(finding)
            if isinstance(finding, Rejection):
                break
        return verdict_on(submission.task, trial.findings)
