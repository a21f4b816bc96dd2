"""Finds what proves a change: tests and `verify` commands that fail without it, every time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from orchestrator.adapters.runners.failures import cause_of
from orchestrator.adapters.runners.results import CaseResult
from orchestrator.gate.checks import (
    Check,
    CheckResult,
    Round,
    by_id,
    can_select,
    selection_of,
    verify_checks,
)
from orchestrator.gate.output import useful_part
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import ProofFound, ProtectedChanges, VerifyPassed, Witnesses
from orchestrator.state.events import ProvingTest, VerifyEvidence

_RUNS_A_TARGET = re.compile(r"\b(?:make|(?:npm|pnpm|yarn|bun)(?: run)?) \S*(?:test|check|verify)")
_MOST_PROVING_TESTS = 50
_MOST_FAILURES_KEPT = 5


def find_proof(trial: Trial) -> ProofFound:
    changes, verify = trial.checked.changes, trial.submission.task.verify
    if not trial.has_changes:
        return _done_by_an_earlier_task(trial)
    if not (changes.source or changes.documents):  # Then the code before is the code after.
        return ProofFound(tuple(VerifyEvidence(line, failed_before=False) for line in verify))
    return _ProofSearch(trial).find()


def _done_by_an_earlier_task(trial: Trial) -> ProofFound:
    verify = verify_checks(trial.submission.task.verify)
    start = _with_the_new_tests(trial, trial.submission.base) if verify else ""
    results = trial.runner.run_all("verify, before the run", start, verify).results
    by_check = {result.check: result for result in results}
    evidence = tuple(_evidence(check, by_check.get(check)) for check in verify)
    return ProofFound(evidence, of_a_change=False)


def _with_the_new_tests(trial: Trial, commit: str) -> str:
    """So that a missing test file proves nothing."""
    submission, protected = trial.submission, trial.submission.protected
    via_target = any(map(_RUNS_A_TARGET.search, submission.task.verify))
    # Seen from the candidate, its own tests are the old side of each change.
    tests = [
        change
        for change in protected.changes(trial.checked.commit, commit)
        if not protected.is_setting(change.path)
        or (via_target and change.path.rpartition("/")[2] in ("package.json", "Makefile"))
    ]
    return protected.with_restored(commit, tests)


def _evidence(verify: Check, before: CheckResult | None) -> VerifyEvidence:
    if before is None:  # Setup could not build the earlier code with the new tests.
        return VerifyEvidence(verify.command, failed_before=None)
    if before.ok:
        return VerifyEvidence(verify.command, failed_before=False)
    return VerifyEvidence(verify.command, True, useful_part(before.output, 1000))


@dataclass
class _Failures:
    round: Round
    tests: dict[str, CaseResult]
    """How each test failed, by its id."""
    flaky: set[Check] = field(default_factory=set)


class _ProofSearch:
    """The `verify` commands run as they are. The project's checks, also one that serves as a
    `verify`, run only the new and changed tests that no `verify` has."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._runner = trial.runner
        self._earlier = _with_the_new_tests(trial, trial.submission.parent)
        self._passed = passed = trial.found(VerifyPassed)
        self._retired = {test.id for test in trial.found(ProtectedChanges).retired}
        self._reporting = {r.command: r for r in trial.checked.results if r.tests}
        own = [result for result in passed.results if result.command not in self._reporting]
        self._verify = [result.check for result in own]
        self._of_verify = [t for t in by_id(own).values() if self._is_fresh(t, is_of_a_check=False)]
        in_verify, now = by_id(own), trial.checked.standing.tests
        self._of_checks = [
            test
            for test in now.values()
            if test.id not in in_verify and self._is_fresh(test, is_of_a_check=True)
        ]
        self._suites = self._suites_of(self._of_checks)
        self._was_flaky = False
        self._seconds = 0.0
        """How long the selected tests took after the change."""

    def find(self) -> ProofFound:
        verify, suites = self._verify, self._suites
        by_verify = self._failures(verify, self._of_verify, is_cheap=not self._is_a_whole_suite())
        by_suites = self._failures(suites, self._of_checks, is_cheap=can_select(self._of_checks))
        failed = {**by_verify.tests, **by_suites.tests}
        if not failed and by_verify.round.passed == verify:
            failed = self._failures_of_tests_changed_elsewhere()
        fresh = [*self._of_verify, *self._of_checks]
        proving = [test for test in fresh if test.id in failed]
        evidence = tuple(
            self._evidence_of(result, by_verify, failed) for result in self._passed.results
        )
        causes = {failed[test.id].cause for test in proving} or {
            cause_of(each.output_before) for each in evidence if each.failed_before
        }
        return ProofFound(
            verify=evidence,
            tests=tuple(
                ProvingTest(test.file, test.name, _failure(failed[test.id], at))
                for at, test in enumerate(proving[:_MOST_PROVING_TESTS])
            ),
            was_flaky=self._was_flaky,
            only_missing_names=bool(causes) and causes <= {"missing name", "build"},
            witnesses=self._witnesses(fresh),
        )

    def _suites_of(self, tests: Sequence[CaseResult]) -> list[Check]:
        wanted = {test.id for test in tests}
        return [
            result.check
            for result in self._reporting.values()
            if any(test.id in wanted for test in result.tests)
        ]

    def _failures_of_tests_changed_elsewhere(self) -> dict[str, CaseResult]:
        """A test also changes with its table, its fixture or its base class. Those that then
        fail before the change join the changed ones. A file that does not load shows nothing."""
        fresh = self._of_checks
        left_out = {test.id for test in (*self._of_verify, *fresh)} | self._runner.flaky_tests
        tests = [
            test
            for test in self._trial.tests_of_changed_files()
            if test.id not in left_out and test.outcome == "passed"
        ]
        if not can_select([*fresh, *tests]) or not tests:
            return {}
        self._suites = self._suites_of(tests)
        found = self._failures(self._suites, tests, is_cheap=True).tests
        failed = {id: failure for id, failure in found.items() if failure.name}
        self._of_checks = [*fresh, *(test for test in tests if test.id in failed)]
        self._suites = self._suites_of(self._of_checks)
        return failed

    def _is_fresh(self, test: CaseResult, is_of_a_check: bool) -> bool:
        """New, changed, or mended by this work."""
        trial = self._trial
        if test.outcome != "passed" or test.id in self._runner.flaky_tests:
            return False
        if (old := trial.before.tests.get(test.id)) is None:
            is_known_to_checks = is_of_a_check or test.id in trial.checked.standing.tests
            return is_known_to_checks or trial.has_changed(test)
        return old.outcome != "passed" or test.id in self._retired or trial.has_changed(test)

    def _is_a_whole_suite(self) -> bool:
        return any(Check(each.command) in self._runner.checks for each in self._verify)

    def _failures(
        self, checks: Sequence[Check], tests: Sequence[CaseResult], is_cheap: bool
    ) -> _Failures:
        """What fails before the change. Where it is cheap, both sides are run once more."""
        runner, purpose = self._runner, "before the change"
        only = selection_of(tests) if checks is self._suites else None
        if is_cheap:
            first = runner.run_afresh(purpose, self._earlier, checks, only)
        else:
            first = runner.run_all(purpose, self._earlier, runner.with_builds(checks))
        found = _Failures(first, {t.id: f for t in tests if (f := self._failure_in(first, t))})
        if not is_cheap or (first.passed == list(checks) and not found.tests):
            self._seconds += sum(result.seconds for result in first.results if only)
            return found
        second = runner.run_afresh(f"{purpose}, again", self._earlier, checks, only)
        after = runner.run_afresh("after the change", self._trial.checked.commit, checks, only)
        self._seconds += sum(result.seconds for result in after.results if only)
        unsteady = {
            test.id
            for test in tests
            if test.id in found.tests
            and not (self._failure_in(second, test) and after.passes(test))
        }
        runner.note_flaky_tests(checks[-1], unsteady)
        for check in checks if checks is self._verify else ():
            if check not in first.passed and (check in second.passed or check not in after.passed):
                found.flaky.add(check)
                runner.note_flaky(check)
        self._was_flaky |= bool(unsteady or found.flaky)
        found.tests = {id: failure for id, failure in found.tests.items() if id not in unsteady}
        return found

    def _failure_in(self, earlier: Round, test: CaseResult) -> CaseResult | None:
        """Also where its file does not load or build, or holds the new code itself."""
        if seen := earlier.tests.get(test.id) or earlier.tests.get(test.file):
            return seen if seen.outcome == "failed" else None
        silent = [each for each in earlier.results if not each.ok and not each.tests]
        if broken := earlier.failure or next(iter(silent), None):
            cause = cause_of(broken.output)
            if cause in ("missing name", "build"):
                return CaseResult(test.file, "", "failed", useful_part(broken.output, 1000), cause)
        if test.file and not self._runner.store.entry(self._earlier, test.file):
            return CaseResult(test.file, "", "failed", f"{test.file} is new.", "missing name")
        return None

    def _evidence_of(
        self, result: CheckResult, by_verify: _Failures, failed: dict[str, CaseResult]
    ) -> VerifyEvidence:
        check, flaky = result.check, self._runner.flaky_tests
        if check.command in self._reporting:
            if own := [failed[test.id] for test in result.tests if test.id in failed]:
                return VerifyEvidence(check.command, True, useful_part(own[0].message, 1000))
            before = self._trial.before.of(check)
        else:
            before = next((r for r in by_verify.round.results if r.check == check), None)
        if before and not before.ok:
            by_chance = before.failed and all(test.id in flaky for test in before.failed)
            if by_chance or check in by_verify.flaky or check in self._passed.flaky:
                self._was_flaky = True
                return VerifyEvidence(check.command, failed_before=None)
        return _evidence(check, before)

    def _witnesses(self, fresh: Sequence[CaseResult]) -> Witnesses:
        """The new and changed tests, or else the `verify`."""
        steady = tuple(test for test in fresh if test.id not in self._runner.flaky_tests)
        verify = self._passed.results
        if not steady or (self._of_checks and not can_select(self._of_checks)):
            verify = () if self._was_flaky or self._passed.flaky else verify
            return Witnesses(tuple(r.check for r in verify), (), sum(r.seconds for r in verify))
        own = [r for r in verify if r.check in self._verify and self._of_verify]
        seconds = self._seconds + sum(result.seconds for result in own)
        return Witnesses((*self._suites, *(result.check for result in own)), steady, seconds)


def _failure(failed: CaseResult, rank: int) -> str:
    return useful_part(failed.message, 600) if rank < _MOST_FAILURES_KEPT else ""
