"""The gate's rules. Each is a step that looks at a trial and returns what it found.

A new rule is one function, and one line in `STEPS`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from orchestrator.adapters.stacks.build_output import DEPENDENCIES
from orchestrator.gate.candidate import check_candidate
from orchestrator.gate.checks import Check, CheckResult, CheckRunner, verify_checks
from orchestrator.gate.expectations import Expectations
from orchestrator.gate.output import useful_part
from orchestrator.gate.screening import screen
from orchestrator.gate.verdict import (
    ChecksPassed,
    Finding,
    Rejection,
    Submission,
    VerifyBefore,
    VerifyPassed,
    first,
    rejection_for,
)
from orchestrator.state.events import VerifyEvidence

_RUNS_A_TARGET = re.compile(r"\b(?:make|(?:npm|pnpm|yarn|bun)(?: run)?) \S*(?:test|check|verify)")


@dataclass(frozen=True)
class Trial:
    """One submission on its way through the steps."""

    submission: Submission
    runner: CheckRunner
    checks: tuple[Check, ...]
    findings: list[Finding] = field(default_factory=list)
    """Of the steps so far."""

    @property
    def has_changes(self) -> bool:
        return self.submission.work != self.runner.store.tree_of(self.submission.parent)

    @property
    def checked(self) -> ChecksPassed:
        """For the steps after `pass_the_checks`. Its commit is the one that would land."""
        found = first(self.findings, ChecksPassed)
        assert found
        return found


def require_a_result(trial: Trial) -> Finding | None:
    submission, task = trial.submission, trial.submission.task
    if task.investigation:
        return (
            None if submission.summary else Rejection("no finding", "The answer held no finding.")
        )
    if trial.has_changes or task.verify or submission.may_change_nothing:
        return None
    return Rejection("no change", "No file was changed.")


def screen_the_work(trial: Trial) -> Finding | None:
    """Before anything of it is run."""
    return screen(trial.runner.store, trial.submission, trial.submission.work)


def pass_the_checks(trial: Trial) -> Finding:
    return check_candidate(trial.runner, trial.checks, trial.submission)


def refuse_muting_by_setup(trial: Trial) -> Finding | None:
    """What setup leaves stays through every round, the reference's included."""
    runner, protected = trial.runner, trial.submission.protected
    for path in sorted(runner.tree.tree.kept - runner.made_by_first_setup):
        spellings = (path, f"{path}/__init__.py")
        if not DEPENDENCIES.search(path) and any(map(protected.can_mute, spellings)):
            return Rejection("setup", f"Setup now writes {path}, which changes what checks do.")
    return None


def pass_the_verify(trial: Trial) -> Finding:
    verify = verify_checks(trial.submission.task.verify)
    tried = trial.runner.run_with_retry("verify", trial.checked.commit, verify)
    if tried.failure:
        return rejection_for(tried.failure, tried.results)
    return VerifyPassed(tried.results)


def keep_expectations(trial: Trial) -> Finding:
    """The earlier tests must pass too, unless the plan or a stated reason says otherwise."""
    return Expectations(trial.runner, trial.checks, trial.submission, trial.checked).compare()


def try_the_verify_before(trial: Trial) -> Finding:
    """A `verify` proves the task only if it fails without the change."""
    submission = trial.submission
    # With no change, the task is done only if an earlier task of this run did its work.
    start = submission.parent if trial.has_changes else submission.base
    results = {result.command: result for result in _verify_on_the_code_of(start, trial)}
    evidence = tuple(_evidence(line, results.get(line)) for line in submission.task.verify)
    before = VerifyBefore(evidence, of_a_change=trial.has_changes)
    needs_no_change = submission.task.investigation or submission.may_change_nothing
    if trial.has_changes or before.failed or needs_no_change:
        return before
    return Rejection("no change", "No file was changed, and the verify passed all along.")


def _verify_on_the_code_of(start: str, trial: Trial) -> tuple[CheckResult, ...]:
    """With the candidate's tests, so that a missing test file proves nothing."""
    store, submission = trial.runner.store, trial.submission
    if not (verify := submission.task.verify):
        return ()
    via_target = any(map(_RUNS_A_TARGET.search, verify))
    tests = {
        change.path: change.new
        for change in store.changes(start, trial.checked.commit)
        if submission.protected.is_test(change.path)
        or (via_target and change.path.rpartition("/")[2] in ("package.json", "Makefile"))
    }
    earlier = store.draft(store.overlay(start, tests), start)
    # If that does not build there are no results, and so no proof that it fails.
    purpose = "verify, before the change"
    return trial.runner.run(purpose, earlier, verify_checks(verify), must_pass=()).results


def _evidence(command: str, before: CheckResult | None) -> VerifyEvidence:
    if before is None:
        return VerifyEvidence(command, failed_before=None)
    if before.ok:
        return VerifyEvidence(command, failed_before=False)
    return VerifyEvidence(command, True, useful_part(before.output, 1000))


STEPS: tuple[Callable[[Trial], Finding | None], ...] = (
    require_a_result,
    screen_the_work,
    pass_the_checks,
    refuse_muting_by_setup,
    pass_the_verify,
    keep_expectations,
    try_the_verify_before,
)
"""In the order in which they apply. The first Rejection ends the trial."""
