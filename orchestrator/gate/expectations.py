"""Finds out whether the work changed what the tests expect, by running the earlier tests on it."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from orchestrator.core.protected import Patterns
from orchestrator.gate.examiner import Examiner
from orchestrator.gate.output import (
    failed_imports,
    shows_broken_expectation,
    shows_coverage_shortfall,
    shows_failed_test,
    shows_missing_test,
)
from orchestrator.gate.protected import Protected
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.verdict import Outcome, Promise, Submission
from orchestrator.system.commandline import scripts_run

_LINTER = re.compile(r"(?!.*test).*(?:lint|format|fmt|ruff|black|flake8|prettier|biome)")
_TYPE_CHECKER = re.compile(r"(?!.*test).*(?:mypy|pyright|tsc|type|vet)")


@dataclass(frozen=True)
class Objection:
    failure: Outcome
    changes: list[FileChange]
    """From the tests that failed to the candidate's."""
    task_id: str | None = None
    """The done task whose `verify` it is, if it is one."""


class Expectations:
    def __init__(
        self, examiner: Examiner, protected: Protected, submission: Submission, commit: str
    ) -> None:
        self._examiner = examiner
        self._store = examiner.store
        self._protected = protected
        self._submission = submission
        self._commit = commit
        self._may_change = Patterns(submission.task.may_change)
        self.touched = protected.changes(submission.parent, commit)
        self.planned = self._planned()

    def _planned(self) -> set[str]:
        planned = {c.path for c in self.touched if self._may_change.match(c.path)}
        # A test that was meant to change may need a new helper or new data.
        helpers = {
            change.path
            for change in self._added_tests(self.touched)
            if not self._protected.is_case(change.path)
        }
        return planned | helpers if planned else set()

    def _added_tests(self, changes: Iterable[FileChange]) -> list[FileChange]:
        return [
            change
            for change in changes
            if change.old is None
            and self._protected.is_test(change.path)
            and not self._protected.is_hook(change.path)
        ]

    def _differences(self, tests: str) -> list[FileChange]:
        changes = self._protected.changes(tests, self._commit)
        return [change for change in changes if change.path not in self.planned]

    def _with_restored(self, changes: Iterable[FileChange]) -> str:
        return _restore(self._examiner, self._protected, self._commit, changes)

    def against_reference(self, passed_checks: Sequence[str]) -> list[Objection]:
        if not (changes := self._differences(self._submission.reference)):
            return []
        commit = self._with_restored(changes)
        reinstall = any(map(self._protected.needs_setup, changes))
        if reinstall:
            self._examiner.set_up(commit)
        failures = self._failed_checks(commit, changes, passed_checks)
        failures = failures or self._failed_verify(commit, changes)
        if reinstall:
            self._examiner.set_up(self._commit)
        return [Objection(failure, changes) for failure in failures]

    def _failed_checks(
        self, commit: str, changes: list[FileChange], checks: Sequence[str]
    ) -> list[Outcome]:
        """All of them, so that a linter's complaint hides no failed test from the reviewer."""
        required = list(checks)
        failures: list[Outcome] = []
        purpose = "check, with the reference tests"
        while required and (
            failure := self._examiner.run_with_retry(purpose, commit, checks, required).failure
        ):
            if failure.command not in required:  # The reference does not even build.
                return [*failures, failure]
            if not self._is_excused(failure, changes, checks):
                failures.append(failure)
            required = required[required.index(failure.command) + 1 :]
        return failures

    def _failed_verify(self, commit: str, changes: list[FileChange]) -> list[Outcome]:
        """A `verify` may run tests that no check does. One that is merely not there yet is fine."""
        existing = [change.path for change in changes if change.old]
        verify = self._submission.task.verify if existing else ()
        rewritten = set(filter(self._protected.is_verify_script, existing))
        result = self._examiner.run("verify, with the reference tests", commit, verify, ())
        return [
            outcome
            for outcome in result.outcomes
            if not outcome.ok
            and (
                shows_broken_expectation(outcome.output)
                or (
                    (
                        rewritten & scripts_run([outcome.command])
                        or shows_failed_test(outcome.output)
                    )
                    and not shows_missing_test(outcome.output)
                )
            )
        ]

    def _is_excused(
        self, failure: Outcome, changes: list[FileChange], checks: Sequence[str]
    ) -> bool:
        """Whether the check passes once it is lent the candidate's files for want of which it
        failed. The check's definition stays the reference's."""
        if not (lent := self._wanted(failure, changes)):
            return False
        commit = self._with_restored(change for change in changes if change not in lent)
        up_to_it = checks[: checks.index(failure.command) + 1]
        result = self._examiner.run(
            "check, with the new tests", commit, up_to_it, [failure.command]
        )
        return result.failure is None

    def _wanted(self, failure: Outcome, changes: list[FileChange]) -> list[FileChange]:
        never_green = failure.command not in self._submission.green_at_start
        all_tests = [change for change in changes if self._protected.is_test(change.path)]
        # To a linter, tests are what it reads and not what it expects. Types can be expectations.
        if _LINTER.match(failure.command) or (never_green and _TYPE_CHECKER.match(failure.command)):
            return all_tests
        # A new module of the source may be named like a test, as ab_test.py is.
        not_found = failed_imports(failure.output)
        added = self._added_tests(changes)
        if imported := [c for c in added if PurePosixPath(c.path).stem in not_found]:
            return imported
        if failure.timed_out or shows_failed_test(failure.output):
            return []
        if shows_coverage_shortfall(failure.output):
            return all_tests
        return added if never_green else []

    def against_promises(self, at_risk: Callable[[Promise], bool]) -> list[Objection]:
        promises = filter(at_risk, self._submission.promises)
        found = (
            broken_promise(
                self._examiner,
                self._protected,
                self._commit,
                promise,
                self._submission.tests_of(promise),
                self.planned,
            )
            for promise in promises
        )
        return list(filter(None, found))


def broken_promise(
    examiner: Examiner,
    protected: Protected,
    commit: str,
    promise: Promise,
    tests: str,
    planned: Collection[str] = (),
) -> Objection | None:
    changes = [c for c in protected.changes(tests, commit) if c.path not in planned]
    commands = promise.verify
    # Then the checks stand in. All tests are restored, since old ones need their old helpers.
    if not commands and any(c.path in promise.files and protected.is_test(c.path) for c in changes):
        commands = examiner.workspace.checks
    staged = _restore(examiner, protected, commit, changes)
    must_pass = promise.verify or promise.checks
    failure = examiner.run_with_retry(
        f"proof of {promise.task_id}", staged, commands, must_pass
    ).failure
    broken = failure and (promise.verify or shows_failed_test(failure.output))
    return Objection(failure, changes, promise.task_id) if failure and broken else None


def _restore(
    examiner: Examiner, protected: Protected, commit: str, changes: Iterable[FileChange]
) -> str:
    """A commit with the same code, and the old side of these changes."""
    entries = {change.path: protected.restored(change) for change in changes}
    return examiner.store.draft(examiner.store.overlay(commit, entries), commit)
