"""Writes a plan into the checkout. What lay there before is archived, never overwritten."""

import shutil
import time
from pathlib import Path

from orchestrator.adapters.stacks import manifests
from orchestrator.system.files import to_bytes, write_text
from orchestrator.system.project import Project
from orchestrator.system.text import numbered, slug


def save_in_checkout(project: Project, files: dict[Path, str]) -> Path | None:
    """Returns the archive's folder, if one was needed."""
    replaced = [path for path in files if path.exists() and not _holds(path, files[path])]
    folder = _archive_folder(project, replaced) if replaced else None
    if folder:
        folder.mkdir(parents=True)
        progress = project.output_dir / "progress.txt"
        for path in [*replaced, *([progress] if progress.exists() else [])]:
            shutil.copy2(path, folder / path.name)
    for path, text in files.items():
        write_text(path, text)
    return folder


def _holds(path: Path, text: str) -> bool:
    """Whether the file has this text, apart from its line endings."""
    return path.read_bytes().splitlines() == to_bytes(text).splitlines()


def _archive_folder(project: Project, replaced: list[Path]) -> Path:
    plan = next((path for path in replaced if path.suffix == ".json"), replaced[0])
    old_branch = str(manifests.read(plan).get("branchName") or "plan")
    name = f"{time.strftime('%Y-%m-%d')}-{slug(old_branch.split('/', 1)[-1])}"
    folders = (project.output_dir / "archive" / each for each in numbered(name))
    return next(folder for folder in folders if not folder.exists())
