"""Finds what proves a change: tests and `verify` commands that fail without it, every time."""

from dataclasses import replace

from orchestrator.adapters.runners.failures import cause_of
from orchestrator.gate.checks import Check, CheckResult, Round, by_id, can_select, verify_checks
from orchestrator.gate.earlier_code import Earlier, EarlierCode
from orchestrator.gate.fresh_tests import is_fresh, others_in_changed_files
from orchestrator.gate.output import useful_part
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import ProofFound, VerifyPassed, Witnesses
from orchestrator.state.events import ProvingTest, VerifyEvidence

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
    """Work with no change has proof if its `verify` failed where the run began."""
    if not (verify := verify_checks(trial.submission.task.verify)):
        return ProofFound(of_a_change=False)
    earlier = EarlierCode(trial, trial.submission.base).run_once(verify)
    return ProofFound(tuple(_evidence(c, earlier.of(c)) for c in verify), of_a_change=False)


def _evidence(verify: Check, before: CheckResult | None) -> VerifyEvidence:
    if before is None:  # Setup could not build the earlier code with the new tests.
        return VerifyEvidence(verify.command, failed_before=None)
    if before.ok:
        return VerifyEvidence(verify.command, failed_before=False)
    return VerifyEvidence(verify.command, True, useful_part(before.output, 1000))


class _ProofSearch:
    """It starts with what is quick to run, and goes on only as far as it must.

    A `verify` is either the task's own command, or it repeats a check: the suite or a linter.
    """

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._now = trial.checked.standing
        self._passed = trial.found(VerifyPassed)
        self._earlier_code = EarlierCode(trial, trial.submission.parent)
        self._own = [each for each in self._passed.results if not self._now.is_repeated_by(each)]
        in_own = by_id(self._own)
        self._of_own = [test for test in in_own.values() if is_fresh(trial, test)]
        self._of_checks = [
            test
            for test in self._now.tests.values()
            if test.id not in in_own and is_fresh(trial, test)
        ]

    def find(self) -> ProofFound:
        earlier = self._earlier_code.run_commands([each.check for each in self._own], self._of_own)
        earlier += self._earlier_code.run_tests(self._of_checks)
        if not earlier.shows_a_failure:
            earlier += self._try_the_other_tests_of_changed_files()
        earlier += self._try_what_repeats_a_check(earlier)
        return self._proof(earlier)

    def _try_the_other_tests_of_changed_files(self) -> Earlier:
        """A test of a changed file that fails on the earlier code is proof too, though its own
        lines are the same. A file that does not load there shows nothing."""
        others = others_in_changed_files(self._trial)
        if not can_select([*self._of_checks, *others]):
            return Earlier()
        earlier = self._earlier_code.run_tests(others)
        failures = {id: failure for id, failure in earlier.failures.items() if failure.name}
        self._of_checks += [test for test in others if test.id in failures]
        return replace(earlier, failures=failures)

    def _try_what_repeats_a_check(self, so_far: Earlier) -> Earlier:
        """Runs on the earlier code a `verify` that repeats a check, if it may still show a failure,
        as a type checker or a stricter line for the suite may."""
        checks, other_lines = [], []
        for verify in self._passed.results:
            if verify in self._own or any(test.id in so_far.failures for test in verify.tests):
                continue
            if (as_check := self._now.of(verify.check)) is None:
                other_lines.append(verify.check)
            elif not as_check.tests and not (self._is_a_linter(verify) and so_far.shows_a_failure):
                checks.append(verify.check)
        return self._earlier_code.run_once(checks) + self._earlier_code.run_commands(other_lines)

    def _is_a_linter(self, verify: CheckResult) -> bool:
        return self._now.sees_every_test and not verify.tests and verify not in self._own

    def _proof(self, earlier: Earlier) -> ProofFound:
        proving = [
            test for test in (*self._of_own, *self._of_checks) if test.id in earlier.failures
        ]
        failures = [earlier.failures[test.id] for test in proving]
        by_chance = {v.check for v in self._passed.results if self._failed_by_chance(v, earlier)}
        evidence = tuple(
            VerifyEvidence(verify.command, failed_before=None)
            if verify.check in by_chance
            else _evidence(verify.check, self._result_before(verify, earlier))
            for verify in self._passed.results
        )
        causes = {failure.cause for failure in failures} or {
            cause_of(each.output_before) for each in evidence if each.failed_before
        }
        messages = [useful_part(each.message, 600) for each in failures[:_MOST_FAILURES_KEPT]]
        was_flaky = earlier.was_flaky or bool(by_chance)
        return ProofFound(
            verify=evidence,
            tests=tuple(
                ProvingTest(test.file, test.name, messages[at] if at < len(messages) else "")
                for at, test in enumerate(proving[:_MOST_PROVING_TESTS])
            ),
            was_flaky=was_flaky,
            only_missing_names=bool(causes) and causes <= {"missing name", "build"},
            witnesses=self._tests_as_witnesses(earlier) or self._verify_as_witness(was_flaky),
        )

    def _result_before(self, verify: CheckResult, earlier: Earlier) -> CheckResult | None:
        """The `verify`'s result on the earlier code. If it repeats a check and was not run there,
        the results of its tests or of that check stand in."""
        if verify in self._own or earlier.of(verify.check):
            return earlier.of(verify.check)
        if failures := [earlier.failures[t.id] for t in verify.tests if t.id in earlier.failures]:
            return CheckResult(verify.check, 1, failures[0].message)
        return self._trial.before.of(verify.check)

    def _failed_by_chance(self, verify: CheckResult, earlier: Earlier) -> bool:
        before = self._result_before(verify, earlier)
        if before is None or before.ok:
            return False
        failed = {test.id for test in before.failed}
        is_flaky = verify.check in earlier.flaky_commands | self._passed.flaky
        return is_flaky or bool(failed and failed <= self._trial.runner.flaky_tests)

    def _tests_as_witnesses(self, earlier: Earlier) -> Witnesses | None:
        """The new and changed tests, if they can be run without the rest."""
        flaky = self._trial.runner.flaky_tests
        tests = tuple(test for test in (*self._of_own, *self._of_checks) if test.id not in flaky)
        if not tests or (self._of_checks and not can_select(self._of_checks)):
            return None
        own = Round(tuple(self._own) if self._of_own else ())
        checks = (*self._now.suites_of(self._of_checks), *own.passed)
        return Witnesses(checks, tests, earlier.seconds + own.seconds)

    def _verify_as_witness(self, was_flaky: bool) -> Witnesses:
        if was_flaky or self._passed.flaky:
            return Witnesses()
        verify = Round(tuple(v for v in self._passed.results if not self._is_a_linter(v)))
        return Witnesses(tuple(verify.passed), (), verify.seconds)
