"""Runs commands on a commit in the gate's tree."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from orchestrator.errors import BadEnvironment, LimitReached
from orchestrator.gate.output import useful_part
from orchestrator.gate.verdict import Outcome, Rejection
from orchestrator.process import Finished
from orchestrator.trees.environment import Role
from orchestrator.trees.workspace import Workspace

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

    def set_up(self, commit: str) -> None:
        failure = self.bench.prepare(commit)
        if failure and not failure.finished.timed_out:  # Most setups depend on the network.
            failure = self.bench.prepare(commit)
        if failure:
            outcome = self._outcome("setup", failure.command, failure.finished)
            raise rejection("setup", "The setup command", outcome)

    def run(
        self,
        purpose: str,
        commit: str,
        commands: Sequence[str],
        must_pass: Collection[str] | None = None,
    ) -> Round:
        """From a clean tree, so that nothing an earlier round left can help. The installed
        dependencies stay, and what setup builds is built from this commit."""
        outcomes: list[Outcome] = []
        if commands:
            self.bench.show_unless_shown(commit)
            if failure := self.bench.setup.rebuild(self.store.tree_of(commit)):
                return Round([], self._outcome("setup", failure.command, failure.finished))
        for command in commands:
            finished = self.bench.runner.shell(command, Role.CHECK, self.workspace.check_timeout())
            outcomes.append(self._outcome(purpose, command, finished))
            if not finished.ok and (must_pass is None or command in must_pass):
                return Round(outcomes, outcomes[-1])
        return Round(outcomes, None)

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
        outcome = Outcome(command, finished.status, output, finished.seconds, finished.timed_out)
        self.on_outcome(purpose, outcome)
        return outcome


def out_of_time(workspace: Workspace) -> LimitReached:
    minutes = workspace.project.config.max_minutes
    return LimitReached(f"The run used its {minutes:g} minutes.", "Raise maxMinutes to go on.")


def rejection(kind: str, what: str, failure: Outcome) -> Rejection:
    summary = f"{what} `{failure.command}` failed ({failure.ending})."
    return Rejection(kind, summary, useful_part(failure.output))
