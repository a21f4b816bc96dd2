"""The new code under the reference: the protected files as they were before the first task."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from orchestrator.gate.checks import Check, CheckResult, Round, whole_files
from orchestrator.gate.output import failed_imports
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.trial import Trial

PURPOSE = "with the reference tests"


class Reference:
    """Runs checks on the work with some of its changes to protected files undone."""

    def __init__(self, trial: Trial, planned: Collection[str], replaced: Collection[str]) -> None:
        """The plan lets this task change the `planned` files. The `replaced` ones among them are
        known not to load in their old version, so that version is never run."""
        self.trial = trial
        self._runner = trial.runner
        self._protected = protected = trial.submission.protected
        changes = protected.changes(trial.submission.reference, trial.checked.commit)
        self.changes = [change for change in changes if change.path not in replaced]
        self.unplanned = [change for change in self.changes if change.path not in planned]
        reporting = {result.check for result in trial.before.results if result.tests}
        self.suites = [r for r in trial.checked.results if r.tests or r.check in reporting]
        """The results on the work of the checks that report their tests."""

    @property
    def needs_setup(self) -> bool:
        return any(map(self._protected.needs_setup, self.unplanned))

    def commit(self, undone: Iterable[FileChange]) -> str:
        return self._protected.with_restored(self.trial.checked.commit, undone)

    def run(self, checks: Sequence[Check], undone: Iterable[FileChange]) -> Round:
        return self._runner.run_all(PURPOSE, self.commit(undone), self._runner.with_builds(checks))

    def run_one(self, check: Check, undone: Iterable[FileChange]) -> CheckResult:
        return self.run([check], undone).of(check)

    def run_files(
        self, checks: Sequence[Check], undone: Iterable[FileChange], files: Iterable[str]
    ) -> Round:
        return self._runner.run_afresh(PURPOSE, self.commit(undone), checks, whole_files(files))

    def imported_as_source(self, failure: CheckResult) -> list[FileChange]:
        """The new files that are named like tests, as ab_test.py is, and that the source failed to
        import without them."""
        not_found = failed_imports(failure.output) if not failure.ok else ""
        added = self._protected.added_tests(self.unplanned)
        return [change for change in added if PurePosixPath(change.path).stem in not_found]
