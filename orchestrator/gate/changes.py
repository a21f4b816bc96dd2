"""Sorts what a piece of work changed into source, documents and tests."""

from collections.abc import Iterable
from dataclasses import dataclass

from orchestrator.adapters.syntax.changes import adds_nothing, changes_code
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.core.protected import Patterns
from orchestrator.gate.protected import Protected
from orchestrator.gate.trees.store import FileChange, GitStore

_DOCUMENTS = Patterns(
    """*.md *.mdx *.markdown *.rst *.adoc README* CHANGE* NEWS* LICEN[CS]E* NOTICE* AUTHORS*
    CONTRIBUTING* docs/ doc/""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class SortedChanges:
    source: tuple[FileChange, ...] = ()
    """All that may change what the product does, its settings and data included."""
    documents: tuple[FileChange, ...] = ()
    """With the source files in which only comments or layout changed."""
    tests: tuple[FileChange, ...] = ()
    is_empty: bool = False
    """It takes nothing away, and adds only empty files, comments and empty functions."""

    @property
    def paths(self) -> set[str]:
        return {change.path for change in (*self.source, *self.documents, *self.tests)}


def sort_changes(
    store: GitStore, protected: Protected, changes: Iterable[FileChange]
) -> SortedChanges:
    source: list[FileChange] = []
    documents: list[FileChange] = []
    tests = []
    for change in changes:
        if protected.is_test(change.path):
            tests.append(change)
        else:
            (documents if _is_document(store, change) else source).append(change)
    # A note or a test does not make up for code that is empty.
    code = [change for change in documents if is_code(change.path)]
    telling = [*source, *code] or documents or tests
    is_empty = bool(telling) and all(_is_empty(store, change) for change in telling)
    return SortedChanges(tuple(source), tuple(documents), tuple(tests), is_empty)


def _is_document(store: GitStore, change: FileChange) -> bool:
    if not is_code(change.path):
        return _DOCUMENTS.match(change.path)
    return _keeps_its_mode(change) and not changes_code(change.path, *store.texts(change))


def _is_empty(store: GitStore, change: FileChange) -> bool:
    if change.old and not _keeps_its_mode(change):
        return False
    old, new = store.texts(change)
    if is_code(change.path):
        return adds_nothing(change.path, old, new)
    return store.content(change.old).strip() == store.content(change.new).strip()


def _keeps_its_mode(change: FileChange) -> bool:
    return bool(change.old and change.new and change.old.mode == change.new.mode)
