"""Sorts what a piece of work changed into source, documents and tests."""

from collections.abc import Iterable
from dataclasses import dataclass

from orchestrator.adapters.syntax.changes import adds_nothing, changes_code
from orchestrator.adapters.syntax.inline_tests import with_tests_of
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.core.patterns import Patterns
from orchestrator.gate.protected import Protected
from orchestrator.gate.trees.replay import NOTES_NAMES
from orchestrator.gate.trees.store import FileChange, GitStore

_DOCUMENTS = Patterns(
    """*.md *.mdx *.markdown *.rst *.adoc README* CHANGE* NEWS* LICEN[CS]E* NOTICE* AUTHORS*
    CONTRIBUTING* docs/ doc/ mkdocs.yml mkdocs.yaml book.toml""".split()  # noqa: SIM905
)
_NOTES = Patterns(NOTES_NAMES)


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

    @property
    def are_only_notes(self) -> bool:
        return all(map(_NOTES.match, self.paths))


def sort_changes(
    store: GitStore, protected: Protected, changes: Iterable[FileChange]
) -> SortedChanges:
    source: list[FileChange] = []
    documents: list[FileChange] = []
    tests = []
    for change in changes:
        if protected.is_test(change.path) or _changes_only_inline_tests(store, change):
            tests.append(change)
        else:
            (documents if _is_document(store, change) else source).append(change)
    # A note or a test does not make up for code that is empty.
    code = [change for change in documents if is_code(change.path)]
    pages = [change for change in documents if not _NOTES.match(change.path)]
    if telling := [*source, *code] or pages:
        is_empty = all(_is_empty(store, c, _without_new_tests(store, c)) for c in telling)
    else:
        is_empty = bool(tests) and all(_is_empty(store, c, store.text(c.new)) for c in tests)
    return SortedChanges(tuple(source), tuple(documents), tuple(tests), is_empty)


def _without_new_tests(store: GitStore, change: FileChange) -> str:
    """The new text, with the old one's inline tests."""
    old, new = store.texts(change)
    return with_tests_of(change.path, new, old)


def _changes_only_inline_tests(store: GitStore, change: FileChange) -> bool:
    if not (is_code(change.path) and _keeps_its_mode(change)):
        return False
    old, new = store.texts(change)
    code = with_tests_of(change.path, new, old)
    return (
        code != new
        and changes_code(change.path, old, new)
        and not changes_code(change.path, old, code)
    )


def _is_document(store: GitStore, change: FileChange) -> bool:
    if not is_code(change.path):
        return _DOCUMENTS.match(change.path)
    return _keeps_its_mode(change) and not changes_code(change.path, *store.texts(change))


def _is_empty(store: GitStore, change: FileChange, new: str) -> bool:
    if change.old and not _keeps_its_mode(change):
        return False
    if is_code(change.path):
        return adds_nothing(change.path, store.text(change.old), new)
    return store.content(change.old).strip() == store.content(change.new).strip()


def _keeps_its_mode(change: FileChange) -> bool:
    return bool(change.old and change.new and change.old.mode == change.new.mode)
