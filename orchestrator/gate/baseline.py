"""Runs the checks before any change, to learn which of them can judge a task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.gate.checks import Check, CheckResult, CheckRunner, SetupFailed
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.environment import NEVER_FOR_CHECKS, Role
from orchestrator.gate.verdict import rejection_for
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.git import words_in
from orchestrator.system.process import CANNOT_RUN

_MISSING = re.compile(
    r"(?m)^\S*python[\d.]*: No module named|^npm (?:ERR!|error) Missing script|NO_SCRIPT"
    r"|No rule to make target '[\w-]+'\.|^make(?:\[\d+\])?: \*\*\* .* Error 127$"
)
_MOST_VARIABLES_NAMED = 12
_THE_SHELLS_OWN = {"_", "OLDPWD", "SHLVL", "PS1", "VIRTUAL_ENV", "EDITOR", "PAGER", "COLUMNS"}


@dataclass(frozen=True)
class Baseline:
    commit: str
    results: Sequence[CheckResult]

    @property
    def green(self) -> list[Check]:
        return [result.check for result in self.results if result.ok]

    @property
    def red(self) -> list[CheckResult]:
        return [result for result in self.results if not result.ok]


def take_baseline(runner: CheckRunner, checks: Sequence[Check], commit: str) -> Baseline:
    """Raises where no attempt could be judged."""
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
        baseline = _first_run(runner, checks, commit, may_all_fail)
    except BadEnvironment as error:
        error.fix += _withheld_variables(runner, checks, commit)
        raise
    if baseline.red and (advice := _withheld_variables(runner, checks, commit)):
        project.notify(f"`{baseline.red[0].command}` already fails.{advice}")
    return baseline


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
    runner.made_by_first_setup = set(runner.tree.tree.kept)


def _first_run(
    runner: CheckRunner, checks: Sequence[Check], commit: str, may_all_fail: bool
) -> Baseline:
    results = runner.run("before any change", commit, checks, must_pass=()).results
    for result in results:
        if result.status in CANNOT_RUN or (not result.ok and _MISSING.search(result.output)):
            raise BadEnvironment(
                f"The check `{result.command}` cannot run in a fresh tree:\n"
                + useful_part(result.output, 1000),
                'Have "setupCommands" install what it needs, or mend "qualityChecks". Your own '
                "virtualenv, node_modules and uncommitted files are not in a fresh tree.",
            )
    baseline = Baseline(commit, _with_second_try(runner, commit, results))
    if not baseline.green and not may_all_fail:
        first = baseline.red[0]
        raise BadEnvironment(
            f"No check passes before any change. `{first.command}` ({first.ending}):\n"
            + useful_part(first.output, 2000),
            'If it passes in your checkout, "setupCommands" or "copyFiles" lacks something. '
            'Otherwise mend it and commit that, or set "allowNoPassingChecks": true.',
        )
    return baseline


def _with_second_try(
    runner: CheckRunner, commit: str, first: Sequence[CheckResult]
) -> Sequence[CheckResult]:
    if all(result.ok or result.timed_out for result in first):
        return first
    checks = [result.check for result in first if not result.timed_out]
    again = runner.run("before any change, again", commit, checks, must_pass=()).results
    second = {result.check: result for result in again}
    for result in first:
        if result.ok != second.get(result.check, result).ok:
            runner.note_flaky(result.check)
    return [result if result.ok else second.get(result.check, result) for result in first]


def _withheld_variables(runner: CheckRunner, checks: Sequence[Check], commit: str) -> str:
    """A sentence that names the user's variables which a failing check may have needed."""
    project, given = runner.workspace.project, runner.tree.runner.variables(Role.CHECK)
    withheld = project.variables.keys() - given.keys() - NEVER_FOR_CHECKS - _THE_SHELLS_OWN
    lines = " ".join([*(check.command for check in checks), *(project.config.setup_commands or ())])
    in_commands = {name for name in withheld if f"${name}" in lines.replace("${", "$")}
    names = sorted(words_in(runner.store.git, commit, withheld) | in_commands)
    if not names:
        return ""
    named, others = names[:_MOST_VARIABLES_NAMED], names[_MOST_VARIABLES_NAMED:]
    more = f" and {len(others)} more" if others else ""
    return (
        f" The project mentions these variables of yours, which are withheld: "
        f'{", ".join(named)}{more}. Give one a value for testing in "env", or pass your own with '
        '"passEnv".'
    )
