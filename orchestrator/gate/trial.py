"""One submission on its way through the gate's steps."""

from dataclasses import dataclass, field

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import definition_of
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.verdict import ChecksPassed, F, Finding, Submission, first, judged_as
from orchestrator.state.task import TaskKind


@dataclass(frozen=True)
class Trial:
    submission: Submission
    runner: CheckRunner
    before: Standing
    """How the checks stand on the parent."""
    findings: list[Finding] = field(default_factory=list)
    """Of the steps so far."""

    @property
    def has_changes(self) -> bool:
        return self.submission.work != self.runner.store.tree_of(self.submission.parent)

    def found(self, kind: type[F]) -> F:
        """What an earlier step found."""
        finding = first(self.findings, kind)
        assert finding
        return finding

    @property
    def checked(self) -> ChecksPassed:
        """The work as it passed the checks. Its commit is the one that would land."""
        return self.found(ChecksPassed)

    @property
    def kind(self) -> TaskKind:
        return judged_as(self.submission.task, self.checked.changes)

    def old_source(self, test: CaseResult) -> str | None:
        return source_of(self.runner.store, self.submission.parent, test)

    def new_source(self, test: CaseResult) -> str | None:
        return source_of(self.runner.store, self.checked.commit, test)

    def has_changed(self, test: CaseResult) -> bool:
        """Whether the test's own source changed. If it can't be found in a changed file, it may
        have."""
        if test.file not in self.checked.changes.paths:
            return False
        old, new = self.old_source(test), self.new_source(test)
        return old is None or new is None or old.split() != new.split()


def source_of(store: GitStore, commit: str, test: CaseResult) -> str | None:
    """The test's own text, if it can be found."""
    entry = store.entry(commit, test.file) if test.file else None
    return definition_of(test.file, store.text(entry), test.name) if entry else None
