"""Runs the reference's tests on the new code, and finds those that no longer hold."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.gate.checks import Check, CheckResult, can_select, verify_checks
from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.objections import Objection
from orchestrator.gate.output import (
    failed_imports,
    shows_broken_expectation,
    shows_coverage_shortfall,
    shows_failed_test,
    shows_missing_test,
)
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import VerifyPassed
from orchestrator.system.commandline import scripts_run

_PURPOSE = "with the reference tests"


class ReferenceRun:
    def __init__(self, trial: Trial, planned: Collection[str]) -> None:
        """`planned` are the protected files that the plan lets this task change."""
        self._trial = trial
        self._runner = trial.runner
        self._protected = protected = trial.submission.protected
        self._now = trial.checked.standing
        self._commit = trial.checked.commit
        self._all = protected.changes(trial.submission.reference, self._commit)
        self.changes = [change for change in self._all if change.path not in planned]
        self.by_plan: list[LostTest] = []
        """The tests that hold once the planned files are the task's own."""
        reporting = {result.check for result in trial.before.results if result.tests}
        self._suites = [r for r in self._now.results if r.tests or r.check in reporting]

    def in_edited_files(self, edited: Collection[str]) -> list[Objection]:
        """A quick look, which spares work that is turned down a run of the whole suite."""
        tests = [test for test in self._trial.before.tests.values() if test.file in edited]
        if not can_select(tests) or any(map(self._protected.needs_setup, self.changes)):
            return []
        files = {test.file for test in tests}
        suites = [r.check for r in self._suites]
        restored = self._restored(change for change in self.changes if change.old)
        tried = self._runner.run_afresh(_PURPOSE, restored, suites, _whole(files))
        return [
            Objection(result, self.changes, lost)
            for result in tried.results
            if (lost := self._confirmed(restored, result, _whole(files)))
        ]

    def objections(self) -> list[Objection]:
        """All of them, so that a linter's complaint hides no failed test from the reviewer."""
        if not self._all:
            return []
        reinstall = any(map(self._protected.needs_setup, self.changes))
        if reinstall:
            self._runner.set_up(self._restored(self.changes))
        found = [*self._of_suites(), *self._of_silent_checks()] or self._of_verify()
        if reinstall:
            self._runner.set_up(self._commit)
        return found

    def _restored(self, changes: Iterable[FileChange]) -> str:
        return self._protected.with_restored(self._commit, changes)

    # Checks that report their tests.

    def _of_suites(self) -> list[Objection]:
        checks = self._runner.with_builds([result.check for result in self._suites])
        tried = self._runner.run_all(_PURPOSE, self._restored(self._all), checks)
        found = (self._of_suite(now, tried.of(now.check)) for now in self._suites)
        return list(filter(None, found))

    def _of_suite(self, now: CheckResult, result: CheckResult) -> Objection | None:
        changes = self._all
        if lent := self._imported_as_source(result):
            changes = [change for change in changes if change not in lent]
            result = self._run(now.check, changes)
        lost = self._confirmed(self._restored(changes), result)
        unplanned = [change for change in changes if change in self.changes]
        if lost and unplanned != changes:
            only = _whole({each.test.file for each in lost})
            planned = self._runner.run_afresh(
                _PURPOSE, self._restored(unplanned), [now.check], only
            )
            result = planned.of(now.check)
            still = {each.test.id for each in self._suspects(result)}
            self.by_plan += [each for each in lost if each.test.id not in still]
            lost = [each for each in lost if each.test.id in still]
        if lost:
            return Objection(result, self.changes, lost)
        if self.by_plan or result.failed or not self._is_newly_red(now, result):
            return None
        return self._unless_excused(self._run(now.check, unplanned), now)

    def _is_newly_red(self, now: CheckResult, result: CheckResult) -> bool:
        return not result.ok and (now.ok or bool(now.tests and not result.tests))

    def _suspects(self, result: CheckResult) -> list[LostTest]:
        """A test that failed before counts too if only a change to the test has mended it."""
        before, now, flaky = self._trial.before.tests, self._now.tests, self._runner.flaky_tests

        def outcome(tests: Mapping[str, CaseResult], test: CaseResult) -> str:
            return tests[test.id].outcome if test.id in tests else ""

        return [
            LostTest(test, "fails" if test.outcome == "failed" else "is skipped")
            for test in result.tests
            if test.id not in flaky
            and outcome(now, test) not in ("failed", test.outcome)
            and (
                test.outcome == "failed"
                or (test.outcome == "skipped" and outcome(before, test) == "passed")
            )
        ]

    def _confirmed(
        self, commit: str, result: CheckResult, only: CaseSelection | None = None
    ) -> list[LostTest]:
        """Without the flaky ones, and those that an earlier task was allowed to break."""
        if not (lost := self._suspects(result)):
            return []
        runner, check, before = self._runner, result.check, self._trial.before.tests
        again = runner.failing_again(commit, [check], [each.test for each in lost], times=1)
        lost = [each for each in lost if each.test in again]
        control = self._on_the_parent()
        if lost and (only or control != self._trial.submission.parent):
            only = only or _whole({each.test.file for each in lost})
            earlier = runner.run_afresh(f"{_PURPOSE}, before the change", control, [check], only)
            red = {id for id, test in before.items() if test.outcome == "failed"}
            lost = [each for each in lost if earlier.passes(each.test) or each.test.id in red]
        return lost

    def _on_the_parent(self) -> str:
        submission = self._trial.submission
        changes = self._protected.changes(submission.reference, submission.parent)
        return self._protected.with_restored(submission.parent, changes)

    # Checks that only pass or fail.

    def _of_silent_checks(self) -> list[Objection]:
        """To a linter, tests are what it reads and not what it expects. So it is run again only
        if its settings changed."""
        silent = [r for r in self._now.results if r.ok and r not in self._suites]
        changes = self._settings() if self._sees_every_test() else self.changes
        checks = self._runner.with_builds([result.check for result in silent])
        if not (changes and silent):
            return []
        tried = self._runner.run_all(_PURPOSE, self._restored(changes), checks)
        failed = [(tried.of(now.check), now) for now in silent if now.check not in tried.passed]
        found = (self._unless_excused(result, now, changes) for result, now in failed)
        return list(filter(None, found))

    def _sees_every_test(self) -> bool:
        """A changed script among the tests may be one that only a silent check runs."""
        reported, protected = self._runner.reported_files, self._protected
        unseen = (
            change.old and is_code(change.path) and change.path not in reported
            for change in self.changes
            if not protected.is_setting(change.path) and not protected.is_hook(change.path)
        )
        return self._trial.before.sees_every_test and not any(unseen)

    def _settings(self) -> list[FileChange]:
        return [change for change in self.changes if self._protected.is_setting(change.path)]

    def _unless_excused(
        self, failure: CheckResult, now: CheckResult, changes: Sequence[FileChange] | None = None
    ) -> Objection | None:
        """It is excused if it passes at a second try, or once it is lent the candidate's files
        for want of which it failed. The check's definition stays the reference's."""
        changes = self.changes if changes is None else changes
        if not self._is_newly_red(now, failure):
            return None
        if failure.check.kind != "setup" and not failure.timed_out:
            lent = self._wanted(failure, changes)
            kept = [change for change in changes if change not in lent]
            if not lent:
                self._runner.forget(self._restored(kept), [now.check])
            if not self._is_newly_red(now, again := self._run(now.check, kept)):
                if not lent:
                    self._runner.note_flips(failure, again)
                return None
        return Objection(failure, self.changes)

    def _wanted(self, failure: CheckResult, changes: Sequence[FileChange]) -> list[FileChange]:
        tests = [change for change in changes if not self._protected.is_setting(change.path)]
        if failure.tests and self._sees_every_test():  # Every old test passed.
            return tests
        if imported := self._imported_as_source(failure):
            return imported
        if shows_failed_test(failure.output):
            return []
        if shows_coverage_shortfall(failure.output):
            return tests
        never_green = failure.check not in self._trial.submission.green_at_start
        return self._protected.added_tests(changes) if never_green else []

    def _imported_as_source(self, failure: CheckResult) -> list[FileChange]:
        """A new module of the source may be named like a test, as ab_test.py is."""
        not_found = failed_imports(failure.output) if not failure.ok else ""
        added = self._protected.added_tests(self.changes)
        return [change for change in added if PurePosixPath(change.path).stem in not_found]

    def _run(self, check: Check, changes: Iterable[FileChange]) -> CheckResult:
        checks = self._runner.with_builds([check])
        return self._runner.run_all(_PURPOSE, self._restored(changes), checks).of(check)

    # The task's own commands.

    def _of_verify(self) -> list[Objection]:
        """A `verify` may run tests that no check does. One that is merely not there yet is fine."""
        existing = [change.path for change in self.changes if change.old]
        rewritten = set(filter(self._protected.is_verify_script, existing))
        verify = verify_checks(
            result.command
            for result in (self._trial.found(VerifyPassed).results if existing else ())
            if Check(result.command) not in self._runner.checks
            and not (result.tests and all(test.id in self._now.tests for test in result.tests))
        )

        def objects(result: CheckResult) -> bool:
            if any(test.name for test in result.failed) or shows_broken_expectation(result.output):
                return True
            failed = rewritten & scripts_run([result.command]) or shows_failed_test(result.output)
            return bool(failed) and not shows_missing_test(result.output)

        tried = self._runner.run_all(f"verify, {_PURPOSE}", self._restored(self.changes), verify)
        return [
            Objection(result, self.changes, [LostTest(t, "fails") for t in result.failed if t.name])
            for result in tried.results
            if not result.ok and objects(result)
        ]


def _whole(files: Iterable[str]) -> CaseSelection:
    return CaseSelection(frozenset((file, "") for file in files))
