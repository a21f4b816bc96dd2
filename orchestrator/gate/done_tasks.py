"""Runs a done task's proof again, on later code."""

from collections.abc import Collection, Sequence

from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.gate.checks import Check, CheckResult
from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.objections import Objection
from orchestrator.gate.output import shows_failed_test
from orchestrator.gate.protected import Protected
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.trial import source_of
from orchestrator.gate.verdict import TaskProof


def broken_proof(
    runner: CheckRunner,
    protected: Protected,
    commit: str,
    proof: TaskProof,
    tests: str,
    planned: Collection[str] = (),
) -> Objection | None:
    """An objection if the done task's proof no longer holds on `commit`.

    The proof runs with the protected files of the git tree `tests`, except for the `planned` paths.
    They are all restored, since tests need their helpers.
    """
    changes = [c for c in protected.changes(tests, commit) if c.path not in planned]
    rerun = _Rerun(runner, protected, commit, proof, changes)
    failure = rerun.first_failure()
    if failure and not failure.timed_out:  # It gets a second try, as any check does.
        failure = rerun.first_failure()
    if failure is None:
        return None
    lost = [LostTest(test, "fails") for test in rerun.blamed(failure)]
    return Objection(failure, changes, lost, proof.task_id)


class _Rerun:
    def __init__(
        self,
        runner: CheckRunner,
        protected: Protected,
        commit: str,
        proof: TaskProof,
        changes: Sequence[FileChange],
    ) -> None:
        self._runner = runner
        self._proof = proof
        self._commit = commit
        self._purpose = f"proof of {proof.task_id}"
        # If later work only added tests, the checks' results on the commit itself will do.
        only_added = all(protected.is_case(c.path) and not c.old for c in changes)
        self._changed = set() if only_added else {change.path for change in changes}
        self._staged = commit if only_added else protected.with_restored(commit, changes)
        self._verify = {each.command for each in proof.verify}
        self._proving = {test.id for test in proof.tests}

    def first_failure(self) -> CheckResult | None:
        return self._of_its_own_commands() or self._of_its_tests() or self._of_whole_checks()

    def blamed(self, result: CheckResult) -> list[CaseResult]:
        """In one of the project's checks, the task answers only for the tests that it wrote."""
        failed = [test for test in result.failed if test.id not in self._runner.flaky_tests]
        return failed if result.check.kind == "verify" else list(filter(self._is_its_own, failed))

    def _of_its_own_commands(self) -> CheckResult | None:
        runner = self._runner
        own = [each for each in self._proof.verify if Check(each.command) not in runner.checks]
        failure = runner.run(self._purpose, self._staged, own).failure
        return failure if failure and (self.blamed(failure) or not failure.failed) else None

    def _of_its_tests(self) -> CheckResult | None:
        """Runs the task's tests as it left them, if they or their helpers have changed since."""
        runner, proof = self._runner, self._proof
        suites = [check for check in runner.checks if check in runner.suites]
        is_asked = self._changed and any(check.command in self._verify for check in suites)
        cases = {(file, "") for file in runner.reported_files.intersection(proof.files)}
        cases |= {(test.file, test.name) for test in proof.tests}
        if not cases or not (is_asked or self._changed.intersection(proof.files)):
            return None
        tried = runner.run_afresh(
            self._purpose, self._staged, suites, CaseSelection(frozenset(cases))
        )
        crashed = (each for each in tried.results if not each.tests and self._fails(each))
        return (
            tried.failure or next(filter(self.blamed, tried.results), None) or next(crashed, None)
        )

    def _of_whole_checks(self) -> CheckResult | None:
        """Runs the project's checks that the task's `verify` names.

        They run with the task's files only if a file has changed on which no runner reports, since
        it may hold tests that we cannot see. Otherwise their results on the commit will do.
        """
        runner, proof = self._runner, self._proof
        named = [check for check in runner.checks if check.command in self._verify]
        unseen = self._changed - runner.reported_files
        if unseen.intersection(proof.files):
            staged = named if proof.verify else list(runner.checks)
        else:
            staged = [check for check in named if unseen and check not in runner.suites]
        as_they_are = [check for check in named if check not in staged]
        for commit, checks in ((self._staged, staged), (self._commit, as_they_are)):
            ran = runner.run(self._purpose, commit, runner.with_builds(checks), self._fails)
            if ran.failure:
                return ran.failure
        return None

    def _fails(self, result: CheckResult) -> bool:
        is_its_verify = result.command in self._verify
        if result.failed and (self._proving or not is_its_verify):
            return bool(self.blamed(result))
        is_asked = is_its_verify or shows_failed_test(result.output)
        return not result.ok and result.check in self._proof.checks and is_asked

    def _is_its_own(self, test: CaseResult) -> bool:
        """Whether the task wrote or changed the test, or the file that does not load."""
        proof, store = self._proof, self._runner.store
        if test.id in self._proving:
            return True
        if not test.name:
            return test.file in {*proof.files, *(each.file for each in proof.tests)}
        if test.file not in proof.files:
            return False
        old, new = (source_of(store, at, test) for at in (f"{proof.commit}^", proof.commit))
        return (old or "").split() != (new or "").split()
