"""Runs a done task's proof again, on later code."""

from collections.abc import Collection

from orchestrator.adapters.runners.results import CaseSelection
from orchestrator.gate.checks import Check, CheckResult
from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.objections import Objection
from orchestrator.gate.output import shows_failed_test
from orchestrator.gate.protected import Protected
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.verdict import TaskProof


def broken_proof(
    runner: CheckRunner,
    protected: Protected,
    commit: str,
    proof: TaskProof,
    tests: str,
    planned: Collection[str] = (),
) -> Objection | None:
    """With the protected files of `tests`. All are restored, since tests need their helpers."""
    changes = [c for c in protected.changes(tests, commit) if c.path not in planned]
    staged, purpose = protected.with_restored(commit, changes), f"proof of {proof.task_id}"
    commands = {each.command for each in proof.verify}
    suites = [check for check in runner.checks if check.command in commands]
    own = [each for each in proof.verify if Check(each.command) not in suites]
    if not proof.verify and any(change.path in proof.files for change in changes):
        suites = list(runner.checks)
    proving = {test.id for test in proof.tests}
    only = CaseSelection(frozenset((test.file, test.name) for test in proof.tests))

    def fails(result: CheckResult) -> bool:
        failed = {test.id for test in result.failed} - runner.flaky_tests
        if result.check.kind == "verify":
            return not result.ok and bool(failed or not result.failed)
        if proving and result.tests:
            return not failed.isdisjoint(proving | {test.file for test in proof.tests})
        is_asked = result.command in commands or failed or shows_failed_test(result.output)
        return not result.ok and result.check in proof.checks and bool(is_asked)

    def first_failure() -> CheckResult | None:
        if failure := runner.run(purpose, staged, own).failure:
            return failure if failure.check.kind == "setup" or fails(failure) else None
        if proving and staged != commit:
            tried = runner.run_afresh(purpose, staged, suites, only)
            return tried.failure or next(filter(fails, tried.results), None)
        return runner.run(purpose, staged, runner.with_builds(suites), fails).failure

    failure = first_failure()
    if failure and not failure.timed_out:  # It gets a second try, as any check does.
        failure = first_failure()
    if failure is None:
        return None
    lost = [LostTest(test, "fails") for test in failure.failed]
    return Objection(failure, changes, lost, proof.task_id)
