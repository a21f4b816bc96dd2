"""Decides whether a finding counts: its test must fail on behaviour, every time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.adapters.syntax.tripwires import failing_where_changed, unloadable
from orchestrator.gate.changes import sort_changes
from orchestrator.gate.checks import Round, can_select
from orchestrator.gate.protected import Protected
from orchestrator.run.loop.given_tests import Files
from orchestrator.run.second_opinion.added_tests import AddedTests
from orchestrator.run.second_opinion.commands import ReviewCommands
from orchestrator.state.events import ClaimedFinding

_REPEATS = 2
_MOST_RIGGED = 40
_PLACE_IN_A_TRACE = re.compile(r"""([\w.+-]+\.\w+)(?::\d|", line \d|\(\d| on line \d)""")


@dataclass(frozen=True)
class Judged:
    claim: ClaimedFinding
    failed: Sequence[CaseResult] = ()
    """All that its command reported as failing."""
    counted: Sequence[CaseResult] = ()
    files: Files = field(default_factory=dict)
    """The reviewer's files that those need."""
    is_regression: bool = False
    why_not: str = ""


class FindingJudge:
    def __init__(
        self, commands: ReviewCommands, protected: Protected, added: AddedTests, base: str, tip: str
    ) -> None:
        self._commands = commands
        self._store = commands.store
        self._protected = protected
        self._added = added
        self._base = base
        self._tip = tip

    def judge(self, claim: ClaimedFinding) -> Judged:
        judged, commands = Judged(claim), self._commands
        if not claim.command:
            return replace(judged, why_not="It has no command that could be run.")
        everything = self._store.variant(self._tip, self._added.files)
        ran = commands.once("a finding", everything, claim.command)
        judged = replace(judged, failed=ran.result.failed)
        if ran.fault or not judged.failed:
            ending = "Its command passes." if ran.result.ok else "No named test failed."
            return replace(judged, why_not=ran.fault or ending)
        tests = [test for test in judged.failed if not self._fault_of(test, everything)]
        if not tests:
            return replace(judged, why_not=self._fault_of(judged.failed[0], everything))
        if ran.is_whole_suite and not can_select(tests):
            return replace(judged, why_not="Its command runs a whole suite.")
        files = self._added.needed_by(tests)
        for _ in range(_REPEATS):
            again = self._run(
                "a finding, again", self._store.variant(self._tip, files), claim, tests
            )
            if not (tests := [test for test in tests if _failure_in(again, test)]):
                return replace(judged, why_not="Its test does not fail every time.")
        before = self._run("a finding, on the base", self._on_the_base(files), claim, tests)
        tests = [t for t in tests if t.file in files or not _fails_alike(before, t)]
        if not tests:
            return replace(judged, why_not="Its test already failed before the change.")
        if not (tests := self._about_the_code(claim, tests, files, before)):
            return replace(judged, why_not="Its test fails whatever the project's code does.")
        tests.sort(key=lambda test: not before.passes(test))
        files = self._added.needed_by(tests)
        return replace(judged, counted=tests, files=files, is_regression=before.passes(tests[0]))

    def _fault_of(self, test: CaseResult, commit: str) -> str:
        old = self._commands.standing.tests.get(test.id)
        if not test.name:
            return "Its test file does not load."
        if not self._commands.is_in(commit, test):
            return "Its test is in no file that was kept."
        if old and old.outcome == "failed":
            return "Its test already failed before the change."
        if test.id in self._commands.flaky_tests:
            return "Its test does not fail every time."
        crashed_in = set(_PLACE_IN_A_TRACE.findall(test.message))
        if test.cause == "assertion" or not crashed_in.isdisjoint(self._names_of_code):
            return ""
        if test.cause == "crash":
            return "Its test crashes by itself, outside the project's code."
        return "Its test fails on a missing name or a syntax error, and not on behaviour."

    def _run(
        self, purpose: str, commit: str, claim: ClaimedFinding, tests: Sequence[CaseResult]
    ) -> Round:
        ran = self._commands.afresh(purpose, commit, claim.command, tests)
        return Round(() if ran.fault else (ran.result,))

    def _on_the_base(self, files: Files) -> str:
        """The base with these files and the branch's tests, whose helpers the reviewer's may
        use."""
        changes = self._store.changes(self._base, self._tip)
        helpers = {c.path: c.new for c in changes if c.new and self._protected.is_test(c.path)}
        return self._store.variant(self._base, helpers | files)

    def _about_the_code(
        self, claim: ClaimedFinding, tests: Sequence[CaseResult], files: Files, before: Round
    ) -> list[CaseResult]:
        """The tests whose failure depends on the project's code: they end differently on the base,
        or once the project's functions throw."""
        unsure = [t for t in tests if t.id not in before.tests or _fails_alike(before, t)]
        if not unsure:
            return list(tests)
        commit = self._store.variant(self._tip, self._rigged(files) | files)
        rigged = self._run("a finding, with the code failing", commit, claim, unsure)
        return [test for test in tests if test not in unsure or not _fails_alike(rigged, test)]

    def _rigged(self, files: Files) -> Files:
        """Source files whose functions throw: the changed ones, and then those that the tests name
        or that lie nearby, since a fault may be in a file that the change should have touched."""
        store = self._store
        source = sort_changes(store, self._protected, store.changes(self._base, self._tip)).source
        changed = [change.path for change in source if change.new and is_code(change.path)]
        words = {word for e in files.values() for word in re.findall(r"[\w-]+", store.text(e))}
        folders = {PurePosixPath(path).parent for path in changed}
        named = (path for path in self._code if PurePosixPath(path).stem in words)
        beside = (path for path in self._code if PurePosixPath(path).parent in folders)
        rigged = {}
        for path in list(dict.fromkeys([*changed, *named, *beside]))[:_MOST_RIGGED]:
            entry = store.entry(self._tip, path)
            throwing = failing_where_changed(path, "", text := store.text(entry))
            if throwing or path in changed:  # A script may have no function.
                rigged[path] = store.add_text(throwing or unloadable(path, text), like=entry)
        return rigged

    @cached_property
    def _code(self) -> list[str]:
        protected = self._protected
        paths = filter(is_code, self._store.entries(self._tip))
        return [p for p in paths if not (protected.is_test(p) or protected.is_setting(p))]

    @cached_property
    def _names_of_code(self) -> set[str]:
        return {PurePosixPath(path).name for path in self._code}


def _failure_in(tried: Round, test: CaseResult) -> CaseResult | None:
    seen = tried.tests.get(test.id)
    return seen if seen and seen.outcome == "failed" else None


def _fails_alike(tried: Round, test: CaseResult) -> bool:
    seen = _failure_in(tried, test)
    return bool(seen and seen.message.partition("\n")[0] == test.message.partition("\n")[0])
