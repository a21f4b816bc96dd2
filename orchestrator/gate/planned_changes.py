"""Sorts the old tests that a piece of work loses into those that its plan allows, and the rest."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.may_change import MayChange
from orchestrator.gate.objections import Objection
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.trial import Trial


class PlannedChanges:
    def __init__(self, trial: Trial, touched: Iterable[FileChange]) -> None:
        """`touched` are the protected files that the work changes."""
        self._trial = trial
        self._may_change = MayChange(trial.submission.task.may_change)
        self._touched = list(touched)
        self.replaced_files: set[str] = set()
        """A planned change keeps their old version from loading, so the new one takes its place."""
        self.lost: list[LostTest] = []
        self.superseded: set[str] = set()
        """The done tasks whose tests this one was meant to replace."""

    @property
    def files(self) -> set[str]:
        """The protected files that the work changes, and that the plan allows it to."""
        protected = self._trial.submission.protected
        named = {c.path for c in self._touched if self._may_change.names_file(c.path)}
        if not (planned := named | self.replaced_files):
            return set()
        # A test that was meant to change may need a new helper or new data.
        added = {change.path for change in protected.added_tests(self._touched)}
        return planned | {path for path in added if not protected.is_case(path)}

    def take_out(self, objections: Iterable[Objection]) -> list[Objection]:
        """Notes the lost tests that the plan names, and returns the objections that remain."""
        left = []
        for objection in objections:
            lost = self._each_test(objection.lost)
            named = [each for each in lost if self._may_change.names_test(each.test)]
            self.lost += named
            unloadable = {each.test.file for each in named if each.by_its_file}
            self.replaced_files |= unloadable & {change.path for change in self._touched}
            others = [each for each in lost if each not in named and not self._is_spared(each)]
            if others or not objection.lost:
                left.append(replace(objection, lost=others))
            elif objection.task_id:
                self.superseded.add(objection.task_id)
        return left

    def note_lost_through_files(self, lost: Iterable[LostTest]) -> None:
        self.lost += [each for each in self._each_test(lost) if not self._is_a_bystander(each)]

    def _each_test(self, lost: Iterable[LostTest]) -> list[LostTest]:
        """A file that no longer loads takes all its tests with it."""
        passed = [test for test in self._trial.before.tests.values() if test.outcome == "passed"]
        tests: list[LostTest] = []
        for each in lost:
            inside = [] if each.test.name else [t for t in passed if t.file == each.test.file]
            message, cause = each.test.message, each.test.cause
            failed = (replace(t, outcome="failed", message=message, cause=cause) for t in inside)
            tests += [LostTest(test, "fails", by_its_file=True) for test in failed] or [each]
        return tests

    def _is_spared(self, lost: LostTest) -> bool:
        return lost.test.file in self.replaced_files and self._is_a_bystander(lost)

    def _is_a_bystander(self, lost: LostTest) -> bool:
        """The test fails only because its old file does not load, and is unchanged in the new
        one."""
        trial, test = self._trial, lost.test
        is_there = test.id in trial.checked.standing.tests
        return lost.by_its_file and is_there and not trial.has_changed(test)
