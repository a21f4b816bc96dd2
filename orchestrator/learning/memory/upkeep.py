"""What `sync`, `distill` and `forget` do."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.memory.documents import Document
from orchestrator.learning.memory.entries import SHARED
from orchestrator.learning.memory.folders import documents_in
from orchestrator.learning.memory.likeness import wording_id
from orchestrator.learning.memory.own_logs import own_documents
from orchestrator.learning.memory.search import search
from orchestrator.learning.memory.store import Known, Memory
from orchestrator.learning.memory.sync import Sync, Synced
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project


def sync_paths(
    memory: Memory, sync: Sync, project: Project | None, paths: Sequence[Path],
    since: str = "", limit: int | None = None,
) -> Synced:  # fmt: skip
    """With no path: the project's logs and journals, and the paths that were synced before."""
    root = project.root if project else None
    documents = own_documents(project) if project and not paths else []
    if not (paths or project or _remembered(memory)):
        raise BadInput(
            "This is no git repository, and no folder of notes has been synced yet.",
            "Name one: compound memory sync ~/notes",
        )
    named = [path.resolve() for path in paths] or list(_still_there(memory, root, sync))
    found = {path: documents_in(path, root, sync.skip) for path in named}
    for path, inside in found.items():
        documents += inside
        if inside:
            memory.archive.mark("folder", memory.project, _name(path, root))
        if not sync.result.skipped:  # What cannot be read is not gone.
            sync.result.removed += _drop_deleted_notes(memory, path, root, inside)
    by_name = {document.name: document for document in documents}
    return sync.update([d for d in by_name.values() if not since or d.day >= since], limit)


def _still_there(memory: Memory, root: Path | None, sync: Sync) -> Iterator[Path]:
    """A missing one may be on a disk that is not mounted, and so keeps its entries."""
    for owner, name in _remembered(memory):
        if owner != memory.project:
            continue
        if (path := _place(name, root)).exists():
            yield path
        else:
            undo = f"compound memory forget --from {shlex.quote(str(path))}"
            sync.notify(f"{path} is no longer there. Its entries stay until `{undo}`.")


def _drop_deleted_notes(
    memory: Memory, folder: Path, root: Path | None, present: Iterable[Document]
) -> int:
    """A log's lessons outlive it."""
    absent = memory.stamps().keys() - {document.name for document in present}
    missing = {name for name in absent if _place(name, root).is_relative_to(folder)}
    deleted = [
        source
        for source in (memory.sources() if missing else ())
        if source.name in missing and (source.project, source.kind) == (memory.project, "notes")
        if not _place(source.name, root).exists()
    ]
    if deleted:
        memory.drop(deleted)
    return len(deleted)


def unsync(memory: Memory, path: Path, root: Path | None) -> int:
    """Takes back a sync of the path. Returns how many files had been read from there."""
    sources = [
        source
        for source in memory.sources()
        if source.kind not in ("journal", "review")
        if _place(source.name, root).is_relative_to(path)
    ]
    marks = [m for m in _remembered(memory) if _place(m[1], root).is_relative_to(path)]
    if not (sources or marks):
        raise BadInput(
            f"Nothing here was synced from {path}.",
            "`compound memory search` shows each entry's source.",
        )
    for owner, name in marks:
        memory.archive.unmark("folder", owner, name)
    memory.drop(sources)
    return len(sources)


def _remembered(memory: Memory) -> list[tuple[str, str]]:
    """The project and the name of each path that was synced here, or outside any repository."""
    marks = filter(None, map(memory.archive.read_mark, sorted(memory.archive.mark_names("folder"))))
    ours = (mark for mark in marks if mark.get("project") in (memory.project, SHARED))
    return list(dict.fromkeys((mark["project"], mark["key"]) for mark in ours))


def _name(path: Path, root: Path | None) -> str:
    return str(path.relative_to(root) if root and path.is_relative_to(root) else path)


def _place(name: str, root: Path | None) -> Path:
    return (root or Path("/")) / name


def entries_named(memory: Memory, name: str) -> list[Known]:
    """By id or whole text, with its twin among the shared notes. A near miss is only suggested."""
    by_id = memory.by_id((text := one_line(name)).lower())
    wording = by_id.text if by_id else text
    if found := memory.by_ids(wording_id(owner, wording) for owner in (memory.project, SHARED)):
        return found
    near = "".join(
        f"\n  {hit.entry.id}  {shorten(hit.entry.text, 100)}" for hit in search(memory, text, 3)
    )
    raise BadInput(
        f'No entry here has the id or the text "{shorten(text, 100)}".',
        f"The nearest are:{near}" if near else "`compound memory search` shows each entry's id.",
    )
