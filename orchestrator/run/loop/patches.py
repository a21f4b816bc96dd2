"""Keeps a task's unlanded work as a patch, which outlives the trees."""

from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.state.history import Event
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.redaction import redact
from orchestrator.system.text import digest, slug

if TYPE_CHECKING:
    from orchestrator.gate.trees.store import GitStore


def log_folder(task: Task) -> str:
    plain = task.id.replace("-", "").replace("_", "").isalnum() and task.id.isascii()
    return f"tasks/{task.id if plain else slug(task.id) + '-' + digest(task.id)[:4]}"


def patch_path(journal: Journal, task: Task) -> Path:
    return journal.folder / log_folder(task) / "work.patch"


def save_patch(journal: Journal, task: Task, patch: bytes) -> bool:
    """Returns whether it is saved as it was, with no secret to take out."""
    # Latin-1 maps each byte to one character and back, whatever the files' encodings.
    cleaned = redact(patch.decode("latin-1")).encode("latin-1")
    path = patch_path(journal, task)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cleaned)
    return cleaned == patch


def save_accepted(journal: Journal, store: "GitStore", accepted: Event) -> bool:
    """The work of a commit that is leaving the branch, without our own files."""
    files = accepted["files"]
    patch = store.patch(accepted["parent"], accepted["commit"], files) if files else b""
    return save_patch(journal, Task(accepted["task"], accepted["title"]), patch)


def load_patch(journal: Journal, task: Task) -> bytes | None:
    path = patch_path(journal, task)
    return path.read_bytes() if path.exists() else None
