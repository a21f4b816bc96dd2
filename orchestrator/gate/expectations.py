"""Finds the old tests that a piece of work breaks, and decides whether it was allowed to."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.gate.done_tasks import broken_proof
from orchestrator.gate.lost_tests import LostTest, lost_tests
from orchestrator.gate.may_change import MayChange
from orchestrator.gate.objections import Objection, for_agent, for_reviewer
from orchestrator.gate.output import shows_broken_expectation
from orchestrator.gate.reference import ReferenceRun
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import ProtectedChanges, Rejection, TaskProof
from orchestrator.state.events import RetiredTest


class Expectations:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._submission = submission = trial.submission
        self._protected = submission.protected
        self._commit = trial.checked.commit
        self._may_change = MayChange(submission.task.may_change)
        self._touched = self._protected.changes(submission.parent, self._commit)
        self._edited = {change.path for change in self._protected.edits_among(self._touched)}
        self._planned = self._planned_files()
        self._by_plan: list[LostTest] = []
        self._replaced: list[str] = []
        """The done tasks whose tests this one was meant to replace."""

    def compare(self) -> ProtectedChanges | Rejection:
        reason, reference = self._submission.reason, ReferenceRun(self._trial, self._planned)
        objections = self._unplanned(self._skipped_or_gone(reference))
        if not (objections or reason) and self._may_break_old_tests():
            objections = self._unplanned(reference.in_edited_files(self._edited - self._planned))
        if (reason or not objections) and self._may_break_old_tests():
            objections += self._unplanned(reference.objections())
        if reason or not objections:
            objections += self._against_done_tasks()
        if objections and not reason:
            return for_agent(objections, self._edited)
        store, review = self._trial.runner.store, None
        if objections:
            review = for_reviewer(store, self._commit, objections, self._edited, reason)
        reviewed = {change.path for objection in objections for change in objection.changes}
        lost = [*(each for found in objections for each in found.lost), *self._by_plan]
        retired = {e.test.id: e.how for e in reversed(self._each_test([*lost, *reference.by_plan]))}
        return ProtectedChanges(
            edited=tuple(sorted(self._edited - self._planned - reviewed)),
            advanced=tuple(sorted(self._planned | reviewed)),
            supersedes=tuple({*self._replaced, *(o.task_id for o in objections if o.task_id)}),
            review=review,
            retired=tuple(RetiredTest(id, retired[id]) for id in sorted(retired)),
        )

    def _planned_files(self) -> set[str]:
        planned = {c.path for c in self._touched if self._may_change.names_file(c.path)}
        # A test that was meant to change may need a new helper or new data.
        added = {change.path for change in self._protected.added_tests(self._touched)}
        helpers = {path for path in added if not self._protected.is_case(path)}
        return planned | helpers if planned else set()

    def _may_break_old_tests(self) -> bool:
        """On code that has not changed, the old tests do what they did. Only a failure that has
        gone away then needs explaining."""
        before, checked = self._trial.before, self._trial.checked
        now, changes = checked.standing, checked.changes
        mended = {t.id for t in before.failing_tests} - {t.id for t in now.failing_tests}
        is_mended = mended or len(now.red) < len(before.red)
        is_in_verify = self._edited and self._submission.task.verify
        return bool(changes.source or is_mended or (changes.documents and is_in_verify))

    def _skipped_or_gone(self, reference: ReferenceRun) -> list[Objection]:
        trial, flaky = self._trial, self._trial.runner.flaky_tests
        now = trial.checked.standing
        # A runner that stops at its first failure never gets to the rest.
        if any(test.id in flaky for test in now.failing_tests):
            now_tests = {**trial.before.tests, **now.tests}
        else:
            now_tests = now.tests
        lost = lost_tests(trial.before.tests, now_tests, trial.old_source, trial.new_source)
        if not (lost := [each for each in lost if each.test.id not in flaky]):
            return []
        ids = {each.test.id for each in lost}
        ran_by = next(r for r in trial.before.results if any(t.id in ids for t in r.tests))
        proofs = self._submission.proofs
        owner = next((p.task_id for p in proofs if any(t.id in ids for t in p.tests)), None)
        return [Objection(replace(ran_by, output=""), reference.changes, lost, owner)]

    def _unplanned(self, objections: Iterable[Objection]) -> list[Objection]:
        """Takes out the tests that the plan names, and each objection that had only those."""
        left = []
        for objection in objections:
            lost = self._each_test(objection.lost)
            planned = [each for each in lost if self._may_change.names_test(each.test)]
            self._by_plan += planned
            others = [each for each in lost if each not in planned]
            others = self._without_bystanders(others, planned)
            if others or not objection.lost:
                left.append(replace(objection, lost=others))
            elif objection.task_id:
                self._replaced.append(objection.task_id)
        return left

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

    def _without_bystanders(self, lost: list[LostTest], planned: list[LostTest]) -> list[LostTest]:
        """Where a planned change keeps an old file from loading, its other tests hold if they
        are unchanged and pass. The new file then takes the old one's place."""
        files = {each.test.file for each in planned if each.by_its_file}
        now, trial = self._trial.checked.standing.tests, self._trial
        self._planned |= files
        return [
            each
            for each in lost
            if not (each.test.file in files and each.test.id in now) or trial.has_changed(each.test)
        ]

    def _against_done_tasks(self) -> list[Objection]:
        objections = []
        for proof in filter(self._is_at_risk, self._submission.proofs):
            runner, tests = self._trial.runner, self._submission.tests_of(proof)
            found = broken_proof(runner, self._protected, self._commit, proof, tests, self._planned)
            if found is None:
                continue
            was_planned = not self._planned.isdisjoint(proof.files)
            if was_planned and not shows_broken_expectation(found.failure.output):
                self._replaced.append(proof.task_id)
            else:
                objections += self._unplanned([found])
        return objections

    def _is_at_risk(self, proof: TaskProof) -> bool:
        """The other proofs wait for the end of the run."""
        submission = self._submission
        watched = {c.path for c in self._touched} if submission.reason else self._edited
        return proof.task_id in submission.broke or not watched.isdisjoint(proof.files)
