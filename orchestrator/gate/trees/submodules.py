"""Fills a tree's submodules as plain files: without a .git there, nothing planted can run.

The tree's git does not look inside them, so what a command did there is found here.
"""

import os
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.gate.trees.store import SUBMODULE_MODE, GitStore
from orchestrator.system.files import remove
from orchestrator.system.git import Git

_Stamps = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class _Filled:
    commit: str
    stamps: _Stamps
    """Of all that we wrote there. Empty if the user's checkout had nothing to give."""


class Submodules:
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

    def marks(self) -> tuple[bool, set[str]]:
        """Whether a file differs or is gone, and the topmost paths that were added."""
        found = [self._compare(path) for path in self._filled]
        return any(changed for changed, _ in found), {name for _, added in found for name in added}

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
