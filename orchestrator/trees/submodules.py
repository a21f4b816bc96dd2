"""Fills a tree's submodules as plain files: without a .git there, nothing planted can run."""

from pathlib import Path

from orchestrator.files import remove
from orchestrator.git import Git
from orchestrator.trees.objects import SUBMODULE_MODE
from orchestrator.trees.store import Store


class Submodules:
    def __init__(self, store: Store, tree: Path) -> None:
        self._store = store
        self._tree = tree
        self._filled: dict[str, str] = {}

    def fill(self, commit: str) -> None:
        """From the user's copies."""
        for path, entry in self._store.entries(commit).items():
            if entry.mode == SUBMODULE_MODE and self._filled.get(path) != entry.object_id:
                self._export(path, entry.object_id)
                self._filled[path] = entry.object_id

    def _export(self, path: str, commit: str) -> None:
        project, index = self._store.project, self._tree.with_name(".submodule-index")
        source = Git(project.root / path, {"GIT_INDEX_FILE": str(index)})
        if not (project.root / path / ".git").exists() or not source.commit_of(commit):
            project.notify(
                f"Submodule {path} stays empty, since your checkout lacks its commit. "
                "If the checks need it, run `git submodule update --init --recursive`."
            )
            return
        remove(self._tree / path)
        source("read-tree", commit)
        source("checkout-index", "-af", f"--prefix={self._tree / path}/")
        for item in source.fields("ls-files", "-zs"):
            if item.startswith(SUBMODULE_MODE):
                self._export(f"{path}/{item.partition(chr(9))[2]}", item.split()[1])
