"""Runs checks on a commit in the gate's tree, and remembers what need not run again."""

import itertools
import shutil
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from orchestrator.adapters.runners.lines import only_lints, runs_one_suite, task_runner_variables
from orchestrator.adapters.runners.recording import Recording
from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.core.checks import shell
from orchestrator.gate.checks import Check, CheckResult, Round, SetupFailed, selection_of
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.workspace import Workspace
from orchestrator.state.events import Flaky
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import Finished, LineReader

_LEAST_FREE_BYTES = 1_000_000
_CHARACTERS_KEPT_OF_A_PASS = 2000
_RERUN_FIRST = 5
_MOST_FLAKY_NAMED = 50


def _is_red(result: CheckResult) -> bool:
    return not result.ok


class CheckRunner:
    """Each round starts from a clean tree, so that nothing an earlier one left can help. The
    installed dependencies stay, and what setup builds is built from the round's commit."""

    def __init__(
        self, workspace: Workspace, journal: Journal | None, checks: Sequence[Check]
    ) -> None:
        self.workspace = workspace
        self.checks = tuple(checks)
        """The project's own."""
        self.store = workspace.store
        self.tree = workspace.gate_tree()
        self.made_by_first_setup: set[str] = set()
        self.flaky_tests: set[str] = set()
        self.reported_files: set[str] = set()
        """Those in which a runner has found tests."""
        self.suites: set[Check] = set()
        """The checks that have reported tests."""
        self._journal = journal
        self._log_folder = "gate"
        self._log_numbers = itertools.count(1)
        self._builds: dict[Check, bool] = {}
        """Whether a check leaves files behind, which a later one may need."""
        self._known: dict[tuple[str, str], dict[str, CheckResult]] = {}
        """By git tree and what was installed beside it, and then by command."""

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
        """Runs setup only if what is installed does not fit the commit. It may leave other files in
        the tree, since each round puts its own there."""
        if not self.tree.setup.is_installed_for(commit):
            self.set_up(commit)

    def run(
        self,
        purpose: str,
        commit: str,
        checks: Sequence[Check],
        stop_at: Callable[[CheckResult], bool] = _is_red,
    ) -> Round:
        """Runs the checks in order, until `stop_at` holds for a result. The other results are
        remembered, and used again for the same files."""
        if not checks:
            return Round()
        self.tree.show_unless_shown(commit)
        known = self._known_of(commit)
        usable = {c: replace(known[c.command], check=c) for c in checks if c.command in known}
        unknown = [check for check in checks if check not in usable or stop_at(usable[check])]
        if unknown and (failure := self._build(commit)):
            return Round((), failure)
        # The commands of one verify may prepare each other in any way.
        to_run = checks if unknown and checks[0].kind == "verify" else self.with_builds(unknown)
        results: tuple[CheckResult, ...] = ()
        for check in checks:
            if check in usable and (check not in to_run or self._is_a_check_too(check, unknown)):
                results += (usable[check],)
                continue
            results += (result := self._execute(purpose, check),)
            if stop_at(result):
                return Round(results, result)
            brief = replace(result, output=result.output[-_CHARACTERS_KEPT_OF_A_PASS:])
            known[check.command] = brief if result.ok else result
        return Round(results)

    def run_all(self, purpose: str, commit: str, checks: Sequence[Check]) -> Round:
        return self.run(purpose, commit, checks, stop_at=lambda result: False)

    def run_afresh(
        self,
        purpose: str,
        commit: str,
        checks: Sequence[Check],
        only: CaseSelection | None = None,
        seconds: float | None = None,
    ) -> Round:
        """Runs them all, after the builds that they need. It neither uses nor keeps any result.
        `seconds` is a shorter time limit for each."""
        if not checks:
            return Round()
        self.tree.show_unless_shown(commit)
        if failure := self._build(commit):
            return Round((), failure)
        results: tuple[CheckResult, ...] = ()
        for check in self.with_builds(checks):
            result = self._execute(purpose, check, only, seconds)
            if check in checks:
                results += (result,)
        return Round(results)

    def with_builds(self, checks: Sequence[Check]) -> list[Check]:
        """These checks, with each earlier check of the project's that builds files they may
        need."""
        last = max((at for at, check in enumerate(self.checks) if check in checks), default=-1)
        ours = [c for c in self.checks[: last + 1] if c in checks or self._builds.get(c)]
        return [*ours, *(check for check in checks if check not in ours)]

    def any_fails_again(
        self, commit: str, checks: Sequence[Check], tests: Sequence[CaseResult]
    ) -> bool:
        """A few go first, since rerunning all that a change broke can take as long as the suite."""
        parts = (tests[:_RERUN_FIRST], tests[_RERUN_FIRST:])
        return any(self.failing_again(commit, checks, part) for part in parts if part)

    def failing_again(
        self, commit: str, checks: Sequence[Check], tests: Collection[CaseResult], times: int = 2
    ) -> list[CaseResult]:
        """Reruns tests that failed. One that both fails and passes in the reruns is flaky. One
        that passes them all may yet fail in company, so only the whole check can tell."""
        passes: list[set[str]] = []
        for _ in range(times):
            again = self.run_afresh("what failed, again", commit, checks, selection_of(tests))
            passes.append({test.id for test in tests if again.passes(test)})
        ever, always = set.union(*passes), set.intersection(*passes)
        self.note_flaky_tests(checks[-1], ever - always)
        return [test for test in tests if test.id not in ever]

    def note_flips(self, first: CheckResult, second: CheckResult) -> None:
        """Compares two runs on the same files, and notes what is flaky: the tests whose outcome
        changed, or else the whole check."""
        flipped = {test.id for test in filter(Round((second,)).passes, first.failed)}
        flipped |= {test.id for test in filter(Round((first,)).passes, second.failed)}
        self.note_flaky_tests(first.check, flipped)
        if first.ok != second.ok and not flipped:
            self.note_flaky(first.check)

    def note_flaky(self, check: Check) -> None:
        if self._journal:
            self._journal.record(Flaky(check.command))

    def note_flaky_tests(self, check: Check, ids: Iterable[str]) -> None:
        new = sorted(set(ids) - self.flaky_tests)
        self.flaky_tests.update(new)
        if new and self._journal:
            self._journal.record(Flaky(check.command, tuple(new[:_MOST_FLAKY_NAMED])))

    def forget(self, commit: str, checks: Iterable[Check]) -> None:
        for check in checks:
            self._known_of(commit).pop(check.command, None)

    def _known_of(self, commit: str) -> dict[str, CheckResult]:
        key = self.store.tree_of(commit), self.tree.setup.installed_from
        return self._known.setdefault(key, {})

    def _is_a_check_too(self, verify: Check, unknown: Sequence[Check]) -> bool:
        """A `verify` that is one of the checks need not run again, unless it builds files for the
        next."""
        check = Check(verify.command)
        is_spare = verify.kind == "verify" and verify not in unknown
        return is_spare and check in self.checks and not self._builds.get(check)

    def _build(self, commit: str) -> CheckResult | None:
        if not (failure := self.tree.setup.rebuild(self.store.tree_of(commit))):
            return None
        return self._result("setup", Check(failure.command, "setup"), failure.finished)

    def _execute(
        self,
        purpose: str,
        check: Check,
        only: CaseSelection | None = None,
        seconds: float | None = None,
    ) -> CheckResult:
        runner, timeout = self.tree.runner, self.workspace.check_timeout()
        root = self.tree.path
        is_a_linter = only_lints(check.command, root)
        may_build = check in self.checks[:-1] and check not in self._builds
        left_before = self._left_behind() if may_build else set()
        recording = Recording(root, runner.out_of_reach, runner.temporary, only)

        def watch(line: bytes, is_of_stderr: bool) -> bool:
            recording.on_line(line.decode(errors="replace"))
            return False

        finished = runner.run(
            shell(check.command),
            Role.CHECK,
            min(timeout, seconds or timeout),
            variables=recording.variables(runner.variables(Role.CHECK))
            | task_runner_variables(is_a_linter),
            on_line=LineReader(watch, is_last=lambda line: False, must_end=lambda: False),
        )
        tests = recording.read()
        self.reported_files.update(test.file for test in tests)
        if tests:
            self.suites.add(check)
        if may_build and finished.ok:
            leaves_files = not tests and bool(self._left_behind() - left_before)
            self._builds[check] = leaves_files and not is_a_linter
        result = replace(self._result(purpose, check, finished), tests=tests)
        # A file that does not load, or a crash, may end the runner.
        orderly = {bool(test.name) and test.cause != "crash" for test in result.failed} == {True}
        if orderly and not (only or result.timed_out):
            return replace(result, ran_every_test=runs_one_suite(check.command, root))
        return result

    def _left_behind(self) -> set[str]:
        return {path for path in self.tree.files.ignored_additions() if "cache" not in path}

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
        output = self.tree.files.without_own_paths(finished.output)
        result = CheckResult(
            check,
            finished.status,
            output,
            finished.seconds,
            finished.timed_out,
            finished.was_refused,
        )
        if self._journal:
            text = f"[{purpose}] $ {check.command}\n{output}\n({result.ending})\n"
            self._journal.log(f"{self._log_folder}/gate-{next(self._log_numbers):02}.log", text)
        return result
