"""Runs a change's tests and commands on the code from before it, to see what fails every time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from orchestrator.adapters.runners.failures import cause_of
from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.gate.checks import Check, CheckResult, Round, can_select, selection_of
from orchestrator.gate.output import useful_part
from orchestrator.gate.trial import Trial

_PURPOSE = "before the change"
_RUNS_A_TARGET = re.compile(r"\b(?:make|(?:npm|pnpm|yarn|bun)(?: run)?) \S*(?:test|check|verify)")


@dataclass(frozen=True)
class Earlier:
    """What one or more runs on the earlier code showed."""

    results: tuple[CheckResult, ...] = ()
    """Of the first run of each command."""
    failures: Mapping[str, CaseResult] = field(default_factory=dict)
    """How each test that is not flaky failed, by its id."""
    flaky_commands: frozenset[Check] = frozenset()
    was_flaky: bool = False
    """A test or a command failed, but not every time."""
    seconds: float = 0
    """About how long the selected tests take."""

    def __add__(self, other: "Earlier") -> "Earlier":
        return Earlier(
            self.results + other.results,
            {**self.failures, **other.failures},
            self.flaky_commands | other.flaky_commands,
            self.was_flaky or other.was_flaky,
            self.seconds + other.seconds,
        )

    @property
    def shows_a_failure(self) -> bool:
        red = {each.check for each in self.results if not each.ok} - self.flaky_commands
        return bool(self.failures or red)

    def of(self, check: Check) -> CheckResult | None:
        return next((each for each in self.results if each.check == check), None)


class EarlierCode:
    """The code of `commit` under the work's tests, so that a missing test file proves nothing."""

    def __init__(self, trial: Trial, commit: str) -> None:
        self._trial = trial
        self._runner = trial.runner
        protected = trial.submission.protected
        via_target = any(map(_RUNS_A_TARGET.search, trial.submission.task.verify))
        # Seen from the candidate, its own tests are the old side of each change.
        tests = [
            change
            for change in protected.changes(trial.checked.commit, commit)
            if not protected.is_setting(change.path)
            or (via_target and change.path.rpartition("/")[2] in ("package.json", "Makefile"))
        ]
        self._commit = protected.with_restored(commit, tests)

    def run_once(self, checks: Sequence[Check], tests: Sequence[CaseResult] = ()) -> Earlier:
        """For checks that take as long as the suite. Their failures are not tried again."""
        ran = self._runner.run_all(_PURPOSE, self._commit, self._runner.with_builds(checks))
        return Earlier(ran.results, self._failures_in(ran, tests))

    def run_commands(self, commands: Sequence[Check], tests: Sequence[CaseResult] = ()) -> Earlier:
        """`tests` are those of the commands' tests that may prove the change."""
        return self._run_and_repeat(commands, tests, only=None)

    def run_tests(self, tests: Sequence[CaseResult]) -> Earlier:
        """Runs these tests through the project's checks, and ignores the checks' exit status."""
        suites = self._trial.checked.standing.suites_of(tests)
        if can_select(tests):
            return replace(self._run_and_repeat(suites, tests, selection_of(tests)), results=())
        return replace(self.run_once(suites, tests), results=())

    def _run_and_repeat(
        self, checks: Sequence[Check], tests: Sequence[CaseResult], only: CaseSelection | None
    ) -> Earlier:
        """What fails is run once more before the change and once after it, to find what is
        flaky."""
        runner = self._runner
        first = runner.run_afresh(_PURPOSE, self._commit, checks, only)
        failures = self._failures_in(first, tests)
        red = [] if only else [check for check in checks if check not in first.passed]
        if not (failures or red):
            return Earlier(first.results, seconds=first.seconds if only else 0)
        second = runner.run_afresh(f"{_PURPOSE}, again", self._commit, checks, only)
        after = runner.run_afresh("after the change", self._trial.checked.commit, checks, only)
        steady = self._failures_in(second, list(filter(after.passes, tests))).keys()
        flaky_tests = failures.keys() - steady
        flaky_commands = [c for c in red if c in second.passed or c not in after.passed]
        runner.note_flaky_tests(checks[-1], flaky_tests)
        for command in flaky_commands:
            runner.note_flaky(command)
        return Earlier(
            first.results,
            {id: failure for id, failure in failures.items() if id in steady},
            frozenset(flaky_commands),
            was_flaky=bool(flaky_tests or flaky_commands),
            seconds=after.seconds if only else 0,
        )

    def _failures_in(self, ran: Round, tests: Sequence[CaseResult]) -> dict[str, CaseResult]:
        return {test.id: failure for test in tests if (failure := self._failure_in(ran, test))}

    def _failure_in(self, ran: Round, test: CaseResult) -> CaseResult | None:
        """How the test failed. It also fails if its file does not load, does not build, or is a new
        source file."""
        if seen := ran.tests.get(test.id) or ran.tests.get(test.file):
            return seen if seen.outcome == "failed" else None
        silent = [each for each in ran.results if not each.ok and not each.tests]
        if broken := ran.failure or next(iter(silent), None):
            cause = cause_of(broken.output)
            if cause in ("missing name", "build"):
                return CaseResult(test.file, "", "failed", useful_part(broken.output, 1000), cause)
        if test.file and not self._runner.store.entry(self._commit, test.file):
            return CaseResult(test.file, "", "failed", f"{test.file} is new.", "missing name")
        return None
