"""Runs the checks before any change, to learn which of them can judge a task."""

import re
from dataclasses import replace

from orchestrator.core.text import some_of
from orchestrator.gate.checks import CheckResult, SetupFailed, can_select
from orchestrator.gate.output import useful_part
from orchestrator.gate.protected import Protected
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.environment import NEVER_FOR_CHECKS, Role
from orchestrator.gate.unreported import runs_no_test, unreported_files
from orchestrator.gate.verdict import rejection_for
from orchestrator.state.draft_reasons import reasons_for_blind_spots
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.git import words_in
from orchestrator.system.process import CANNOT_RUN

_MISSING = re.compile(
    r"(?m)^\S*python[\d.]*: No module named|^npm (?:ERR!|error) Missing script|NO_SCRIPT"
    r"|No rule to make target '[\w-]+'\.|^make(?:\[\d+\])?: \*\*\* .* Error 127$"
)
_MOST_VARIABLES_NAMED = 12
_THE_SHELLS_OWN = {"_", "OLDPWD", "SHLVL", "PS1", "VIRTUAL_ENV", "EDITOR", "PAGER", "COLUMNS"}


def take_baseline(runner: CheckRunner, commit: str) -> Standing:
    """Sets the commit up and runs its checks. Raises BadEnvironment if they could judge no work."""
    checks = runner.checks
    project = runner.workspace.project
    may_all_fail = project.config.allow_no_passing_checks or project.config.quality_checks == ()
    if not checks and not may_all_fail:
        raise BadEnvironment(
            "No checks are configured, and none were detected, so nothing could judge the work.",
            'List your test and lint commands in "qualityChecks". `[]` runs without any.',
        )
    runner.store.fetch_missing_files(commit)
    try:
        set_up_first(runner, commit)
        baseline = _first_run(runner, commit, may_all_fail)
    except BadEnvironment as error:
        error.fix += withheld_variables(runner, commit)
        raise
    if baseline.red and (advice := withheld_variables(runner, commit)):
        project.notify(f"`{baseline.red[0].command}` already fails.{advice}")
    for reason in reasons_for_blind_spots(baseline.blind_spots):
        project.notify(f"{reason} While that is so, a pull request is a draft.")
    return baseline


def standing_at(runner: CheckRunner, commit: str) -> Standing:
    """How the checks stand on a commit that the gate's tree is already set up for."""
    store, checks = runner.store, runner.checks
    first = runner.run_all("before any change", commit, checks).results
    results = [_after_a_second_try(runner, commit, result) for result in first]
    protected = Protected(store, [check.command for check in checks], commit)
    unreported = unreported_files(store, protected, commit, store.entries(commit), results)
    standing = Standing(commit, results, unreported)
    return replace(standing, runs_no_test=runs_no_test(runner, standing, commit))


def set_up_first(runner: CheckRunner, commit: str) -> None:
    """A setup that fails before any change is the config's fault, and no agent's."""
    try:
        runner.set_up(commit)
    except SetupFailed as failed:
        rejection = rejection_for(failed.result)
        raise BadEnvironment(
            f"In a fresh tree: {rejection.summary}\n{useful_part(rejection.output, 2000)}",
            'Mend "setupCommands" in the config. A fresh tree has only committed files, and those '
            'in "copyFiles".',
        ) from failed
    runner.made_by_first_setup = set(runner.tree.files.kept)


def _first_run(runner: CheckRunner, commit: str, may_all_fail: bool) -> Standing:
    for result in runner.run_all("before any change", commit, runner.checks).results:
        is_missing = result.status in CANNOT_RUN or _MISSING.search(result.output)
        if is_missing and not result.ok and not result.failed:
            raise BadEnvironment(
                f"The check `{result.command}` cannot run in a fresh tree:\n"
                + useful_part(result.output, 1000),
                'Have "setupCommands" install what it needs, or mend "qualityChecks". Your own '
                "virtualenv, node_modules and uncommitted files are not in a fresh tree.",
            )
    baseline = standing_at(runner, commit)
    refused = [result for result in baseline.red if result.was_refused]
    if refused and baseline.runs_no_test and not may_all_fail:
        raise BadEnvironment(
            f"No test passes before any change, and the sandbox stops `{refused[0].command}`:\n"
            + useful_part(refused[0].output, 2000),
            "Do as its last lines say, or run `compound doctor --fix`.",
        )
    if not (baseline.green or baseline.tests_passed or may_all_fail):
        first = baseline.red[0]
        raise BadEnvironment(
            f"No check passes before any change. `{first.command}` ({first.ending}):\n"
            + useful_part(first.output, 2000),
            'If it passes in your checkout, "setupCommands" or "copyFiles" lacks something. '
            'Otherwise mend it and commit that, or set "allowNoPassingChecks": true.',
        )
    return baseline


def _after_a_second_try(runner: CheckRunner, commit: str, first: CheckResult) -> CheckResult:
    if first.ok or first.timed_out:
        return first
    check = first.check
    if can_select(first.failed) and runner.failing_again(commit, [check], first.failed):
        return first
    runner.forget(commit, [check])
    second = runner.run_all("before any change, again", commit, runner.with_builds([check]))
    runner.note_flips(first, second.of(check))
    return second.of(check) if second.results else first


def withheld_variables(runner: CheckRunner, commit: str) -> str:
    """A sentence that names the user's variables which a failing check may have needed."""
    project, given = runner.workspace.project, runner.tree.runner.variables(Role.CHECK)
    withheld = project.variables.keys() - given.keys() - NEVER_FOR_CHECKS - _THE_SHELLS_OWN
    lines = " ".join([*(c.command for c in runner.checks), *(project.config.setup_commands or ())])
    in_commands = {name for name in withheld if f"${name}" in lines.replace("${", "$")}
    names = sorted(words_in(runner.store.git, commit, withheld) | in_commands)
    if not names:
        return ""
    return (
        " The project mentions these variables of yours, which are withheld: "
        f'{some_of(names, _MOST_VARIABLES_NAMED)}. Give one a value for testing in "env", or pass '
        'your own with "passEnv".'
    )
