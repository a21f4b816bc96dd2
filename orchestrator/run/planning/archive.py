"""Writes a plan into the checkout. What lay there before is archived, never overwritten."""

import shutil
import time
from pathlib import Path

from orchestrator.adapters.stacks import manifests
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.system.files import write_text
from orchestrator.system.jsonedit import BOM
from orchestrator.system.project import Project
from orchestrator.system.text import numbered, slug


def save_in_checkout(project: Project, files: dict[Path, str]) -> Path | None:
    """Returns the archive's folder, if one was needed."""
    replaced = [path for path in files if path.exists() and text_of(path) != _as_read(files[path])]
    folder = _archive_folder(project, replaced) if replaced else None
    if folder:
        folder.mkdir(parents=True)
        progress = project.output_dir / "progress.txt"
        for path in [*replaced, *([progress] if progress.exists() else [])]:
            shutil.copy2(path, folder / path.name)
    for path, text in files.items():
        write_text(path, text)
    return folder


def _as_read(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n")


def _archive_folder(project: Project, replaced: list[Path]) -> Path:
    plan = next((path for path in replaced if path.suffix == ".json"), replaced[0])
    old_branch = str(manifests.read(plan).get("branchName") or "plan")
    name = f"{time.strftime('%Y-%m-%d')}-{slug(old_branch.split('/', 1)[-1])}"
    folders = (project.output_dir / "archive" / each for each in numbered(name))
    return next(folder for folder in folders if not folder.exists())
