"""Runs the reviewer's commands in the gate's tree. They are an agent's text, so each is confined
as a check is, and together they have a bound."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import own_name
from orchestrator.core.working_time import working_time
from orchestrator.gate.checks import Check, CheckResult, can_select, selection_of
from orchestrator.gate.gate import Gate
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.store import FileChange

MOST_COMMANDS = 40
# One command may take as long as a few runs of the suite, and all of them ten times that.
_LEAST_SECONDS = 120
_SUITES_FOR_ONE = 3
_TIMES_FOR_ALL = 10


@dataclass(frozen=True)
class Ran:
    result: CheckResult
    fault: str = ""
    """Why it says nothing of the commit, whatever its tests did."""
    is_whole_suite: bool = False


class ReviewCommands:
    def __init__(self, gate: Gate, tip: str, own_paths: Collection[str]) -> None:
        self.store = gate.store
        self.standing = gate.standing(tip)
        self.flaky_tests = gate.runner.flaky_tests
        self._runner = gate.runner
        self._tip = tip
        self._own_paths = own_paths
        self._seconds_each = max(_LEAST_SECONDS, _SUITES_FOR_ONE * self.standing.seconds)
        self._seconds_left = _TIMES_FOR_ALL * self._seconds_each
        self._known: dict[tuple[tuple[FileChange, ...], str], Ran] = {}
        self._commands: set[str] = set()
        self.whole_suites = {check.command for check in gate.checks}

    def once(self, purpose: str, commit: str, command: str) -> Ran:
        """Runs the command, unless it has run on the same files. Our plan and log do not count."""
        changes = self.store.changes(self._tip, commit)
        key = tuple(c for c in changes if c.path not in self._own_paths), command
        if key not in self._known:
            self._known[key] = self.afresh(purpose, commit, command)
        return self._known[key]

    def afresh(
        self, purpose: str, commit: str, command: str, tests: Sequence[CaseResult] = ()
    ) -> Ran:
        """Runs only `tests`, if their runner can leave out the others."""
        only = selection_of(tests) if can_select(tests) else None
        check, began = Check(command, "verify"), working_time()
        is_one_too_many = command not in self._commands and len(self._commands) >= MOST_COMMANDS
        if is_one_too_many or self._seconds_left <= 0:
            return Ran(CheckResult(check, 1), "The review's commands had reached their limit.")
        self._commands.add(command)
        seconds = min(self._seconds_each, self._seconds_left)
        tried = self._runner.run_afresh(purpose, commit, [check], only, seconds)
        self._seconds_left -= working_time() - began
        result = tried.of(check)
        if tried.failure:
            return Ran(result, "The project did not build with the reviewer's tests.")
        if result.timed_out:
            return Ran(result, f"Its command {result.ending}.")
        if self._runner.tree.files.snapshot(tracked_only=True)[0] != self.store.tree_of(commit):
            return Ran(result, "Its command changes the project's files.")
        if only is None and _runs_a_whole_suite(result, self.standing):
            self.whole_suites.add(command)
        return Ran(result, is_whole_suite=command in self.whole_suites)

    def is_in(self, commit: str, test: CaseResult) -> bool:
        """Whether the commit really has the test. A command could print a runner's words, or write
        a test that no commit has."""
        if test.file:
            return bool(test.name and self.store.entry(commit, test.file))
        return test.id in self.standing.tests or any(
            own_name(test.name) in self.store.text(change.new)
            for change in self.store.changes(self._tip, commit)
            if test.name and change.path not in self._own_paths
        )


def _runs_a_whole_suite(result: CheckResult, standing: Standing) -> bool:
    """In a small project one file is the whole suite, and a command that names it still counts."""
    ran = {test.id for test in result.tests}
    suites = ({test.id for test in each.tests} for each in standing.results if each.tests)
    return any(suite <= ran for suite in suites) and not any(
        _is_named(test, result.command) for test in result.tests
    )


def _is_named(test: CaseResult, command: str) -> bool:
    path = PurePosixPath(test.file)
    names = {path.name, path.stem, own_name(test.name)} - {"", "test", "tests"}
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", command) for name in names)
