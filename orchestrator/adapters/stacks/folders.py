"""Finds the folders of a repository that may be projects of their own."""

from pathlib import Path

_NO_PROJECTS = {
    "node_modules", "vendor", "venv", "env", "target", "build", "dist", "third_party", "deps",
    "docs", "doc", "website", "examples", "example", "samples", "demo", "templates", "benchmarks",
    "scripts", "tools", "tests", "test", "spec", "e2e", "fixtures", "testdata",
}  # fmt: skip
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
