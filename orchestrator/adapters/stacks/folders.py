"""Finds the folders of a repository that may be projects of their own."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

_NO_PROJECTS = {
    "node_modules", "vendor", "venv", "env", "target", "build", "dist", "third_party", "deps",
    "docs", "doc", "website", "examples", "example", "samples", "demo", "templates", "benchmarks",
    "scripts", "tools", "tests", "test", "spec", "e2e", "fixtures", "testdata", "android", "ios",
}  # fmt: skip
_NOT_ITS_OWN = {"node_modules", "vendor", "venv", "env", "target", "build", "dist", "site-packages"}
_HOLDS_PROJECTS = {"packages", "apps", "services", "libs", "modules", "crates"}


def project_folders(root: Path) -> list[str]:
    """The root, which is ".", the folders in it, and those in a folder such as packages/."""
    found = ["."]
    for folder in _subfolders(root):
        below = _subfolders(folder) if folder.name in _HOLDS_PROJECTS else []
        found += [path.relative_to(root).as_posix() for path in (folder, *below)]
    return found


def _subfolders(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.glob("*/"))
        if path.name[0] not in ".-"
        and path.name.lower() not in _NO_PROJECTS
        # A fresh tree has neither a submodule's files nor those of another clone.
        and not (path.is_symlink() or (path / ".git").exists())
    ]


def files_in(folder: Path, manifests: Collection[str] = (), depth: int = 6) -> Iterator[Path]:
    """Without dependencies, build output, and the projects below that have such a manifest."""
    for place, folders, files in os.walk(folder):
        here = Path(place)
        is_another_project = here != folder and any(name in files for name in manifests)
        if is_another_project or len(here.relative_to(folder).parts) >= depth:
            folders.clear()
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _NOT_ITS_OWN)
        yield from () if is_another_project else (here / name for name in sorted(files))
