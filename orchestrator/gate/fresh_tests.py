"""Picks the tests that may prove a change."""

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import definition_of
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.gate.trial import Trial
from orchestrator.gate.verdict import ProtectedChanges


def is_fresh(trial: Trial, test: CaseResult) -> bool:
    """Whether the test passes, and the work added, changed or mended it."""
    if not _passes_steadily(trial, test):
        return False
    if (old := trial.before.tests.get(test.id)) is None:
        # One that only a `verify` runs is not in `before`, however old it is.
        return test.id in trial.checked.standing.tests or trial.has_changed(test)
    is_retired = any(each.id == test.id for each in trial.found(ProtectedChanges).retired)
    return old.outcome != "passed" or is_retired or trial.has_changed(test)


def others_in_changed_files(trial: Trial) -> list[CaseResult]:
    """A test also changes with its table, its fixture or its base class. So these are the tests
    that a changed test file holds, or defines for a class that inherits them."""
    texts = {
        change.path: trial.runner.store.text(change.new)
        for change in trial.checked.changes.tests
        if change.old and change.new and is_code(change.path)
    }
    found = {
        test.id: test
        for path, text in texts.items()
        for test in trial.checked.standing.tests.values()
        if test.file == path or definition_of(path, text, test.name)
    }
    return [t for t in found.values() if _passes_steadily(trial, t) and not is_fresh(trial, t)]


def _passes_steadily(trial: Trial, test: CaseResult) -> bool:
    return test.outcome == "passed" and test.id not in trial.runner.flaky_tests
