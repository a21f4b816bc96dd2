"""Runs the reference's tests on the new code, and finds those that no longer hold."""

from collections.abc import Collection, Mapping, Sequence

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.gate.checks import CheckResult, can_select, whole_files
from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.objections import Objection
from orchestrator.gate.old_commands import is_newly_red, unless_excused
from orchestrator.gate.reference import PURPOSE, Reference
from orchestrator.gate.trees.store import FileChange


def in_files(reference: Reference, edited: Collection[str]) -> list[Objection]:
    """Runs only the edited files' old tests, so that most rejected work needs no second run of the
    whole suite."""
    tests = [test for test in reference.trial.before.tests.values() if test.file in edited]
    if not can_select(tests) or reference.needs_setup:
        return []
    files = {test.file for test in tests}
    undone = [change for change in reference.unplanned if change.old]
    tried = reference.run_files([each.check for each in reference.suites], undone, files)
    return [
        Objection(result, reference.unplanned, lost)
        for result in tried.results
        if (lost := _confirmed(reference, undone, result, files))
    ]


def in_suites(reference: Reference) -> tuple[list[Objection], list[LostTest]]:
    """Runs every suite with the reference's files. Returns the objections, and the tests that are
    lost only through changes to files that the plan names."""
    tried = reference.run([each.check for each in reference.suites], reference.changes)
    objections, by_plan = [], []
    for now in reference.suites:
        result, undone = tried.of(now.check), reference.changes
        if lent := reference.imported_as_source(result):
            undone = [change for change in undone if change not in lent]
            result = reference.run_one(now.check, undone)
        lost = _confirmed(reference, undone, result)
        unplanned = [change for change in undone if change in reference.unplanned]
        if lost and unplanned != undone:
            result, still_lost = _with_the_planned_files(reference, unplanned, now, result, lost)
            by_plan += [each for each in lost if each.test.id not in _ids(still_lost)]
            lost = still_lost
        if lost:
            objections.append(Objection(result, reference.unplanned, lost))
        elif not (by_plan or result.failed) and is_newly_red(now, result):
            objections += unless_excused(reference, reference.run_one(now.check, unplanned), now)
    return objections, by_plan


def _with_the_planned_files(
    reference: Reference,
    unplanned: Sequence[FileChange],
    now: CheckResult,
    first: CheckResult,
    lost: Sequence[LostTest],
) -> tuple[CheckResult, list[LostTest]]:
    """Runs the lost tests again, and those that a file which did not build kept from running."""
    not_run = {test.file for test in now.tests} - {test.file for test in first.tests}
    files = {each.test.file for each in lost} | not_run
    result = reference.run_files([now.check], unplanned, files).of(now.check)
    suspects = _suspects(reference, result)
    if _ids(suspects) <= _ids(lost):
        return result, suspects
    return result, _confirmed(reference, unplanned, result, files)


def _ids(lost: Sequence[LostTest]) -> set[str]:
    return {each.test.id for each in lost}


def _suspects(reference: Reference, result: CheckResult) -> list[LostTest]:
    """The old tests that now fail or are skipped. One that already failed counts too, if it passes
    only because the work changed the test."""
    trial = reference.trial
    before, now = trial.before.tests, trial.checked.standing.tests
    suspects = []
    for test in result.tests:
        if test.id in trial.runner.flaky_tests or _outcome(now, test) in ("failed", test.outcome):
            continue
        if test.outcome == "failed":
            suspects.append(LostTest(test, "fails"))
        elif test.outcome == "skipped" and _outcome(before, test) == "passed":
            suspects.append(LostTest(test, "is skipped"))
    return suspects


def _outcome(tests: Mapping[str, CaseResult], test: CaseResult) -> str:
    return tests[test.id].outcome if test.id in tests else ""


def _confirmed(
    reference: Reference,
    undone: Sequence[FileChange],
    result: CheckResult,
    selected: Collection[str] = (),
) -> list[LostTest]:
    """The suspects that fail again, and that this work is to blame for.

    `selected` are the files that were run, if the whole suite was not.
    """
    if not (lost := _suspects(reference, result)):
        return []
    trial, checks, commit = reference.trial, [result.check], reference.commit(undone)
    again = trial.runner.failing_again(commit, checks, [each.test for each in lost], times=1)
    lost = [each for each in lost if each.test in again]
    # The work is not to blame if the same test fails on the parent's code too: an earlier task may
    # have been allowed to break it, or it may need the rest of the suite.
    parent, protected = trial.submission.parent, trial.submission.protected
    control = protected.with_restored(parent, protected.changes(trial.submission.reference, parent))
    if not lost or (control == parent and not selected):
        return lost
    only = whole_files(selected or {each.test.file for each in lost})
    earlier = trial.runner.run_afresh(f"{PURPOSE}, before the change", control, checks, only)
    red = {test.id for test in trial.before.failing_tests}
    return [each for each in lost if earlier.passes(each.test) or each.test.id in red]
