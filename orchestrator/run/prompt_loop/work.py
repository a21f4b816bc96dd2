"""The agent's work so far, and its examination in the gate's tree."""

from collections.abc import Sequence

from orchestrator.core.checks import Check, Result, as_baseline
from orchestrator.gate.screening import refuse_private_text, screen
from orchestrator.gate.verdict import Rejection
from orchestrator.learning.memory.forgotten import untouchable_paths
from orchestrator.run.loop.run import Run
from orchestrator.session.protected import Prints, Protected
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.redaction import redact_output


class PrivateWork:
    def __init__(self, run: Run, base: str, checks: Sequence[Check]) -> None:
        self._examiner = run.examiner
        self._agent = run.workspace.agent
        self._store = run.workspace.store
        self._base = base
        commands = [check.command for check in checks]
        self._protected = Protected(commands, run.project.config.protected_paths)
        self._prints: Prints = {}
        self._too_large: str | None = None
        self.private_text = PrivateText(run.project, base)
        self.tree = self._store.tree_of(base)

    def take_baseline(self, checks: Sequence[Check]) -> list[Check]:
        """Raises before anything is spent where the work could not be judged or committed."""
        self._store.fetch_missing_files(self._base)
        self._store.rehearse_commit(self._base)
        try:
            results = self._results("before any change", self._base, checks)
        except Rejection as failure:
            raise BadEnvironment(
                f"In a fresh tree: {failure.summary}\n{failure.output}",
                'Mend "setupCommands" in the config.',
            ) from failure
        gate = self._examiner.bench
        gate.show(self._base)
        self._prints = self._protected.prints(gate.tree.path, self._store.entries(self._base))
        return list(map(as_baseline, results))

    def take_from_agent(self) -> bool:
        """Returns whether any file has changed."""
        before = self.tree
        left, self._too_large = self._agent.tree.snapshot()
        kept = untouchable_paths(self._store.project)
        undone = {c.path: c.old for c in self._store.changes(self._base, left) if c.path in kept}
        self.tree = self._store.overlay(left, undone)
        return self.tree != before

    def changed_tests(self) -> dict[str, str]:
        gate = self._examiner.bench
        gate.show(self._store.draft(self.tree, self._base))
        return self._protected.changes(self._prints, gate.tree.path, self._store.entries(self.tree))

    def run_checks(self, checks: Sequence[Check]) -> list[Result]:
        """What must reach no commit, or breaks setup, counts as a failed check of its own."""
        try:
            if self._too_large:
                raise Rejection("size", self._too_large)
            screen(self._store, self._base, self.tree)
            refuse_private_text(self._store, self.private_text, self._base, self.tree)
            return self._results("check", self._store.draft(self.tree, self._base), checks)
        except Rejection as failure:
            check = Check(f"compound's {failure.kind} check", required=True)
            return [Result(check, 1, f"{failure.summary}\n{failure.output}")]

    def _results(self, purpose: str, commit: str, checks: Sequence[Check]) -> list[Result]:
        self._examiner.set_up(commit)
        commands = [check.command for check in checks]
        outcomes = self._examiner.run(purpose, commit, commands, must_pass=()).outcomes
        return [
            Result(check, o.status, redact_output(o.output), o.seconds if o.timed_out else None)
            for check, o in zip(checks, outcomes, strict=True)
        ]
