"""The gate's rules. Each is a step that looks at a trial and returns what it found.

A new rule is one function, and one line in `STEPS`.
"""

from collections.abc import Callable

from orchestrator.adapters.stacks.build_output import DEPENDENCIES
from orchestrator.core.text import some_of
from orchestrator.gate.candidate import check_candidate
from orchestrator.gate.checks import Check, can_select, verify_checks
from orchestrator.gate.expectations import Expectations
from orchestrator.gate.probes import probe, reaches_the_code
from orchestrator.gate.proof import find_proof
from orchestrator.gate.screening import screen
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import (
    CodeReached,
    Finding,
    Rejection,
    VerifyPassed,
    rejection_for,
)


def require_a_result(trial: Trial) -> Finding | None:
    submission, task = trial.submission, trial.submission.task
    if task.investigation:
        return (
            None if submission.summary else Rejection("no finding", "The answer held no finding.")
        )
    if trial.has_changes or task.verify or submission.needs_no_change or submission.no_change:
        return None
    return Rejection("no change", "No file was changed.")


def screen_the_work(trial: Trial) -> Finding | None:
    """Looks for secrets and private text, before any of the work is run."""
    return screen(trial.runner.store, trial.submission, trial.submission.work)


def pass_the_checks(trial: Trial) -> Finding:
    return check_candidate(trial.runner, trial.submission, trial.before)


def refuse_muting_by_setup(trial: Trial) -> Finding | None:
    """Setup must not make a file that can switch tests off. What it makes stays in the tree, so it
    would mute the old tests too."""
    runner, protected = trial.runner, trial.submission.protected
    for path in sorted(runner.tree.files.kept - runner.made_by_first_setup):
        spellings = (path, f"{path}/__init__.py")
        if not DEPENDENCIES.search(path) and any(map(protected.can_mute, spellings)):
            return Rejection("setup", f"Setup now writes {path}, which changes what checks do.")
    return None


def pass_the_verify(trial: Trial) -> Finding:
    """A command that fails gets a second try, unless its tests fail again by themselves."""
    runner, commit = trial.runner, trial.checked.commit
    verify = verify_checks(trial.submission.task.verify)
    tried = runner.run("verify", commit, verify)
    retried: set[Check] = set()
    while failure := tried.failure:
        if failure.timed_out or failure.check in retried:
            return rejection_for(failure, tried.results, failure.failed)
        ran = [result.check for result in tried.results]
        if can_select(failure.failed) and runner.any_fails_again(commit, ran, failure.failed):
            return rejection_for(failure, tried.results, failure.failed)
        retried.add(failure.check)
        tried = runner.run("verify, again", commit, verify)
        if failure.check in tried.passed:
            runner.note_flips(failure, tried.of(failure.check))
    return VerifyPassed(tried.results, frozenset(retried))


def pass_the_given_tests(trial: Trial) -> Finding | None:
    """A repair must pass the reviewer's tests by name, since a command also exits 0 if such a test
    is skipped or no longer found."""
    results = (*trial.checked.results, *trial.found(VerifyPassed).results)
    passed = {test.id for result in results for test in result.passed}
    if missing := [name for name in trial.submission.task.given_tests if name not in passed]:
        return Rejection("verify", f"The reviewer's test must run and pass: {some_of(missing)}.")
    return None


def keep_expectations(trial: Trial) -> Finding:
    """The earlier tests must hold too, unless the plan or a stated reason says otherwise."""
    return Expectations(trial).compare()


def look_for_proof(trial: Trial) -> Finding:
    submission, proof = trial.submission, find_proof(trial)
    if (
        trial.has_changes
        or proof.failed_before
        or submission.needs_no_change
        or submission.no_change
    ):
        return proof
    return Rejection("no change", "No file was changed, and the verify passed all along.")


def probe_a_fix(trial: Trial) -> Finding | None:
    """A repair gets no probes, since the reviewer's test is meant to show one flaw and not to cover
    the lines that repair it."""
    changes, submission = trial.checked.changes, trial.submission
    if trial.kind != "fix" or submission.standard == "checks" or submission.task.given_tests:
        return None
    return probe(trial) if changes.source and not changes.is_empty else None


def reach_a_refactor(trial: Trial) -> Finding | None:
    return CodeReached(reaches_the_code(trial)) if trial.kind == "refactor" else None


STEPS: tuple[Callable[[Trial], Finding | None], ...] = (
    require_a_result,
    screen_the_work,
    pass_the_checks,
    refuse_muting_by_setup,
    pass_the_verify,
    pass_the_given_tests,
    keep_expectations,
    look_for_proof,
    probe_a_fix,
    reach_a_refactor,
)
"""In the order in which they apply. The first Rejection ends the trial."""
