"""Keeps a task's unlanded work in its run's folder as a patch, which outlives the trees."""

from pathlib import Path

from orchestrator.state.journal import Journal
from orchestrator.system.redaction import redact
from orchestrator.system.text import digest, slug


def task_folder(task_id: str) -> str:
    """Under the run's folder, and under its logs."""
    plain = task_id.replace("-", "").replace("_", "").isalnum() and task_id.isascii()
    return f"tasks/{task_id if plain else slug(task_id) + '-' + digest(task_id)[:4]}"


def patch_path(journal: Journal, task_id: str, name: str = "work") -> Path:
    return journal.folder / task_folder(task_id) / f"{name}.patch"


def save_patch(journal: Journal, task_id: str, patch: bytes, name: str = "work") -> bool:
    """Returns whether it is saved as it was, with no secret to take out."""
    # Latin-1 maps each byte to one character and back, whatever the files' encodings.
    cleaned = redact(patch.decode("latin-1")).encode("latin-1")
    path = patch_path(journal, task_id, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cleaned)
    return cleaned == patch


def load_patch(journal: Journal, task_id: str, name: str = "work") -> bytes | None:
    path = patch_path(journal, task_id, name)
    return path.read_bytes() if path.exists() else None
