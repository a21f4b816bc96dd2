"""Runs commands on a commit in the gate's tree."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from orchestrator.gate.output import useful_part
from orchestrator.gate.passes import Pass, Passes, Stage, is_named_like_a_reader
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.workspace import Workspace
from orchestrator.gate.verdict import Outcome, Rejection
from orchestrator.system.errors import BadEnvironment, LimitReached
from orchestrator.system.process import Finished

_LEAST_FREE_BYTES = 1_000_000


@dataclass(frozen=True)
class Round:
    outcomes: list[Outcome]
    failure: Outcome | None
    """The first failure of a command that had to pass. Nothing ran after it."""

    @property
    def passed(self) -> list[str]:
        return [outcome.command for outcome in self.outcomes if outcome.ok]


class Examiner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.bench = workspace.gate
        self.on_outcome: Callable[[str, Outcome], None] = lambda purpose, outcome: None
        self.made_by_first_setup: set[str] = set()
        self.on_flaky: Callable[[str], None] = lambda command: None
        self.passes = Passes()
        self.failed_last = ""
        """The check that a candidate is likeliest to fail."""

    def set_up(self, commit: str) -> None:
        failure = self.bench.prepare(commit)
        if failure and not failure.finished.timed_out:  # Most setups depend on the network.
            failure = self.bench.prepare(commit)
        if failure:
            outcome = self._outcome("setup", failure.command, failure.finished)
            raise rejection("setup", "The setup command", outcome)

    def ensure_set_up(self, commit: str) -> None:
        """For rounds on variants of the commit. The commit's own files need not be shown."""
        if not self.bench.setup.is_installed_for(commit):
            self.set_up(commit)

    def stage(self, commit: str) -> Stage:
        return self.store.tree_of(commit), self.bench.setup.installed_from

    def run(
        self,
        purpose: str,
        commit: str,
        commands: Sequence[str],
        must_pass: Collection[str] | None = None,
    ) -> Round:
        """From a clean tree, so that nothing an earlier round left can help. The installed
        dependencies stay, and what setup builds is built from this commit. What has passed on
        this very tree is not run again."""
        if not commands:
            return Round([], None)
        self.bench.show_unless_shown(commit)
        if known := self.passes.of_all(self.stage(commit), commands):
            return Round(known, None)
        if failure := self.bench.setup.rebuild(self.store.tree_of(commit)):
            return Round([], self._outcome("setup", failure.command, failure.finished))
        stage = self.stage(commit)
        outcomes: list[Outcome] = []
        helpers: list[str] = []
        for command in commands:
            found = self.passes.find(stage, helpers, command)
            if not (found and found.stands_alone):
                found = self._run_one(purpose, command, is_last=len(outcomes) + 1 == len(commands))
            outcomes.append(found.outcome)
            if found.outcome.ok:
                self.passes.add(stage, helpers, found)
            elif must_pass is None or command in must_pass:
                return Round(outcomes, found.outcome)
            helpers += [] if found.stands_alone else [command]
        return Round(outcomes, None)

    def run_checks(self, commit: str, must_pass: Collection[str]) -> Round:
        """The one that failed last goes first, unless it may need those before it."""
        checks, suspect = self.workspace.checks, self.failed_last
        ahead = checks[: checks.index(suspect)] if suspect in checks else ()
        if ahead and suspect in must_pass and self.passes.may_overtake(suspect, ahead):
            if (early := self.run("check", commit, [suspect])).failure:
                return early
            self._keep_early_pass(commit, early.outcomes[0])
        result = self.run("check", commit, checks, must_pass)
        self.failed_last = result.failure.command if result.failure else suspect
        return result

    def _keep_early_pass(self, commit: str, outcome: Outcome) -> None:
        """So that it need not run again in its own place."""
        if self._left_nothing(outcome.command):
            self.passes.add(self.stage(commit), (), Pass(outcome, stands_alone=True))
        else:
            self.passes.forget(self.stage(commit))

    def _run_one(self, purpose: str, command: str, is_last: bool) -> Pass:
        finished = self.bench.runner.shell(command, Role.CHECK, self.workspace.check_timeout())
        outcome = self._outcome(purpose, command, finished)
        return Pass(outcome, stands_alone=not is_last and self._left_nothing(command))

    def _left_nothing(self, command: str) -> bool:
        if not is_named_like_a_reader(command):
            return False
        if not (unmarked := self.bench.tree.is_unmarked()):
            self.passes.saw_leavings(command)
        return unmarked

    def run_with_retry(
        self,
        purpose: str,
        commit: str,
        commands: Sequence[str],
        must_pass: Collection[str] | None = None,
    ) -> Round:
        """A command that fails gets one more try, unless it ran out of time."""
        retried: set[str] = set()
        while True:
            result = self.run(purpose, commit, commands, must_pass)
            failure = result.failure
            if failure is None or failure.timed_out or failure.command in retried:
                for command in sorted(retried.intersection(result.passed)):
                    self.on_flaky(command)
                return result
            retried.add(failure.command)

    def _outcome(self, purpose: str, command: str, finished: Finished) -> Outcome:
        if finished.timed_out and self.workspace.seconds_left() <= 0:
            raise out_of_time(self.workspace)
        if not finished.ok and shutil.disk_usage(self.workspace.folder).free < _LEAST_FREE_BYTES:
            raise BadEnvironment(
                f"The disk that holds {self.workspace.folder.parent} is full, so `{command}` "
                "cannot judge anything.",
                "Make room there.",
            )
        output = self.bench.tree.without_own_paths(finished.output)
        outcome = Outcome(
            finished.status, output, "", finished.seconds, finished.timed_out, command=command
        )
        self.on_outcome(purpose, outcome)
        return outcome


def out_of_time(workspace: Workspace) -> LimitReached:
    minutes = workspace.project.config.max_minutes
    return LimitReached(f"The run used its {minutes:g} minutes.", "Raise maxMinutes to go on.")


def rejection(kind: str, what: str, failure: Outcome) -> Rejection:
    summary = f"{what} `{failure.command}` failed ({failure.ending})."
    return Rejection(kind, summary, useful_part(failure.output), failure.command)
