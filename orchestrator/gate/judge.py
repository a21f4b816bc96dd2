"""The gate's rules, in the order in which they apply."""

import re
from collections import Counter

from orchestrator.adapters.stacks.build_output import DEPENDENCIES
from orchestrator.core.protected import IMPORT
from orchestrator.gate import review
from orchestrator.gate.candidate import Candidate, CandidateChecker
from orchestrator.gate.examiner import Examiner, rejection
from orchestrator.gate.expectations import Expectations, Objection
from orchestrator.gate.output import shows_broken_expectation, useful_part
from orchestrator.gate.protected import Protected
from orchestrator.gate.screening import screen
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.verdict import Acceptance, Outcome, Promise, Rejection, Submission
from orchestrator.state.grades import Grade, grade

_RUNS_A_TARGET = re.compile(r"\b(?:make|(?:npm|pnpm|yarn|bun)(?: run)?) \S*(?:test|check|verify)")


def judge(examiner: Examiner, protected: Protected, submission: Submission) -> Acceptance:
    """Returns the evidence, or raises Rejection."""
    return _Judgement(examiner, protected, submission).decide()


class _Judgement:
    def __init__(self, examiner: Examiner, protected: Protected, submission: Submission) -> None:
        self._examiner = examiner
        self._store = examiner.store
        self._protected = protected
        self._submission = submission
        self._task = submission.task

    def decide(self) -> Acceptance:
        submission, task = self._submission, self._task
        worked = submission.work != self._store.tree_of(submission.parent)
        if not (worked or task.verify or task.investigation):
            raise Rejection("no change", "No file was changed.")
        screen(self._store, submission.parent, submission.work)
        checker = CandidateChecker(self._examiner, submission.green_checks, submission.untouchable)
        candidate = Candidate(submission.parent, submission.work, submission.own_files)
        checked = checker.check(candidate, self._verify_first())
        commit, passed = checked.commit, checked.round.passed
        self._refuse_muting_by_setup()
        if failure := self._examiner.run_with_retry("verify", commit, task.verify).failure:
            raise rejection("verify", "The task's verify", failure)

        expectations = Expectations(self._examiner, self._protected, submission, commit)
        edited = self._lost_lines(expectations.touched)
        objections, superseded = self._objections(expectations, passed, edited)
        if objections and not submission.reason:
            raise review.for_agent(objections, edited)

        # With no change, the task is done only if an earlier task of this run did its work.
        start = submission.parent if worked else submission.base
        before = self._verify_before(start, commit)
        failed_before = any(not outcome.ok for outcome in before)
        if not (worked or failed_before or task.investigation):
            raise Rejection("no change", "No file was changed, and the verify passed all along.")

        files = [c.path for c in self._store.changes(submission.parent, checked.candidate.work)]
        reviewed = {change.path for objection in objections for change in objection.changes}
        is_finding = task.investigation and not files
        return Acceptance(
            tree=self._store.tree_of(commit),
            grade=Grade.UNVERIFIED
            if is_finding
            else grade(
                changed=worked,
                failed_before=failed_before,
                checks_ran=bool(passed),
                needs_review=bool(objections),
            ),
            files=files,
            checks={outcome.command: outcome.ok for outcome in checked.round.outcomes},
            verify=[_verify_evidence(command, before) for command in task.verify],
            edited_tests=sorted(edited - expectations.planned - reviewed),
            advanced=sorted(expectations.planned | reviewed),
            supersedes=superseded + [o.task_id for o in objections if o.task_id],
            review=review.for_reviewer(self._store, commit, objections, edited, submission.reason)
            if objections
            else None,
            left_out=[p for p in submission.own_files if p not in checked.candidate.own_files],
        )

    def _verify_first(self) -> tuple[str, ...]:
        """What the last attempt failed is the likeliest failure of this one."""
        examiner, failed = self._examiner, self._submission.failed_last
        checks, verify = examiner.workspace.checks, self._task.verify
        if failed in checks:
            examiner.failed_last = failed
        may = failed in verify and all(examiner.passes.may_overtake(v, checks) for v in verify)
        return verify if may else ()

    def _refuse_muting_by_setup(self) -> None:
        """What setup leaves stays through every round, the reference's included."""
        examiner = self._examiner
        for path in sorted(examiner.bench.tree.kept - examiner.made_by_first_setup):
            spellings = (path, f"{path}/__init__.py")
            if not DEPENDENCIES.search(path) and any(map(self._protected.can_mute, spellings)):
                raise Rejection("setup", f"Setup now writes {path}, which changes what checks do.")

    def _objections(
        self, expectations: Expectations, passed: list[str], edited: set[str]
    ) -> tuple[list[Objection], list[str]]:
        """Also returns the done tasks whose test this task was meant to replace."""
        submission = self._submission
        touched = {change.path for change in expectations.touched}

        def at_risk(promise: Promise) -> bool:  # The others wait for the end of the run.
            watched = touched if submission.reason else edited
            return promise.task_id in submission.broke or not watched.isdisjoint(promise.files)

        objections = expectations.against_reference(passed)
        superseded = []
        files = {promise.task_id: promise.files for promise in submission.promises}
        for objection in expectations.against_promises(at_risk):
            task_id = objection.task_id or ""
            planned = not expectations.planned.isdisjoint(files[task_id])
            if planned and not shows_broken_expectation(objection.failure.output):
                superseded.append(task_id)
            else:
                objections.append(objection)
        return objections, superseded

    def _lost_lines(self, changes: list[FileChange]) -> set[str]:
        """Edits that do more than add a test. A hook or a definition can mute by adding."""
        return {
            change.path
            for change in changes
            if not self._protected.is_test(change.path)
            or self._protected.is_hook(change.path)
            or (change.old and (change.new is None or self._lines_gone(change)))
        }

    def _lines_gone(self, change: FileChange) -> bool:
        old, new = (Counter(self._store.text(e).splitlines()) for e in (change.old, change.new))
        return any(line.strip() and not IMPORT.match(line) for line in old - new)

    def _verify_before(self, start: str, commit: str) -> list[Outcome]:
        """On the earlier code with the candidate's tests, so that a missing file proves nothing."""
        verify = self._task.verify
        if not verify:
            return []
        via_target = any(map(_RUNS_A_TARGET.search, verify))
        tests = {
            change.path: change.new
            for change in self._store.changes(start, commit)
            if self._protected.is_test(change.path)
            or (via_target and change.path.rpartition("/")[2] in ("package.json", "Makefile"))
        }
        earlier = self._store.draft(self._store.overlay(start, tests), start)
        # If that does not build there are no outcomes, and so no proof that it fails.
        return self._examiner.run("verify, before the change", earlier, verify, ()).outcomes


def _verify_evidence(command: str, before: list[Outcome]) -> dict[str, object]:
    outcome = next((outcome for outcome in before if outcome.command == command), None)
    failed = outcome is not None and not outcome.ok
    return {
        "command": command,
        "failed_before": None if outcome is None else failed,
        "output_before": useful_part(outcome.output, 1000) if outcome and failed else "",
    }
