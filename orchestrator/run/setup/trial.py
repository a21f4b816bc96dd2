"""Tries a config's setup and checks in a fresh tree: do tests run, and do they test this code?"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from orchestrator.adapters.syntax.parsing import is_code, language_of
from orchestrator.adapters.syntax.tripwires import failing_when_run, unloadable
from orchestrator.core.text import count
from orchestrator.gate.baseline import take_baseline, withheld_variables
from orchestrator.gate.checks import Check, CheckResult, SetupFailed
from orchestrator.gate.gate import Gate
from orchestrator.gate.output import failed_tests_in_words, useful_part
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.store import LINK_MODE, SUBMODULE_MODE
from orchestrator.system.commandline import scripts_run
from orchestrator.system.errors import BadEnvironment

# Breaking these would fail a check without showing which code it tests.
_TOOLING = re.compile(
    r"(?:^|/)(?:\.|scripts?/|tools/|docs?/|examples?/|vendor/|gradle/)|\.config\.\w+$|\.d\.ts$"
    r"|(?:^|/)(?:setup\.py|manage\.py|build\.rs|mix\.exs|Package\.swift|[^/]*\.gradle\.kts)$"
)
_MORE_SOURCES = (".vue", ".svelte", ".astro", ".pl", ".pm", ".hs", ".erl", ".clj", ".ml", ".zig")
_NAMED_LIKE_TESTS = re.compile(r"test|spec|verify|check\b")
_CHARACTERS_OF_A_FAILURE = 1500


@dataclass(frozen=True)
class FirstResults:
    standing: Standing
    judges: Sequence[Check]
    """The checks that run tests. A linter reads the tree's files whatever the tests import."""
    advice: str
    """On the user's variables that a failing check may lack. It starts with a space."""

    @property
    def has_tests(self) -> bool:
        return bool(self.judges or self.standing.tests or self.standing.unreported_files)

    @property
    def tests_in_words(self) -> str:
        standing = self.standing
        if self.judges and not standing.tests_passed:
            return "tests ran, uncounted since their runner gave no report that compound reads"
        failed = len(standing.failing_tests)
        ran = standing.tests_passed + failed
        others = {"failed": failed, "skipped": len(standing.tests) - ran}
        parts = [f"{number} {outcome}" for outcome, number in others.items() if number]
        return ", ".join([f"{count(ran, 'test')} ran", *parts])


@dataclass(frozen=True)
class Breakage:
    """What the checks made of a commit in which every source file is broken. All are broken at
    once, since one picked at random may have no test."""

    sources: Sequence[str]
    checks: Sequence[Check]
    """Those that run tests. Where there are none, each one that passes."""
    noticed_by: Check | None


def first_results(gate: Gate, commit: str) -> FirstResults:
    """Raises as a run would, and then with the output of every check that fails."""
    try:
        standing = take_baseline(gate.runner, commit)
    except BadEnvironment as error:
        if gate.runner.tree.setup.is_installed_for(commit) and gate.checks:
            results = gate.runner.run_all("before any change", commit, gate.checks).results
            others = [r for r in results if not r.ok and f"`{r.command}`" not in error.problem]
            error.problem = f"{error.problem.rstrip()}\n{failures_in_words(others)}".rstrip()
        raise
    advice = withheld_variables(gate.runner, commit) if standing.red else ""
    return FirstResults(standing, _checks_that_test(gate, standing), advice)


def failures_in_words(results: Iterable[CheckResult]) -> str:
    return "\n".join(
        f"`{result.command}` fails ({result.ending}):\n"
        + (
            failed_tests_in_words(result.failed, _CHARACTERS_OF_A_FAILURE)
            or useful_part(result.output, _CHARACTERS_OF_A_FAILURE).strip()
            or "It printed nothing."
        )
        for result in results
    )


def break_the_source(gate: Gate, first: FirstResults) -> Breakage:
    standing, config = first.standing, gate.store.project.config
    protected = gate.protected(standing.commit)
    runners = scripts_run([*(c.command for c in gate.checks), *(config.setup_commands or ())])
    code = _code_files(gate, standing)
    sources = [p for p in code if not (_TOOLING.search(p) or protected.covers(p) or p in runners)]
    checks = first.judges or standing.green
    if not (sources and checks):
        return Breakage(sources, checks, None)
    noticing = partial(_noticing, gate, standing, checks, sources)
    noticed = noticing(_failing_at_the_latest_when_run) or (
        noticing(_emptied, by_a_failed_test=True) if first.judges else noticing(unloadable)
    )
    return Breakage(sources, checks, next(iter(noticed), None))


def _code_files(gate: Gate, standing: Standing) -> list[str]:
    return [
        path
        for path, entry in gate.store.entries(standing.commit).items()
        if entry.mode not in (LINK_MODE, SUBMODULE_MODE)
        and (is_code(path) or PurePosixPath(path).suffix in _MORE_SOURCES)
    ]


def _checks_that_test(gate: Gate, standing: Standing) -> list[Check]:
    """One whose runner we cannot read shows itself by failing when the test files do."""
    if reporting := [result.check for result in standing.results if result.passed]:
        return reporting
    test_files = list(filter(gate.protected(standing.commit).is_test, _code_files(gate, standing)))
    silent = [result.check for result in standing.results if result.ok and not result.tests]
    if standing.runs_no_test or not (silent and test_files):
        return []
    store, commit = gate.store, standing.commit
    if any(failing_when_run(p, store.text(store.entry(commit, p))) for p in test_files):
        noticed = _noticing(gate, standing, silent, test_files, failing_when_run)
    else:  # A compiler would notice this too, so the check's name has to tell.
        silent = [check for check in silent if _NAMED_LIKE_TESTS.search(check.command)]
        noticed = _noticing(gate, standing, silent, test_files, unloadable) if silent else []
    return [check for check in noticed if check in silent]


def _failing_at_the_latest_when_run(path: str, text: str) -> str:
    """If it can, it passes a linter that shares a line with the tests. Rust has no such form."""
    when_run = None if language_of(path) == "rust" else failing_when_run(path, text)
    return when_run or unloadable(path, text)


def _emptied(path: str, text: str) -> str:
    """For tests that only search a file, and never run it."""
    return _failing_at_the_latest_when_run(path, "")


def _noticing(
    gate: Gate,
    standing: Standing,
    checks: Sequence[Check],
    paths: Iterable[str],
    broken: Callable[[str, str], str | None],
    by_a_failed_test: bool = False,
) -> list[Check]:
    """The checks that do worse with these files broken, or the build in setup that fails."""
    store = gate.store
    texts = {path: broken(path, store.text(store.entry(standing.commit, path))) for path in paths}
    commit = store.with_texts(standing.commit, {path: text for path, text in texts.items() if text})
    try:
        gate.runner.set_up(commit)
    except SetupFailed as failed:
        return [failed.result.check]

    def is_worse(now: CheckResult) -> bool:
        before = standing.of(now.check)
        if now.ok or before is None or (by_a_failed_test and before.tests and not now.failed):
            return False
        return before.ok or len(now.passed) < len(before.passed)

    results = gate.runner.run_afresh("with broken files", commit, checks).results
    return [result.check for result in results if is_worse(result)]
