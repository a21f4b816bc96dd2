"""Tells a worktree or clone of the project, inside a tree, from a new project in a folder.

It only reads files. Git is never run on such a folder, whose settings an agent wrote.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from orchestrator.gate.trees.store import GitStore
from orchestrator.system.remotes import local_path, parse_address, repository_name

_OBJECT_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_ORIGIN = re.compile(r'\[remote "origin"\][^[]*?\burl *= *"?(.+?)"?\s*$', re.MULTILINE)
_BYTES_READ = 20_000
_MOST_BRANCHES_READ = 50


def second_copies(store: GitStore, tree: Path, new: Iterable[str]) -> set[str]:
    """The folders among or above these untracked paths that hold the project once more."""
    folders = {folder for path in new for folder in Path(path, "-").parents[:-1]}
    return {
        folder.as_posix()
        for folder in folders
        if (git_dir := _git_dir_of(tree / folder)) and _is_of_the_project(store, tree, git_dir)
    }


def _git_dir_of(folder: Path) -> Path | None:
    with suppress(OSError):
        if folder.is_symlink():
            return None
        if (pointer := _text(folder / ".git")).startswith("gitdir:"):
            return folder / pointer.removeprefix("gitdir:").strip()
        for place in (folder / ".git", folder):  # The second is a bare repository.
            if (place / "HEAD").is_file() and (place / "objects").is_dir():
                return place
    return None


def _is_of_the_project(store: GitStore, tree: Path, git_dir: Path) -> bool:
    is_linked_worktree = git_dir.parent.name == "worktrees"
    return is_linked_worktree or _was_cloned_from_it(store, tree, git_dir) or any(
        store.git.commit_of(name) for name in _commits_named(git_dir)
    )  # fmt: skip


def _was_cloned_from_it(store: GitStore, tree: Path, git_dir: Path) -> bool:
    """Such a clone may stand on commits that we lack: the agent's own, or the remote's latest."""
    if not (origin := _ORIGIN.search(_text(git_dir / "config"))):
        return False
    remotes = [url for key, url in store.settings.items() if re.fullmatch(r"remote\..+\.url", key)]
    root = store.project.root
    return _place(origin[1], root) in (
        _place(url, root) for url in (*remotes, str(tree), str(root))
    )


def _place(url: str, root: Path) -> str:
    if address := parse_address(url):
        return repository_name(address.host, address.path)
    with suppress(OSError, ValueError, RuntimeError):  # An agent may have written anything there.
        return str(local_path(url, root)).removesuffix("/.git")
    return url


def _commits_named(git_dir: Path) -> set[str]:
    files = [git_dir / name for name in ("HEAD", "logs/HEAD", "packed-refs", "shallow")]
    files += islice((git_dir / "refs/heads").rglob("*"), _MOST_BRANCHES_READ)
    return {name for path in files for name in _OBJECT_ID.findall(_text(path))}


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():  # A pipe would never end.
            with path.open("rb") as file:
                return file.read(_BYTES_READ).decode(errors="replace")
    return ""
