"""Runs with the reference what only passes or fails: linters, unread suites and each `verify`."""

from collections.abc import Sequence

from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.gate.checks import Check, CheckResult, verify_checks
from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.objections import Objection
from orchestrator.gate.output import (
    shows_broken_expectation,
    shows_coverage_shortfall,
    shows_failed_test,
    shows_missing_test,
)
from orchestrator.gate.reference import PURPOSE, Reference
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.verdict import VerifyPassed
from orchestrator.system.commandline import scripts_run


def in_silent_checks(reference: Reference) -> list[Objection]:
    """Runs the checks that report no tests, with the reference's files.

    A linter only reads the tests and expects nothing of the code. So if these checks are known to
    be linters, only their settings are restored.
    """
    trial, undone = reference.trial, reference.unplanned
    silent = [each for each in trial.checked.results if each.ok and each not in reference.suites]
    if _silent_checks_are_linters(reference):
        undone = [change for change in undone if trial.submission.protected.is_setting(change.path)]
    if not (undone and silent):
        return []
    tried = reference.run([each.check for each in silent], undone)
    return [
        objection
        for now in silent
        for objection in unless_excused(reference, tried.of(now.check), now, undone)
    ]


def _silent_checks_are_linters(reference: Reference) -> bool:
    """They are if a runner reports on every test file. A changed script among the tests that none
    reports on may be run by a silent check, so that makes it unknown."""
    trial, protected = reference.trial, reference.trial.submission.protected
    unseen = (
        change.old and is_code(change.path) and change.path not in trial.runner.reported_files
        for change in reference.unplanned
        if not protected.is_setting(change.path) and not protected.is_hook(change.path)
    )
    return trial.before.sees_every_test and not any(unseen)


def is_newly_red(now: CheckResult, with_reference: CheckResult) -> bool:
    """Whether the check does worse with the reference's files than with the work's. One that is red
    with both does worse if it no longer gets as far as its tests."""
    return not with_reference.ok and (now.ok or bool(now.tests and not with_reference.tests))


def unless_excused(
    reference: Reference,
    failure: CheckResult,
    now: CheckResult,
    undone: Sequence[FileChange] | None = None,
) -> list[Objection]:
    """The objection for a check that fails with the reference's files, unless it is excused.

    It is excused if it passes at a second try, or once it gets those of the work's test files that
    it needs. The check's own settings stay the reference's.
    """
    if not is_newly_red(now, failure):
        return []
    objection, runner = Objection(failure, reference.unplanned), reference.trial.runner
    if failure.check.kind == "setup" or failure.timed_out:
        return [objection]
    undone = reference.unplanned if undone is None else undone
    lent = _files_wanted(reference, failure, undone)
    undone = [change for change in undone if change not in lent]
    if not lent:
        runner.forget(reference.commit(undone), [now.check])
    if is_newly_red(now, again := reference.run_one(now.check, undone)):
        return [objection]
    if not lent:
        runner.note_flips(failure, again)
    return []


def _files_wanted(
    reference: Reference, failure: CheckResult, undone: Sequence[FileChange]
) -> list[FileChange]:
    """The work's test files for want of which the check may have failed, as a coverage threshold
    does without the new tests."""
    submission = reference.trial.submission
    tests = [change for change in undone if not submission.protected.is_setting(change.path)]
    if failure.tests and _silent_checks_are_linters(reference):  # Every old test passed.
        return tests
    if imported := reference.imported_as_source(failure):
        return imported
    if shows_failed_test(failure.output):
        return []
    if shows_coverage_shortfall(failure.output):
        return tests
    never_green = failure.check not in submission.green_at_start
    return submission.protected.added_tests(undone) if never_green else []


def in_verify(reference: Reference) -> list[Objection]:
    """Runs the task's `verify` with the reference's files, since it may run tests that no check
    does. It may fail for a test that the reference does not have yet."""
    trial = reference.trial
    if not (existing := [change.path for change in reference.unplanned if change.old]):
        return []
    rewritten = set(filter(trial.submission.protected.is_verify_script, existing))
    known = trial.checked.standing.tests
    verify = verify_checks(
        result.command
        for result in trial.found(VerifyPassed).results
        if Check(result.command) not in trial.runner.checks
        and not (result.tests and all(test.id in known for test in result.tests))
    )

    def objects(result: CheckResult) -> bool:
        if any(test.name for test in result.failed) or shows_broken_expectation(result.output):
            return True
        failed = rewritten & scripts_run([result.command]) or shows_failed_test(result.output)
        return bool(failed) and not shows_missing_test(result.output)

    tried = trial.runner.run_all(
        f"verify, {PURPOSE}", reference.commit(reference.unplanned), verify
    )
    return [
        Objection(each, reference.unplanned, [LostTest(t, "fails") for t in each.failed if t.name])
        for each in tried.results
        if not each.ok and objects(each)
    ]
