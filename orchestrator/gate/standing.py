"""How the checks stand on a commit, and how a later result compares with that. It runs nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import own_name
from orchestrator.gate.checks import Check, CheckResult, by_id
from orchestrator.state.events import BlindSpots

_MOST_NAMED = 20


@dataclass(frozen=True)
class Standing:
    commit: str
    results: Sequence[CheckResult]
    unreported_files: Sequence[str] = ()
    """The test files on which no check reports."""
    runs_no_test: bool = False
    """The repository has tests, and none of them passes in its checks."""

    @property
    def green(self) -> list[Check]:
        return [result.check for result in self.results if result.ok]

    @property
    def red(self) -> list[CheckResult]:
        return [result for result in self.results if not result.ok]

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.results)

    @cached_property
    def tests(self) -> dict[str, CaseResult]:
        return by_id(self.results)

    @property
    def tests_passed(self) -> int:
        return sum(test.outcome == "passed" for test in self.tests.values())

    @property
    def failing_tests(self) -> list[CaseResult]:
        return [test for test in self.tests.values() if test.outcome == "failed"]

    @property
    def some_failing_ids(self) -> tuple[str, ...]:
        return tuple(test.id for test in self.failing_tests[:_MOST_NAMED])

    @property
    def sees_every_test(self) -> bool:
        """Whether a runner reports on every test file. Only then is a check that reports no tests
        known to be a linter."""
        return bool(self.tests) and not self.unreported_files

    @property
    def has_a_suite(self) -> bool:
        """Tests ran and passed, whether or not we could read their results."""
        unread = self.green and self.unreported_files and not self.runs_no_test
        return bool(self.tests_passed or unread)

    @property
    def blind_spots(self) -> BlindSpots:
        unsure = (result.check.id for result in self.red if not result.ran_every_test)
        red = () if self.sees_every_test else tuple(unsure)
        files = self.unreported_files if red or self.runs_no_test else ()
        return BlindSpots(red, self.runs_no_test, tuple(files[:_MOST_NAMED]))

    def of(self, check: Check) -> CheckResult | None:
        return next((each for each in self.results if each.command == check.command), None)

    def suites_of(self, tests: Sequence[CaseResult]) -> list[Check]:
        """The checks that run any of these."""
        wanted = {test.id for test in tests}
        return [each.check for each in self.results if any(t.id in wanted for t in each.tests)]

    def is_repeated_by(self, verify: CheckResult) -> bool:
        """Whether the `verify` is one of the checks, or runs just the tests that one of them
        does."""
        ids = {test.id for test in verify.tests}
        suites = ({test.id for test in each.tests} for each in self.results if each.tests)
        return bool(self.of(verify.check)) or ids in suites

    def new_failures(self, result: CheckResult, changed: Collection[str]) -> list[CaseResult]:
        """The failed tests that did not fail here. `changed` are the files that the work
        changed."""
        before = self.of(result.check)
        if before is None or not result.failed:
            return result.failed
        known = {test.id: test for test in before.tests}
        files_run = {test.file for test in before.tests if test.name}
        still_there = {test.id for test in result.tests}
        moved = {own_name(t.name) for t in before.failed if t.name and t.id not in still_there}

        def is_old(test: CaseResult) -> bool:
            if test.id in known:
                return known[test.id].outcome == "failed"
            # What hid behind a crash is not the fault of the task that mended the crash.
            was_hidden = not before.ok and test.file not in files_run and test.file not in changed
            return was_hidden or own_name(test.name) in moved

        return [test for test in result.failed if not is_old(test)]

    def objects_to(
        self, result: CheckResult, blamed: Collection[CaseResult], must_pass: bool
    ) -> bool:
        """Whether a later result counts against the work. `blamed` are its new failures that are
        not flaky."""
        if blamed or result.ok:
            return bool(blamed)
        before = self.of(result.check)
        if result.timed_out:
            return must_pass or bool(before and before.tests and not before.timed_out)
        if result.failed:
            return False
        return must_pass or bool(before and before.passed and not result.tests)
