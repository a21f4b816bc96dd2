"""Finds the test files on which no check reports, and whether any check runs them at all."""

import re
from collections.abc import Iterable, Sequence

from orchestrator.adapters.runners.lines import starts_a_checker
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.adapters.syntax.tripwires import failing_when_run
from orchestrator.core.patterns import Patterns
from orchestrator.gate.checks import Check, CheckResult, by_id
from orchestrator.gate.protected import Protected
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.standing import Standing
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
    """The test files among `paths` that no result names. A helper, a fixture or the stub that a
    framework made holds no test, and is none."""
    reported = {test.file for test in by_id(results).values()}

    def holds_tests(path: str) -> bool:
        if protected.is_hook(path) or _DATA.match(path) or not (entry := store.entry(commit, path)):
            return False
        if protected.is_check_script(path):
            return path.endswith(".sh") and not starts_a_checker(store.text(entry))
        if path.endswith((".sh", ".bats")):
            return True
        text, is_case = store.text(entry) if is_code(path) else "", protected.is_case(path)
        if path.endswith(".py") and not is_case:  # No runner collects it.
            return False
        return bool(_DEFINES_A_TEST.search(text) or (is_case and _EXPECTS.search(text)))

    candidates = (path for path in paths if path not in reported and protected.is_test(path))
    return sorted(filter(holds_tests, candidates))


def runs_no_test(
    runner: CheckRunner, now: Standing, reference: str, before: Standing | None = None
) -> bool:
    """Whether the reference has test files, and no test of theirs passes in any check. A new test
    that passes says nothing of those files."""

    def is_old(file: str) -> bool:
        return not file or bool(runner.store.entry(reference, file))

    if any(test.outcome == "passed" and is_old(test.file) for test in now.tests.values()):
        return False
    files = set(filter(is_old, {*now.unreported_files, *(t.file for t in now.tests.values())}))
    if not files:
        return False
    silent = [result.check for result in now.results if result.ok and not result.tests]
    # The parent's answer stands, unless a check has turned green or a task's tests came first.
    if (
        before
        and set(silent) <= set(before.green)
        and (before.runs_no_test or not before.tests_passed)
    ):
        return before.runs_no_test
    return not silent or _pass_without_the_files(runner, now.commit, silent, files - {""})


def _pass_without_the_files(
    runner: CheckRunner, commit: str, silent: list[Check], paths: Iterable[str]
) -> bool:
    """A green check that reports nothing may be a suite that we cannot read. If it is, it turns
    red once every test file fails as soon as it is run. If it then reports those files, we can
    read it after all, and it had found no test in them."""
    store = runner.store
    rigged = {
        path: text
        for path in sorted(paths)
        if (entry := store.entry(commit, path))
        and (text := failing_when_run(path, store.text(entry)))
    }
    if not rigged:
        return False
    failing = store.with_texts(commit, rigged)
    tried = runner.run_afresh("with every test file failing", failing, silent)
    return not tried.failure and all(result.ok or result.tests for result in tried.results)
