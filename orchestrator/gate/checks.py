"""Checks and their results."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.system.redaction import redact


@dataclass(frozen=True)
class Check:
    """A shell line that judges a commit."""

    command: str
    kind: Literal["check", "verify", "setup"] = "check"

    @cached_property
    def id(self) -> str:
        """How the journal names it, which masks a secret in a command."""
        return redact(self.command)


def verify_checks(commands: Iterable[str]) -> tuple[Check, ...]:
    return tuple(Check(command, "verify") for command in commands)


@dataclass(frozen=True)
class CheckResult:
    check: Check
    status: int
    output: str = ""
    seconds: float = 0
    timed_out: bool = False
    was_refused: bool = False
    """Its output names a path or a port that the sandbox keeps it from."""
    tests: tuple[CaseResult, ...] = ()
    """Empty for a linter, and for a suite whose runner we cannot read."""
    ran_every_test: bool = False
    """It is red, and its failed tests are known to have kept no others from running."""

    @property
    def command(self) -> str:
        return self.check.command

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        return f"timed out after {self.seconds:.0f} s" if self.timed_out else f"exit {self.status}"

    @property
    def failed(self) -> list[CaseResult]:
        return [test for test in self.tests if test.outcome == "failed"]

    @property
    def passed(self) -> list[CaseResult]:
        return [test for test in self.tests if test.outcome == "passed"]


def by_id(results: Iterable[CheckResult]) -> dict[str, CaseResult]:
    """Where several checks run one test, a failure counts first and a skip last."""
    tests = [test for result in results for test in result.tests]
    weakest_first = ("skipped", "passed", "failed")
    return {test.id: test for test in sorted(tests, key=lambda t: weakest_first.index(t.outcome))}


def selection_of(tests: Iterable[CaseResult]) -> CaseSelection:
    return CaseSelection(frozenset((t.file, "" if t.is_respelled else t.name) for t in tests))


def whole_files(files: Iterable[str]) -> CaseSelection:
    return CaseSelection(frozenset((file, "") for file in files))


def can_select(tests: Iterable[CaseResult]) -> bool:
    """Whether there are tests, and their runners can run them without the rest of the suite."""
    return {test.selectable for test in tests} == {True}


@dataclass(frozen=True)
class Round:
    """Checks that were run one after another, from a clean tree."""

    results: tuple[CheckResult, ...] = ()
    failure: CheckResult | None = None
    """The result that ended the round early, which may be that of a build in setup."""

    @property
    def passed(self) -> list[Check]:
        return [result.check for result in self.results if result.ok]

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.results)

    @cached_property
    def tests(self) -> dict[str, CaseResult]:
        return by_id(self.results)

    def passes(self, test: CaseResult) -> bool:
        """Whether the test passed here. A file that once failed to load passes if it has any
        result."""
        if test.id in self.tests:
            return self.tests[test.id].outcome == "passed"
        return not test.name and any(other.file == test.file for other in self.tests.values())

    def of(self, check: Check) -> CheckResult:
        """The check's result. If the build failed before it could run, the build's result."""
        found = next((each for each in self.results if each.check == check), self.failure)
        assert found
        return found


class SetupFailed(Exception):
    def __init__(self, result: CheckResult) -> None:
        super().__init__(result.command)
        self.result = result
