"""Checks, their results, and how they are run on a commit in the gate's tree."""

import itertools
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.workspace import Workspace
from orchestrator.state.events import Flaky
from orchestrator.state.journal import Journal
from orchestrator.system.commandline import simple_commands
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import Finished
from orchestrator.system.redaction import redact

CheckKind = Literal["suite", "linter", "type checker", "verify", "setup"]

_TESTS = re.compile(r"test|spec|jest|mocha")
_LINTS = re.compile(r"lint|format|fmt|ruff|black|flake8|prettier|biome")
_CHECKS_TYPES = re.compile(r"mypy|pyright|tsc|type|vet")
_LEAST_FREE_BYTES = 1_000_000
_CHARACTERS_KEPT_OF_A_PASS = 2000


@dataclass(frozen=True)
class Check:
    """A shell line whose exit status judges a commit."""

    command: str
    kind: CheckKind

    @cached_property
    def id(self) -> str:
        """How the journal names it, which masks a secret in a command."""
        return redact(self.command)


def quality_check(command: str) -> Check:
    """The gate is more lenient with a linter, so a line counts as one only if all of it is."""
    parts = [_without_options(w) for w in simple_commands(command) if w[0] != "cd"]
    if parts and not _TESTS.search(command):
        if all(map(_LINTS.search, parts)):
            return Check(command, "linter")
        if all(_LINTS.search(part) or _CHECKS_TYPES.search(part) for part in parts):
            return Check(command, "type checker")
    return Check(command, "suite")


def _without_options(words: Sequence[str]) -> str:
    """An option such as `--format short` says nothing of what the program is."""
    return " ".join(word for word in words if not word.startswith("-"))


def verify_checks(commands: Iterable[str]) -> tuple[Check, ...]:
    return tuple(Check(command, "verify") for command in commands)


@dataclass(frozen=True)
class CheckResult:
    check: Check
    status: int
    output: str = ""
    seconds: float = 0
    timed_out: bool = False

    @property
    def command(self) -> str:
        return self.check.command

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        return f"timed out after {self.seconds:.0f} s" if self.timed_out else f"exit {self.status}"


@dataclass(frozen=True)
class Round:
    """Checks that were run one after another, from a clean tree."""

    results: tuple[CheckResult, ...] = ()
    failure: CheckResult | None = None
    """The first failure of a check that had to pass, or of the build. Nothing ran after it."""

    @property
    def passed(self) -> list[Check]:
        return [result.check for result in self.results if result.ok]


class SetupFailed(Exception):
    def __init__(self, result: CheckResult) -> None:
        super().__init__(result.command)
        self.result = result


class CheckRunner:
    def __init__(self, workspace: Workspace, journal: Journal | None = None) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.tree = workspace.gate_tree()
        self.made_by_first_setup: set[str] = set()
        self._journal = journal
        self._log_folder = "gate"
        self._log_numbers = itertools.count(1)
        self._passes: dict[tuple[str, str], dict[tuple[str, ...], CheckResult]] = {}
        """By git tree and what was installed beside it, and then by the round up to the check,
        since one check may prepare the next as a build does."""

    def log_to(self, folder: str) -> None:
        self._log_folder, self._log_numbers = folder, itertools.count(1)

    def set_up(self, commit: str) -> None:
        """Raises SetupFailed."""
        failure = self.tree.prepare(commit)
        if failure and not failure.finished.timed_out:  # Most setups depend on the network.
            failure = self.tree.prepare(commit)
        if failure:
            check = Check(failure.command, "setup")
            raise SetupFailed(self._result("setup", check, failure.finished))

    def ensure_set_up(self, commit: str) -> None:
        """For rounds on variants of the commit. The commit's own files need not be shown."""
        if not self.tree.setup.is_installed_for(commit):
            self.set_up(commit)

    def run(
        self,
        purpose: str,
        commit: str,
        checks: Sequence[Check],
        must_pass: Collection[Check] | None = None,
    ) -> Round:
        """From a clean tree, so that nothing an earlier round left can help. The installed
        dependencies stay, and what setup builds is built from this commit. By default every check
        must pass. A round that has passed on this very tree is not run again."""
        if not checks:
            return Round()
        self.tree.show_unless_shown(commit)
        if known := self._passed_before(commit, checks):
            return known
        if failure := self.tree.setup.rebuild(self.store.tree_of(commit)):
            setup = Check(failure.command, "setup")
            return Round((), self._result("setup", setup, failure.finished))
        passes = self._passes_of(commit)
        results: tuple[CheckResult, ...] = ()
        for check in checks:
            timeout = self.workspace.check_timeout()
            finished = self.tree.runner.shell(check.command, Role.CHECK, timeout)
            results += (result := self._result(purpose, check, finished),)
            if result.ok:
                brief = replace(result, output=result.output[-_CHARACTERS_KEPT_OF_A_PASS:])
                passes[tuple(each.command for each in results)] = brief
            elif must_pass is None or check in must_pass:
                return Round(results, result)
        return Round(results)

    def run_with_retry(
        self,
        purpose: str,
        commit: str,
        checks: Sequence[Check],
        must_pass: Collection[Check] | None = None,
    ) -> Round:
        """A check that fails gets one more try, unless it ran out of time."""
        retried: list[Check] = []
        while True:
            tried = self.run(purpose, commit, checks, must_pass)
            failure = tried.failure
            if failure is None or failure.timed_out or failure.check in retried:
                for check in retried:
                    if check in tried.passed:
                        self.note_flaky(check)
                return tried
            retried.append(failure.check)

    def note_flaky(self, check: Check) -> None:
        if self._journal:
            self._journal.record(Flaky(check.command))

    def forget_passes(self, commit: str) -> None:
        """Where a check rewrote files, only another run would bring those changes back."""
        self._passes_of(commit).clear()

    def _passes_of(self, commit: str) -> dict[tuple[str, ...], CheckResult]:
        key = self.store.tree_of(commit), self.tree.setup.installed_from
        return self._passes.setdefault(key, {})

    def _passed_before(self, commit: str, checks: Sequence[Check]) -> Round | None:
        passes = self._passes_of(commit)
        results: list[CheckResult] = []
        for check in checks:
            if (known := passes.get((*(each.command for each in results), check.command))) is None:
                return None
            results.append(replace(known, check=check))
        return Round(tuple(results))

    def _result(self, purpose: str, check: Check, finished: Finished) -> CheckResult:
        """Raises where a failure is the machine's or the clock's, and says nothing of the work."""
        folder = self.workspace.folder
        if finished.timed_out:
            self.workspace.deadline.require_time()
        if not finished.ok and shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            raise BadEnvironment(
                f"The disk that holds {folder.parent} is full, so `{check.command}` cannot judge "
                "anything.",
                "Make room there.",
            )
        output = self.tree.tree.without_own_paths(finished.output)
        result = CheckResult(check, finished.status, output, finished.seconds, finished.timed_out)
        if self._journal:
            text = f"[{purpose}] $ {check.command}\n{output}\n({result.ending})\n"
            self._journal.log(f"{self._log_folder}/gate-{next(self._log_numbers):02}.log", text)
        return result
