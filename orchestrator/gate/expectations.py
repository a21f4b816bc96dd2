"""Finds the old tests that a piece of work breaks, and decides whether it was allowed to."""

from collections.abc import Callable
from dataclasses import replace

from orchestrator.gate import old_commands, old_tests
from orchestrator.gate.done_tasks import broken_proof
from orchestrator.gate.lost_tests import lost_tests
from orchestrator.gate.objections import Objection, for_agent, for_reviewer
from orchestrator.gate.output import shows_broken_expectation
from orchestrator.gate.planned_changes import PlannedChanges
from orchestrator.gate.reference import Reference
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import ProtectedChanges, Rejection, TaskProof
from orchestrator.state.events import RetiredTest


class Expectations:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._submission = submission = trial.submission
        self._protected = submission.protected
        self._commit = trial.checked.commit
        self._touched = self._protected.changes(submission.parent, self._commit)
        self._edited = {change.path for change in self._protected.edits_among(self._touched)}
        self._planned = PlannedChanges(trial, self._touched)

    def compare(self) -> ProtectedChanges | Rejection:
        """Looks for broken old tests in four ways, the cheapest first, and stops at an objection.

        If the agent gave a reason, the work lands for review anyway, so every objection is
        gathered.
        """
        looks = (self._skipped_or_gone, self._in_edited_files, self._in_all, self._in_done_tasks)
        objections: list[Objection] = []
        for look in looks:
            objections += look()
            if objections and not self._submission.reason:
                return for_agent(objections, self._edited)
        return self._accepted_with(objections)

    def _accepted_with(self, objections: list[Objection]) -> ProtectedChanges:
        store, reason, review = self._trial.runner.store, self._submission.reason, None
        if objections:
            review = for_reviewer(store, self._commit, objections, self._edited, reason)
        reviewed = {change.path for objection in objections for change in objection.changes}
        lost = [*(each for found in objections for each in found.lost), *self._planned.lost]
        retired = {each.test.id: each.how for each in reversed(lost)}
        undone_tasks = {objection.task_id for objection in objections if objection.task_id}
        return ProtectedChanges(
            edited=tuple(sorted(self._edited - self._planned.files - reviewed)),
            advanced=tuple(sorted(self._planned.files | reviewed)),
            supersedes=tuple(sorted(self._planned.superseded | undone_tasks)),
            review=review,
            retired=tuple(RetiredTest(id, retired[id]) for id in sorted(retired)),
        )

    # The suite as the agent left it.

    def _skipped_or_gone(self) -> list[Objection]:
        trial, flaky = self._trial, self._trial.runner.flaky_tests
        before, now = trial.before.tests, trial.checked.standing.tests
        # A runner that stops at its first failure never gets to the rest.
        if any(test.id in flaky for test in trial.checked.standing.failing_tests):
            now = {id: test for id, test in before.items() if not trial.has_changed(test)} | now
        lost = lost_tests(before, now, trial.old_source, trial.new_source)
        if not (lost := [each for each in lost if each.test.id not in flaky]):
            return []
        ids = {each.test.id for each in lost}
        ran_by = next(r for r in trial.before.results if any(t.id in ids for t in r.tests))
        proofs = self._submission.proofs
        owner = next((p.task_id for p in proofs if any(t.id in ids for t in p.tests)), None)
        objection = Objection(replace(ran_by, output=""), self._reference().unplanned, lost, owner)
        return self._planned.take_out([objection])

    # The reference's tests on the new code.

    def _in_edited_files(self) -> list[Objection]:
        """Runs only the old versions of the edited test files. That is a quick look before the
        whole suite, or takes its place if only a document has changed."""
        if self._may_break_old_tests():
            if self._submission.reason:
                return []
        elif not self._trial.checked.changes.documents:
            return []
        return self._with_the_reference(
            lambda reference: old_tests.in_files(reference, self._edited - self._planned.files)
        )

    def _in_all(self) -> list[Objection]:
        if not self._may_break_old_tests():
            return []
        return self._with_the_reference(self._run_every_check)

    def _reference(self) -> Reference:
        return Reference(self._trial, self._planned.files, self._planned.replaced_files)

    def _with_the_reference(self, run: Callable[[Reference], list[Objection]]) -> list[Objection]:
        """In Go and Rust, one file that does not build keeps others from running. So once the
        plan has replaced such a file, the others are run again."""
        known = set(self._planned.replaced_files)
        objections = self._planned.take_out(run(self._reference()))
        if not (replaced := self._planned.replaced_files - known):
            return objections
        inside = (
            replace(found, lost=[each for each in found.lost if each.test.file in replaced])
            for found in objections
        )
        return [*(found for found in inside if found.lost), *self._with_the_reference(run)]

    def _may_break_old_tests(self) -> bool:
        """Whether the old suite has to run. If no source changed, its tests do what they did,
        unless a failure has gone away or a `verify` reads a changed document."""
        before, checked = self._trial.before, self._trial.checked
        now, changes = checked.standing, checked.changes
        mended = {t.id for t in before.failing_tests} - {t.id for t in now.failing_tests}
        is_mended = mended or len(now.red) < len(before.red)
        is_in_verify = self._edited and self._submission.task.verify
        return bool(changes.source or is_mended or (changes.documents and is_in_verify))

    def _run_every_check(self, reference: Reference) -> list[Objection]:
        """It does not stop at a linter's complaint, which would hide a failed test from a
        person."""
        if not reference.changes:
            return []
        if reference.needs_setup:
            self._trial.runner.set_up(reference.commit(reference.unplanned))
        objections, by_plan = old_tests.in_suites(reference)
        self._planned.note_lost_through_files(by_plan)
        objections += old_commands.in_silent_checks(reference)
        objections = objections or old_commands.in_verify(reference)
        if reference.needs_setup:
            self._trial.runner.set_up(self._commit)
        return objections

    # The tests that earlier tasks of the run wrote.

    def _in_done_tasks(self) -> list[Objection]:
        objections = []
        for proof in filter(self._is_at_risk, self._submission.proofs):
            runner, tests = self._trial.runner, self._submission.tests_of(proof)
            planned = self._planned.files
            found = broken_proof(runner, self._protected, self._commit, proof, tests, planned)
            if found is None:
                continue
            was_planned = not planned.isdisjoint(proof.files)
            if was_planned and not shows_broken_expectation(found.failure.output):
                self._planned.superseded.add(proof.task_id)
            else:
                objections += self._planned.take_out([found])
        return objections

    def _is_at_risk(self, proof: TaskProof) -> bool:
        """Whether this work may undo that done task. The other tasks are proven again at the run's
        end."""
        submission = self._submission
        watched = {c.path for c in self._touched} if submission.reason else self._edited
        return proof.task_id in submission.broke or not watched.isdisjoint(proof.files)
