"""What `sync`, `distill`, `rebuild` and `forget` do."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.errors import BadInput
from orchestrator.memory.documents import Document, documents_in, journals_of, logs_in_checkout
from orchestrator.memory.likeness import wording_id
from orchestrator.memory.search import search
from orchestrator.memory.store import Known, Memory
from orchestrator.memory.sync import Sync, Synced
from orchestrator.project import Project
from orchestrator.text import one_line, shorten


def sync_paths(
    memory: Memory, sync: Sync, project: Project | None, paths: Sequence[Path],
    since: str = "", limit: int | None = None,
) -> Synced:  # fmt: skip
    """With no path: the project's logs and journals, and the folders that were synced before."""
    root = project.root if project else None
    documents: list[Document] = []
    if not paths:
        paths = [folder for folder in _folders(memory, root) if folder.is_dir()]
        documents = [*logs_in_checkout(project), *journals_of(project)] if project else []
        if not (paths or project):
            raise BadInput(
                "This is no git repository, and no folder of notes has been synced yet.",
                "Name one: compound memory sync ~/notes",
            )
    found = {path.resolve(): documents_in(path.resolve(), root) for path in paths}
    for path, inside in found.items():
        documents += inside
        if path.is_dir():
            name = project.display(path) if project else str(path)
            memory.archive.mark("folder", memory.project, name)
            sync.remove_missing(path, root or Path("/"), inside)
    by_name = {document.name: document for document in documents}
    return sync.update([d for d in by_name.values() if not since or d.day >= since], limit)


def _folders(memory: Memory, root: Path | None) -> list[Path]:
    marks = filter(None, map(memory.archive.read_mark, sorted(memory.archive.mark_names("folder"))))
    return [
        (root or Path("/")) / mark["key"] for mark in marks if mark["project"] == memory.project
    ]


def entry_named(memory: Memory, name: str) -> Known:
    """By its id or its whole text. A near miss is only suggested: forgetting is for good."""
    text = one_line(name)
    ids = (text.lower(), wording_id(memory.project, text), wording_id("", text))
    if found := memory.by_ids(ids):
        return found[0]
    near = "".join(
        f"\n  {hit.entry.id}  {shorten(hit.entry.text, 100)}" for hit in search(memory, text, 3)
    )
    raise BadInput(
        f'No entry here has the id or the text "{shorten(text, 100)}".',
        f"The nearest are:{near}" if near else "`compound memory search` shows each entry's id.",
    )
