"""Finds out whether the work changed what the tests expect, by running the earlier tests on it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from orchestrator.gate.examiner import Examiner
from orchestrator.gate.output import (
    shows_broken_expectation,
    shows_coverage_shortfall,
    shows_failed_test,
)
from orchestrator.gate.protected import Protected, matcher
from orchestrator.gate.verdict import Outcome, Promise, Submission
from orchestrator.trees.store import Change

_LINTER = re.compile(
    r"(?!.*test).*(?:lint|format|fmt|ruff|black|flake8|mypy|pyright|prettier|biome|tsc|type|vet)"
)


@dataclass(frozen=True)
class Objection:
    failure: Outcome
    changes: list[Change]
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
        self._may_change = matcher(submission.task.may_change)
        self.touched = protected.changes(submission.parent, commit)
        self.planned = self._planned()

    def _planned(self) -> set[str]:
        planned = {c.path for c in self.touched if self._may_change.match_file(c.path)}
        # A test that was meant to change may need a new helper or new data.
        helpers = {
            change.path
            for change in self._added_tests(self.touched)
            if not self._protected.is_case(change.path)
        }
        return planned | helpers if planned else set()

    def _added_tests(self, changes: Iterable[Change]) -> list[Change]:
        return [
            change
            for change in changes
            if change.old is None
            and self._protected.is_test(change.path)
            and not self._protected.is_hook(change.path)
        ]

    def _differences(self, tests: str) -> list[Change]:
        changes = self._protected.changes(tests, self._commit)
        return [change for change in changes if change.path not in self.planned]

    def _with_restored(self, changes: Iterable[Change]) -> str:
        return restore(self._examiner, self._protected, self._commit, changes)

    def against_reference(self, passed_checks: Sequence[str]) -> Objection | None:
        if not (changes := self._differences(self._submission.reference)):
            return None
        commit = self._with_restored(changes)
        required = list(passed_checks)
        while failure := self._examiner.run_with_retry(
            "check, with the reference tests", commit, passed_checks, required
        ).failure:
            if not self._is_excused(failure, changes, passed_checks):
                return Objection(failure, changes)
            required.remove(failure.command)
        # A `verify` may run tests that no check does. One that is merely not there yet is fine.
        if any(change.old for change in changes):
            verify = self._submission.task.verify
            result = self._examiner.run("verify, with the reference tests", commit, verify, ())
            for outcome in result.outcomes:
                if not outcome.ok and shows_broken_expectation(outcome.output):
                    return Objection(outcome, changes)
        return None

    def _is_excused(self, failure: Outcome, changes: list[Change], checks: Sequence[str]) -> bool:
        """Whether the check failed only for want of the candidate's tests: for coverage, or
        because it never passed without them. The check's definition stays the reference's."""
        never_green = failure.command not in self._submission.green_at_start
        all_tests = [change for change in changes if self._protected.is_test(change.path)]
        if never_green and _LINTER.match(failure.command):
            lent = all_tests
        elif failure.timed_out or shows_failed_test(failure.output):
            return False
        elif shows_coverage_shortfall(failure.output):
            lent = all_tests
        else:
            lent = self._added_tests(changes) if never_green else []
        if not lent:
            return False
        commit = self._with_restored(change for change in changes if change not in lent)
        up_to_it = checks[: checks.index(failure.command) + 1]
        result = self._examiner.run(
            "check, with the new tests", commit, up_to_it, [failure.command]
        )
        return result.failure is None

    def against_promises(self, at_risk: Callable[[Promise], bool]) -> list[Objection]:
        objections = []
        for promise in filter(at_risk, self._submission.promises):
            changes = self._differences(promise.tests)
            purpose = f"verify of {promise.task_id}"
            commit = self._with_restored(changes)
            if failure := self._examiner.run_with_retry(purpose, commit, promise.verify).failure:
                objections.append(Objection(failure, changes, promise.task_id))
        return objections


def restore(
    examiner: Examiner, protected: Protected, commit: str, changes: Iterable[Change]
) -> str:
    """A commit with the same code, and the old side of these changes."""
    entries = {change.path: protected.restored(change) for change in changes}
    return examiner.store.draft(examiner.store.overlay(commit, entries), commit)
