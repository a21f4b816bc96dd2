"""The orchestrator's own git directory. Candidates live here until the gate accepts one."""

import os
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.gate.trees.layout import lay_out
from orchestrator.gate.trees.objects import FILE_MODE, SUBMODULE_MODE, Objects
from orchestrator.gate.trees.objects import Change as Change
from orchestrator.gate.trees.objects import Entry as Entry
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import expand_home, to_bytes
from orchestrator.system.git import Git, GitError
from orchestrator.system.handover import hand_over
from orchestrator.system.project import Project

# What decides who commits, how it is signed, and how files map to blobs.
_CARRIED_SETTING = re.compile(
    r"(?:user|author|committer|gpg|i18n|filter|lfs|remote|credential|http|url|safe)\..*"
    r"|commit\.gpgsign|core\.(?:autocrlf|eol|ignorecase|precomposeunicode|sshcommand)"
)
_FALLBACK_IDENTITY = {"user.name": "compound", "user.email": "compound@localhost"}
_SIGNING_SECONDS = 60


class Store:
    def __init__(self, project: Project, path: Path) -> None:
        self.path = path
        self.project = project
        self.object_format = project.git("rev-parse", "--show-object-format")
        self.tags = project.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        # Read once and kept in memory, so that a setting planted during the run has no effect.
        pairs = [item.partition("\n") for item in project.git.fields("config", "-z", "--list")]
        listed = [(key, value if has_value else "true") for key, has_value, value in pairs]
        carried = [pair for pair in listed if _CARRIED_SETTING.fullmatch(pair[0])]
        self.settings = _FALLBACK_IDENTITY | dict(listed)
        self.excludes = _text(project.git_dir / "info/exclude") + _text(self._global_excludes())
        lfs_storage = project.git_dir / self.settings.get("lfs.storage", "lfs")
        lay_out(path, self.git_files(project.git_dir / "objects"))
        self.git = Git(
            project.root,
            {
                "GIT_DIR": str(path),
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_LITERAL_PATHSPECS": "1",
                **_config_variables(
                    [*_FALLBACK_IDENTITY.items(), *carried, ("lfs.storage", str(lfs_storage))]
                ),
            },
        )
        self._objects = Objects(self.git, path / "objects", self.object_format)
        self._fetched: set[str] = set()

    def _global_excludes(self) -> Path:
        folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        return expand_home(self.settings.get("core.excludesfile", f"{folder}/git/ignore"))

    def git_files(self, objects: Path, head: str = "", config: str = "") -> dict[str, bytes]:
        """Of a git directory that borrows `objects`, as gitrepository-layout(5) describes."""
        core = "[core]\nrepositoryformatversion = 0\n"
        if self.object_format != "sha1":
            core = core.replace("0", "1") + f"[extensions]\nobjectformat = {self.object_format}\n"
        files = {
            "config": to_bytes(core + config),
            "HEAD": b"ref: refs/heads/compound\n",
            "objects/info/alternates": os.fsencode(objects) + b"\n",
            "info/exclude": to_bytes(self.excludes),
        }
        if head:
            files["refs/heads/compound"] = f"{head}\n".encode()
            # Tools such as setuptools-scm take the version from the tags.
            files["packed-refs"] = os.fsencode(self.tags and self.tags + "\n")
        if (shallow := self.project.git_dir / "shallow").exists():
            files["shallow"] = shallow.read_bytes()
        return files

    def fetch_missing_files(self, commit: str) -> None:
        """In a partial clone only the user's repository can fetch a commit's blobs."""
        if commit not in self._fetched and any(key.endswith(".promisor") for key in self.settings):
            empty = self._objects.write("tree", b"")
            self.project.git.supervised("diff", "--shortstat", "--no-ext-diff", empty, commit)
            self._fetched.add(commit)

    def tree_of(self, commit: str) -> str:
        """`commit` is an object's id, never a name that could move."""
        return self._objects.tree_of(commit)

    def entry(self, tree: str, path: str) -> Entry | None:
        return self._objects.entry(tree, path)

    def entries(self, tree: str) -> dict[str, Entry]:
        found = {}
        for item in self.git.fields("ls-tree", "-r", "-z", "--full-tree", tree):
            description, _, path = item.partition("\t")
            mode, _, object_id = description.split()
            found[path] = Entry(mode, object_id)
        return found

    def changes(self, old: str, new: str) -> list[Change]:
        return list(self._objects.changes(self.tree_of(old), self.tree_of(new)))

    def content(self, entry: Entry | None) -> bytes:
        if entry is None or entry.mode == SUBMODULE_MODE:
            return b""
        return self._objects.read(entry.object_id)

    def text(self, entry: Entry | None) -> str:
        return self.content(entry).decode(errors="replace")

    def add(self, content: bytes, mode: str = FILE_MODE) -> Entry:
        return Entry(mode, self._objects.write("blob", content))

    def add_text(self, text: str) -> Entry:
        return self.add(to_bytes(text))

    def overlay(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these entries put in, or taken out where None."""
        return self._objects.overlay(tree, entries)

    def patch(self, old: str, new: str, paths: Iterable[str] = (), binary: bool = True) -> bytes:
        """Without `binary` it is for reading, and may not apply."""
        how = ("--binary", "--full-index") if binary else ("--find-renames",)
        return self.git.raw("diff-tree", "-r", "-p", *how, old, new, "--", *paths)

    def apply(self, tree: str, patch: bytes) -> str | None:
        """The tree with the patch applied, or None if they conflict."""
        if not patch:
            return self.tree_of(tree)
        # Even with --cached, git checks out a file that both sides added, wherever it stands.
        with TemporaryDirectory(dir=self.path) as scratch:
            (folder := Path(scratch, "files")).mkdir()
            git = replace(self.git, directory=folder).with_env(GIT_INDEX_FILE=f"{scratch}/index")
            git("read-tree", tree)
            try:
                git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
                return git("write-tree")
            except GitError as error:
                if "No space left" in error.stderr:
                    raise
                return None

    def draft(self, tree: str, parent: str) -> str:
        """An unsigned commit, for a tree to stand on while it is judged."""
        who = f"compound <compound@localhost> {int(time.time())} +0000"
        text = f"tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n\ncandidate\n"
        return self._objects.write("commit", text.encode())

    @cached_property
    def _signs(self) -> bool:
        is_set = "commit.gpgsign" in self.settings
        return is_set and self.git.ask("config", "--type=bool", "commit.gpgsign") == "true"

    def commit(self, tree: str, parent: str, message: str, merged: str | None = None) -> str:
        """`merged` is a second parent."""
        command = ["commit-tree", "-p", parent, *(["-p", merged] if merged else []), tree]
        if not self._signs:
            return self.git(*command, stdin=to_bytes(message))
        (self.path / "message").write_bytes(to_bytes(message))
        try:
            git = replace(self.git, timeout=_SIGNING_SECONDS)
            return git.supervised(*command, "-S", "-F", str(self.path / "message"))
        except GitError as error:
            raise BadEnvironment(
                f"This repository signs its commits, and signing failed: {error.stderr}",
                "Make the key usable without a prompt, for example through an agent.",
            ) from error

    def rehearse_commit(self, parent: str) -> str:
        """Better to learn before paying for any work that it could not be signed."""
        return self.commit(self.tree_of(parent), parent, "rehearsal\n")

    def hand_over(self, commit: str, *parents: str) -> None:
        """Copies one commit into the user's repository, which already has its parents."""
        hand_over(self.project, self.git, commit, parents)


def _config_variables(settings: list[tuple[str, str]]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for at, (key, value) in enumerate(settings):
        variables |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return variables


def _text(path: Path) -> str:
    return path.read_text(errors="replace") + "\n" if path.is_file() else ""
