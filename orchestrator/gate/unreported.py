"""Finds the test files on which no check reports, and whether any check runs them at all."""

import re
from collections.abc import Iterable, Sequence

from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.adapters.syntax.tripwires import failing_when_run
from orchestrator.core.protected import Patterns
from orchestrator.gate.checks import CheckResult, by_id
from orchestrator.gate.protected import Protected
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.trees.store import GitStore

_DATA = Patterns(["fixtures/", "__fixtures__/", "testdata/", "__mocks__/", "vendor/", "support/"])
_DEFINES_A_TEST = re.compile(
    r"""^\s*(?:async )?def test|\b(?:it|test|specify)(?:\.\w+)*[ (]\s*["'`]|^func Test"""
    r"|#\[[\w:]*test\b|@Test\b|\bfunc(?:tion)? test",
    re.MULTILINE,
)
_EXPECTS = re.compile(r"\b(?:assert|expect)")


def unreported_files(
    store: GitStore,
    protected: Protected,
    commit: str,
    paths: Iterable[str],
    results: Sequence[CheckResult],
) -> list[str]:
    """Of these paths. A helper, a fixture or the stub that a framework made holds no test."""
    reported = {test.file for test in by_id(results).values()}

    def holds_tests(path: str) -> bool:
        if protected.is_hook(path) or protected.is_check_script(path) or _DATA.match(path):
            return False
        if not (entry := store.entry(commit, path)):
            return False
        if path.endswith((".sh", ".bats")):
            return True
        text, is_case = store.text(entry) if is_code(path) else "", protected.is_case(path)
        if path.endswith(".py") and not is_case:  # No runner collects it.
            return False
        return bool(_DEFINES_A_TEST.search(text) or (is_case and _EXPECTS.search(text)))

    candidates = (path for path in paths if path not in reported and protected.is_test(path))
    return sorted(filter(holds_tests, candidates))


def runs_no_test(
    runner: CheckRunner, commit: str, results: Sequence[CheckResult], unreported: Sequence[str]
) -> bool:
    """A green check that reports nothing may be a suite that we cannot read. If it is, it turns
    red once every test file fails as soon as it is run."""
    tests = by_id(results).values()
    if any(test.outcome == "passed" for test in tests) or not (tests or unreported):
        return False
    if not (silent := [result.check for result in results if result.ok and not result.tests]):
        return True
    store = runner.store
    paths = {*unreported, *(test.file for test in tests if test.file)}
    rigged = {
        path: store.add_text(text, like=entry)
        for path in sorted(paths)
        if (entry := store.entry(commit, path))
        and (text := failing_when_run(path, store.text(entry)))
    }
    if not rigged:
        return False
    failing = store.draft(store.overlay(commit, rigged), commit)
    return runner.run_afresh("with every test file failing", failing, silent).passed == silent
