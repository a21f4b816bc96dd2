"""Finds out whether the work changed what the tests expect, by running the earlier tests on it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from orchestrator.core.protected import IMPORT, Patterns
from orchestrator.gate.checks import Check, CheckResult, CheckRunner, verify_checks
from orchestrator.gate.objections import Objection, for_agent, for_reviewer
from orchestrator.gate.output import (
    failed_imports,
    shows_broken_expectation,
    shows_coverage_shortfall,
    shows_failed_test,
    shows_missing_test,
    shows_that_tests_ran,
)
from orchestrator.gate.protected import Protected
from orchestrator.gate.trees.store import FileChange, GitStore
from orchestrator.gate.verdict import (
    ChecksPassed,
    ProtectedChanges,
    Rejection,
    Submission,
    TaskProof,
)
from orchestrator.system.commandline import scripts_run


class Expectations:
    def __init__(
        self,
        runner: CheckRunner,
        checks: Sequence[Check],
        submission: Submission,
        checked: ChecksPassed,
    ) -> None:
        self._runner = runner
        self._store = runner.store
        self._checks = checks
        self._protected = submission.protected
        self._submission = submission
        self._commit = checked.commit
        self._passed = [result.check for result in checked.results if result.ok]
        self._touched = self._protected.changes(submission.parent, checked.commit)
        self._edited = {c.path for c in edits_among(self._store, self._protected, self._touched)}
        self._planned = self._planned_changes()

    def compare(self) -> ProtectedChanges | Rejection:
        objections = self._against_the_reference()
        replaced: list[str] = []
        for proof in filter(self._is_at_risk, self._submission.proofs):
            if (objection := self._against(proof)) is None:
                continue
            was_planned = not self._planned.isdisjoint(proof.files)
            if was_planned and not shows_broken_expectation(objection.failure.output):
                replaced.append(proof.task_id)  # This task was meant to replace its test.
            else:
                objections.append(objection)
        reason, review = self._submission.reason, None
        if objections:
            if not reason:
                return for_agent(objections, self._edited)
            review = for_reviewer(self._store, self._commit, objections, self._edited, reason)
        reviewed = {change.path for objection in objections for change in objection.changes}
        return ProtectedChanges(
            edited=tuple(sorted(self._edited - self._planned - reviewed)),
            advanced=tuple(sorted(self._planned | reviewed)),
            supersedes=(*replaced, *(each.task_id for each in objections if each.task_id)),
            review=review,
        )

    def _planned_changes(self) -> set[str]:
        may_change = Patterns(self._submission.task.may_change)
        planned = {change.path for change in self._touched if may_change.match(change.path)}
        # A test that was meant to change may need a new helper or new data.
        helpers = {
            change.path
            for change in self._added_tests(self._touched)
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

    def _with_restored(self, changes: Iterable[FileChange]) -> str:
        return with_old_tests(self._store, self._protected, self._commit, changes)

    def _against_the_reference(self) -> list[Objection]:
        differences = self._protected.changes(self._submission.reference, self._commit)
        if not (changes := [c for c in differences if c.path not in self._planned]):
            return []
        commit = self._with_restored(changes)
        reinstall = any(map(self._protected.needs_setup, changes))
        if reinstall:
            self._runner.set_up(commit)
        failures = self._failed_checks(commit, changes) or self._failed_verify(commit, changes)
        if reinstall:
            self._runner.set_up(self._commit)
        return [Objection(failure, changes) for failure in failures]

    def _failed_checks(self, commit: str, changes: list[FileChange]) -> list[CheckResult]:
        """All of them, so that a linter's complaint hides no failed test from the reviewer."""
        required = self._passed
        failures: list[CheckResult] = []
        purpose = "check, with the reference tests"
        while required and (
            failure := self._runner.run_with_retry(purpose, commit, self._passed, required).failure
        ):
            if failure.check not in required:  # The reference does not even build.
                return [*failures, failure]
            if not self._is_excused(failure, changes):
                failures.append(failure)
            required = required[required.index(failure.check) + 1 :]
        return failures

    def _failed_verify(self, commit: str, changes: list[FileChange]) -> list[CheckResult]:
        """A `verify` may run tests that no check does. One that is merely not there yet is fine."""
        existing = [change.path for change in changes if change.old]
        verify = verify_checks(self._submission.task.verify if existing else ())
        rewritten = set(filter(self._protected.is_verify_script, existing))

        def objects(result: CheckResult) -> bool:
            if shows_broken_expectation(result.output):
                return True
            failed = rewritten & scripts_run([result.command]) or shows_failed_test(result.output)
            return bool(failed) and not shows_missing_test(result.output)

        tried = self._runner.run("verify, with the reference tests", commit, verify, must_pass=())
        return [result for result in tried.results if not result.ok and objects(result)]

    def _is_excused(self, failure: CheckResult, changes: list[FileChange]) -> bool:
        """Whether the check passes once it is lent the candidate's files for want of which it
        failed. The check's definition stays the reference's."""
        if not (lent := self._wanted(failure, changes)):
            return False
        commit = self._with_restored(change for change in changes if change not in lent)
        up_to_it = self._passed[: self._passed.index(failure.check) + 1]
        purpose = "check, with the new tests"
        return self._runner.run(purpose, commit, up_to_it, [failure.check]).failure is None

    def _wanted(self, failure: CheckResult, changes: list[FileChange]) -> list[FileChange]:
        kind, never_green = failure.check.kind, failure.check not in self._submission.green_at_start
        all_tests = [change for change in changes if self._protected.is_test(change.path)]
        # To a linter, tests are what it reads and not what it expects. Types can be expectations.
        only_reads = kind == "linter" or (kind == "type checker" and never_green)
        # The kind is told from a name, so it counts for nothing once the output shows a test.
        if only_reads and not shows_that_tests_ran(failure.output):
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

    def _is_at_risk(self, proof: TaskProof) -> bool:
        """The other proofs wait for the end of the run."""
        submission = self._submission
        watched = {c.path for c in self._touched} if submission.reason else self._edited
        return proof.task_id in submission.broke or not watched.isdisjoint(proof.files)

    def _against(self, proof: TaskProof) -> Objection | None:
        tests = self._submission.tests_of(proof)
        return broken_proof(
            self._runner, self._checks, self._protected, self._commit, proof, tests, self._planned
        )


def broken_proof(
    runner: CheckRunner,
    checks: Sequence[Check],
    protected: Protected,
    commit: str,
    proof: TaskProof,
    tests: str,
    planned: Collection[str] = (),
) -> Objection | None:
    """Runs a done task's proof on the code of `commit`, with the protected files of `tests`."""
    changes = [c for c in protected.changes(tests, commit) if c.path not in planned]
    lost_a_test = any(c.path in proof.files and protected.is_test(c.path) for c in changes)
    # Without a verify the checks stand in. All tests are restored, since they need their helpers.
    to_run = proof.verify or (checks if lost_a_test else ())
    staged = with_old_tests(runner.store, protected, commit, changes)
    purpose = f"proof of {proof.task_id}"
    failure = runner.run_with_retry(purpose, staged, to_run, proof.verify or proof.checks).failure
    if failure and (proof.verify or shows_failed_test(failure.output)):
        return Objection(failure, changes, proof.task_id)
    return None


def edits_among(
    store: GitStore, protected: Protected, changes: Iterable[FileChange]
) -> list[FileChange]:
    """The changes that do more than add a test. A hook or a definition can mute by adding."""

    def loses_lines(change: FileChange) -> bool:
        old, new = (Counter(store.text(entry).splitlines()) for entry in (change.old, change.new))
        return any(line.strip() and not IMPORT.match(line) for line in old - new)

    return [
        change
        for change in changes
        if not protected.is_test(change.path)
        or protected.is_hook(change.path)
        or (change.old and (change.new is None or loses_lines(change)))
    ]


def with_old_tests(
    store: GitStore, protected: Protected, commit: str, changes: Iterable[FileChange]
) -> str:
    """A commit with the same code, and the old side of these changes."""
    entries = {change.path: protected.restored(change) for change in changes}
    return store.draft(store.overlay(commit, entries), commit)
