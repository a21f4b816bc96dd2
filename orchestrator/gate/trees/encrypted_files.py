"""Keeps what git-crypt encrypts out of commits, prompts and pull requests.

A tree of an unlocked repository holds the plaintext, as the user's checkout does.
"""

import hashlib
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from orchestrator.gate.trees.store import LINK_MODE, SUBMODULE_MODE, FileChange, GitStore
from orchestrator.system import git_crypt
from orchestrator.system.git import Git
from orchestrator.system.redaction import remember_values, telling_parts

_MOST_VALUES = 10_000
"""Each one is looked for in every text that is masked."""


class EncryptedFiles:
    def __init__(self, store: GitStore, git: Git) -> None:
        """`git` works on the tree's files, with our index."""
        self._store = store
        self._git = git
        self._plaintexts: dict[bytes, str] = {}
        """The path of each, by a digest of its content."""

    def conceal(self, clone_index: Path) -> None:
        """From here on their lines count as secrets. The clone has no key, so its git is told to
        leave these files alone, which `git stash` would otherwise replace with ciphertext."""
        if paths := self._remember_plaintexts():
            git = self._git.with_env(GIT_INDEX_FILE=str(clone_index))
            listing = "".join(f"{path}\0" for path in paths).encode(errors="surrogateescape")
            git("update-index", "--skip-worktree", "-z", "--stdin", stdin=listing)

    def without_exposed(self, parent: str, tree: str) -> tuple[str, str | None]:
        """The tree less the changes that would publish or destroy such a file, and why."""
        self._remember_plaintexts()
        files = [
            change
            for change in self._store.changes(parent, tree)
            if change.new and change.new.mode not in (LINK_MODE, SUBMODULE_MODE)
        ]
        paths = [change.path for change in files]
        encrypted = self._encrypted_in(parent, paths) | self._encrypted_in(tree, paths)
        faults = {
            change: fault
            for change in (files if encrypted or self._plaintexts else ())
            if (fault := self._fault(change, change.path in encrypted))
        }
        undone = {change.path: change.old for change in faults}
        return self._store.overlay(tree, undone), " ".join(faults.values()) or None

    def _fault(self, change: FileChange, must_be_encrypted: bool) -> str | None:
        path, blob = change.path, self._store.content(change.new)
        if blob.startswith(git_crypt.HEADER):
            on_disk = (self._git.directory / path).read_bytes()
            if on_disk != blob and on_disk.startswith(git_crypt.HEADER):
                return f"{path} was overwritten with git-crypt's ciphertext. Leave it as it was."
        elif blob and must_be_encrypted:
            return (
                f"{path} would be committed in plain, though git-crypt is to encrypt it. Either "
                "its line in .gitattributes was changed, or the repository is locked. Undo that "
                "line, or leave the file alone."
            )
        elif source := self._plaintexts.get(hashlib.sha256(blob).digest()):
            return f"{path} is a plain copy of {source}, which git-crypt encrypts. Delete it."
        return None

    def _encrypted_in(self, tree: str, paths: Collection[str]) -> set[str]:
        store = self._store
        rules = (store.text(store.entry(tree, name)) for name in git_crypt.attribute_files(paths))
        if not any(git_crypt.NAME in text for text in rules):
            return set()
        with store.index_of(tree) as git:
            return git_crypt.encrypted_among(git, paths, "--cached")

    def _remember_plaintexts(self) -> set[str]:
        """Returns the paths of the encrypted files."""
        if not self._store.decrypts:
            return set()
        paths = git_crypt.encrypted_among(self._git, self._git.fields("ls-files", "-z"))
        places = {path: self._git.directory / path for path in paths}
        contents = {
            path: place.read_bytes()
            for path, place in places.items()
            if place.is_file() and not place.is_symlink()
        }
        self._plaintexts |= {
            hashlib.sha256(content).digest(): path
            for path, content in contents.items()
            if content.strip()
        }
        values = (
            (value, f"text of {path}, which git-crypt encrypts")
            for path in sorted(contents, key=lambda path: len(contents[path]))
            if b"\0" not in contents[path] and not self._is_for_prompts(path)
            for value in telling_parts(contents[path].decode("utf-8-sig", errors="replace"))
        )
        remember_values(dict(islice(values, _MOST_VALUES)))
        return paths

    def _is_for_prompts(self, path: str) -> bool:
        """A report or a plan must reach the agent whole. Such a report counts as private."""
        project = self._store.project
        folders = {project.path(project.config.reports_dir), project.output_dir} - {project.root}
        return any(map((project.root / path).is_relative_to, folders))
