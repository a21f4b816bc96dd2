"""Runs the checks before any change, to learn which of them can judge a task."""

import re
from dataclasses import dataclass

from orchestrator.gate.examiner import Examiner
from orchestrator.gate.output import useful_part
from orchestrator.gate.verdict import Outcome, Rejection
from orchestrator.gate.withheld import withheld_advice
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import CANNOT_RUN

_MISSING = re.compile(
    r"(?m)^\S*python[\d.]*: No module named|^npm (?:ERR!|error) Missing script|NO_SCRIPT"
    r"|No rule to make target '[\w-]+'\.|^make(?:\[\d+\])?: \*\*\* .* Error 127$"
)


@dataclass(frozen=True)
class Baseline:
    commit: str
    outcomes: list[Outcome]

    @property
    def green(self) -> list[str]:
        return [outcome.command for outcome in self.outcomes if outcome.ok]

    @property
    def red(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.ok]


def take_baseline(examiner: Examiner, commit: str) -> Baseline:
    """Raises where no attempt could be judged, before anything is spent on one."""
    config, checks = examiner.workspace.project.config, examiner.workspace.checks
    allowed = config.allow_no_passing_checks or config.quality_checks == ()
    if not checks and not allowed:
        raise BadEnvironment(
            "No checks are configured, and none were detected, so nothing could judge the work.",
            'List your test and lint commands in "qualityChecks". `[]` runs without any.',
        )
    examiner.store.fetch_missing_files(commit)
    try:
        baseline = _first_run(examiner, commit, allowed)
    except BadEnvironment as error:
        error.fix += withheld_advice(examiner.bench.runner, commit)
        raise
    if baseline.red and (advice := withheld_advice(examiner.bench.runner, commit)):
        examiner.workspace.project.notify(f"`{baseline.red[0].command}` already fails.{advice}")
    return baseline


def _first_run(examiner: Examiner, commit: str, may_all_fail: bool) -> Baseline:
    checks = examiner.workspace.checks
    try:
        examiner.set_up(commit)
    except Rejection as failure:
        raise BadEnvironment(
            f"In a fresh tree: {failure.summary}\n{useful_part(failure.output, 2000)}",
            'Mend "setupCommands" in the config. A fresh tree has only committed files, and those '
            'in "copyFiles".',
        ) from failure
    examiner.made_by_first_setup = set(examiner.bench.tree.kept)
    outcomes = examiner.run("before any change", commit, checks, must_pass=()).outcomes
    for outcome in outcomes:
        if outcome.status in CANNOT_RUN or (not outcome.ok and _MISSING.search(outcome.output)):
            raise BadEnvironment(
                f"The check `{outcome.command}` cannot run in a fresh tree:\n"
                + useful_part(outcome.output, 1000),
                'Have "setupCommands" install what it needs, or mend "qualityChecks". Your own '
                "virtualenv, node_modules and uncommitted files are not in a fresh tree.",
            )
    baseline = Baseline(commit, _with_second_try(examiner, commit, outcomes))
    if not baseline.green and not may_all_fail:
        first = baseline.red[0]
        raise BadEnvironment(
            f"No check passes before any change. `{first.command}` ({first.ending}):\n"
            + useful_part(first.output, 2000),
            'If it passes in your checkout, "setupCommands" or "copyFiles" lacks something. '
            'Otherwise mend it and commit that, or set "allowNoPassingChecks": true.',
        )
    return baseline


def _with_second_try(examiner: Examiner, commit: str, first: list[Outcome]) -> list[Outcome]:
    commands = [outcome.command for outcome in first if not outcome.timed_out]
    if all(outcome.ok or outcome.timed_out for outcome in first):
        return first
    again = examiner.run("before any change, again", commit, commands, must_pass=()).outcomes
    second = {outcome.command: outcome for outcome in again}
    for outcome in first:
        if outcome.ok != second.get(outcome.command, outcome).ok:
            examiner.on_flaky(outcome.command)
    return [outcome if outcome.ok else second.get(outcome.command, outcome) for outcome in first]
