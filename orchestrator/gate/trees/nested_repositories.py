"""Repositories inside a tree: the project's submodules, and second copies of the project.

Git is never run in one of them, since an agent may have written its settings.
"""

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from orchestrator.gate.trees.store import SUBMODULE_MODE, GitStore
from orchestrator.system.files import remove
from orchestrator.system.git import Git
from orchestrator.system.remotes import local_path, parse_address, repository_name

_OBJECT_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_ORIGIN = re.compile(r'\[remote "origin"\][^[]*?\burl *= *"?(.+?)"?\s*$', re.MULTILINE)
_BYTES_READ = 20_000
_MOST_BRANCHES_READ = 50

_Stamps = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class _Filled:
    commit: str
    stamps: _Stamps
    """Of all that we wrote there. Empty if the user's checkout had nothing to give."""


class Submodules:
    """Fills them as plain files, with no .git. The tree's git does not look inside a submodule,
    so what a command did there is found by comparing the files' sizes and times."""

    def __init__(self, store: GitStore, tree: Path) -> None:
        self._store = store
        self._tree = tree
        self._filled: dict[str, _Filled] = {}

    def drop_all_but(self, commit: str) -> None:
        """Git would leave the files of one that this commit lacks, or has at another version."""
        for path, filled in list(self._filled.items()):
            entry = self._store.entry(commit, path)
            if not (entry and entry.object_id == filled.commit):
                if self._is_in_place(path):
                    remove(self._tree / path)
                del self._filled[path]

    def fill(self, commit: str, kept: Collection[str]) -> None:
        """From the user's copies. Of what was added since, only `kept` stays."""
        for path, entry in self._store.entries(commit).items():
            if entry.mode != SUBMODULE_MODE:
                continue
            changed, added = self._compare(path) if path in self._filled else (True, set[str]())
            for name in added.difference(kept):
                remove(self._tree / name)
            if changed:
                files = self._export(path, entry.object_id)
                ours = {*files, *(str(up) for name in files for up in Path(name).parents)}
                found = self._walk(path, ours) if files else ()
                stamps = {name: stamp for name, stamp in found if name in ours}
                self._filled[path] = _Filled(entry.object_id, stamps)

    def additions(self) -> set[str]:
        """The topmost paths that were added."""
        return {name for path in self._filled for name in self._compare(path)[1]}

    def _compare(self, path: str) -> tuple[bool, set[str]]:
        stamps = self._filled[path].stamps
        now = dict(self._walk(path, stamps)) if stamps and self._is_in_place(path) else {}
        return not stamps.items() <= now.items(), now.keys() - stamps.keys()

    def _is_in_place(self, path: str) -> bool:
        """Not gone, and not beyond a link."""
        place = self._tree / path
        return place.is_dir() and os.path.realpath(place) == str(self._tree.resolve() / path)

    def _walk(self, folder: str, known: Collection[str]) -> Iterator[tuple[str, tuple[int, ...]]]:
        for found in list(os.scandir(self._tree / folder)):
            name, facts = f"{folder}/{found.name}", found.stat(follow_symlinks=False)
            if not stat.S_ISDIR(facts.st_mode):
                yield name, (facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
                continue
            yield name, ()
            if name in known:
                yield from self._walk(name, known)

    def _export(self, path: str, commit: str) -> list[str]:
        """Returns the paths that it wrote."""
        project, index = self._store.project, self._tree.with_name(".submodule-index")
        source = Git(project.root / path, {"GIT_INDEX_FILE": str(index)})
        if not (project.root / path / ".git").exists() or not source.commit_of(commit):
            project.notify(
                f"Submodule {path} stays empty, since your checkout lacks its commit. "
                "If the checks need it, run `git submodule update --init --recursive`."
            )
            return []
        if not self._is_in_place(path):
            remove(self._tree / path)
        source("read-tree", commit)
        source("checkout-index", "-af", f"--prefix={self._tree / path}/")
        files = []
        for item in source.fields("ls-files", "-zs"):
            name = f"{path}/{item.partition(chr(9))[2]}"
            is_nested = item.startswith(SUBMODULE_MODE)
            files += self._export(name, item.split()[1]) if is_nested else [name]
        return files


def second_copies(store: GitStore, tree: Path, new: Iterable[str]) -> set[str]:
    """The folders among or above these untracked paths that are a worktree or clone of the
    project. A new project in a folder is none."""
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
    return (
        is_linked_worktree
        or _was_cloned_from_it(store, tree, git_dir)
        or any(store.git.commit_of(name) for name in _commits_named(git_dir))
    )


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
