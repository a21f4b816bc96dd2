"""Tries the tests on faults that are put into the changed lines."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import PurePosixPath
from typing import Literal

from orchestrator.adapters.runners.failures import cause_of
from orchestrator.adapters.runners.results import CaseSelection
from orchestrator.adapters.syntax.faults import Fault, faults_in
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.adapters.syntax.tripwires import (
    failing_when_loaded,
    failing_where_changed,
    unloadable,
)
from orchestrator.core.text import shorten
from orchestrator.core.working_time import working_time
from orchestrator.gate.checks import Round, selection_of, whole_files
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import ProofFound, Witnesses
from orchestrator.state.events import Probes, Survivor

MOST_PROBES = 7
LEAST_SECONDS = 60
"""Probes together take as long as one run of the suite, or this if it is more."""
_MOST_FILES = 20
_MOST_LIKELY_FILES = 3
_LONGEST_LINE = 200

ProbeOutcome = Literal["caught", "survived", "void"]


def probe(trial: Trial) -> Probes:
    """Puts faults into the changed lines, one at a time, and counts those that the tests catch."""
    proof = trial.found(ProofFound)
    if not (faults := list(_faults(trial, blank_values=proof.only_missing_names))):
        return Probes(why_none="no faults")
    if not proof.witnesses.checks:
        return Probes(why_none="no tests")
    return _Prober(trial, proof.witnesses).try_out(faults)


def outcome_of(tried: Round, witnesses: Witnesses) -> ProbeOutcome:
    """A probe is void if the code no longer builds or loads, which says nothing of the tests."""
    if tried.failure:
        return "void"
    if any(result.timed_out for result in tried.results):
        return "caught"
    if witnesses.tests:
        if all(map(tried.passes, witnesses.tests)):
            return "survived"
        seen = (tried.tests.get(test.id) for test in witnesses.tests)
        return "caught" if any(test and test.outcome == "failed" for test in seen) else "void"
    if not (red := [result for result in tried.results if not result.ok]):
        return "survived"
    if red[0].failed:
        return "caught" if any(test.name for test in red[0].failed) else "void"
    return "void" if cause_of(red[0].output) == "build" else "caught"


def reaches_the_code(trial: Trial) -> bool:
    """Whether an existing test fails once the changed statements throw."""
    submission, checked, store = trial.submission, trial.checked, trial.runner.store
    if not (code := _changed_code(trial)):
        return True
    in_functions = {
        change.path: text
        for change in code
        if (text := failing_where_changed(change.path, *store.texts(change)))
    }
    rigged = in_functions or {c.path: unloadable(c.path, store.text(c.new)) for c in code}
    commit = store.with_texts(checked.commit, rigged)
    added = submission.protected.changes(submission.parent, commit)
    commit = submission.protected.with_restored(commit, added)
    purpose = "with the changed code failing"
    if not (suites := [result.check for result in checked.results if result.tests]):
        green = checked.standing.green if checked.standing.has_a_suite else []
        return trial.runner.run_afresh(purpose, commit, green).passed != green
    held = [test for test in trial.before.tests.values() if test.outcome == "passed"]
    ids = {name for test in held for name in (test.id, test.file)}

    def fails(only: CaseSelection | None) -> bool:
        tried = trial.runner.run_afresh(purpose, commit, suites, only)
        return any(test.outcome == "failed" and test.id in ids for test in tried.tests.values())

    likely = _files_that_mention(trial, {t.file for t in held if t.selectable}, code)
    return (bool(likely) and fails(whole_files(likely))) or fails(None)


def _files_that_mention(trial: Trial, files: set[str], code: Sequence[FileChange]) -> list[str]:
    """A few test files that name a changed module. They mostly spare a run of the whole suite."""
    store, names = trial.runner.store, {PurePosixPath(change.path).stem for change in code}

    def mentions(file: str) -> bool:
        text = file + store.text(store.entry(trial.submission.parent, file))
        return any(name in text for name in names)

    by_name = sorted(files, key=lambda file: (not any(name in file for name in names), file))
    return list(islice(filter(mentions, by_name), _MOST_LIKELY_FILES))


def _changed_code(trial: Trial) -> list[FileChange]:
    is_setting = trial.submission.protected.is_setting
    source = trial.checked.changes.source
    return [c for c in source if c.new and is_code(c.path) and not is_setting(c.path)]


def _faults(trial: Trial, blank_values: bool) -> Iterator[Fault]:
    """The files take turns, so that a large one does not crowd out the others."""
    store = trial.runner.store
    edits = [store.texts(c) for c in trial.checked.changes.source if c.old and is_code(c.path)]
    by_file = []
    for change in _changed_code(trial)[:_MOST_FILES]:
        old, new = store.texts(change)
        by_file.append(faults_in(change.path, old or _origin(new, edits), new, blank_values))
    return (fault for turn in zip_longest(*by_file) for fault in turn if fault)


def _origin(text: str, edits: Sequence[tuple[str, str]]) -> str:
    """The old text of the file from which a new file's lines were moved. Those are not new."""
    lines = set(text.splitlines())
    moved = {
        old: len(lines.intersection(old.splitlines()).difference(new.splitlines()))
        for old, new in edits
    }
    return max((old for old in moved if moved[old]), key=moved.__getitem__, default="")


class _OutOfTime(Exception):
    pass


class _Prober:
    def __init__(self, trial: Trial, witnesses: Witnesses) -> None:
        self._trial = trial
        self._witnesses = witnesses
        self._ends_at = working_time() + max(trial.checked.standing.seconds, LEAST_SECONDS)
        # Whatever runs this long hangs, which the tests would notice.
        self._seconds_of_a_hang = 10 + 3 * witnesses.seconds
        self._is_executed: dict[str, bool] = {}

    def try_out(self, faults: list[Fault]) -> Probes:
        survivors: list[Survivor] = []
        caught, void, out_of_time = 0, 0, False
        try:
            for fault in faults:
                if caught + len(survivors) >= MOST_PROBES or void >= MOST_PROBES:
                    break
                if self._is_executed.get(fault.path) is False:
                    continue
                tried = self._run(f"probe of {fault.path}:{fault.line}", fault.path, fault.text)
                outcome = outcome_of(tried, self._witnesses)
                void += outcome == "void"
                if outcome == "caught" and self._executes(fault, is_known=bool(tried.tests)):
                    caught += 1
                elif outcome == "survived" and self._executes(fault):
                    lines = (shorten(line, _LONGEST_LINE) for line in (fault.before, fault.after))
                    survivors.append(Survivor(fault.path, fault.line, *lines))
        except _OutOfTime:
            out_of_time = True
        not_executed = tuple(path for path, is_so in self._is_executed.items() if not is_so)
        if caught or survivors or not_executed:
            return Probes(caught, tuple(survivors), not_executed)
        return Probes(why_none="no time" if out_of_time else "none built")

    def _executes(self, fault: Fault, is_known: bool = False) -> bool:
        """Whether the tests run the fault's file at all. A `verify` that only searches or lints it
        still passes when the file fails as it is loaded."""
        path, store = fault.path, self._trial.runner.store
        if is_known:
            self._is_executed[path] = True
        if path not in self._is_executed:
            text = failing_when_loaded(
                path, store.text(store.entry(self._trial.checked.commit, path))
            )
            tried = self._run(f"with {path} unloadable", path, text)
            self._is_executed[path] = outcome_of(tried, self._witnesses) != "survived"
        return self._is_executed[path]

    def _run(self, purpose: str, path: str, text: str) -> Round:
        left, witnesses = self._ends_at - working_time(), self._witnesses
        if left <= witnesses.seconds:
            raise _OutOfTime
        only = selection_of(witnesses.tests) if witnesses.tests else None
        commit = self._trial.runner.store.with_texts(self._trial.checked.commit, {path: text})
        seconds = min(left, self._seconds_of_a_hang)
        tried = self._trial.runner.run_afresh(purpose, commit, witnesses.checks, only, seconds)
        if seconds == left and any(result.timed_out for result in tried.results):
            raise _OutOfTime
        return tried
