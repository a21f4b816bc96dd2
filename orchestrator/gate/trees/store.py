"""The orchestrator's own git directory. Candidates live here until the gate accepts one."""

import hashlib
import os
import re
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.gate.trees.layout import lay_out
from orchestrator.system.commits import hand_over
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import expand_home, to_bytes
from orchestrator.system.git import Git, GitError
from orchestrator.system.project import Project

FILE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "120000", "160000"
_FOLDER = b"40000"
_MOST_ITEMS_KEPT = 60_000

_Item = tuple[bytes, bytes]
"""A mode, and an object's id in binary."""


@dataclass(frozen=True)
class TreeEntry:
    mode: str
    object_id: str


@dataclass(frozen=True)
class FileChange:
    path: str
    old: TreeEntry | None
    new: TreeEntry | None


class Objects:
    def __init__(self, git: Git, folder: Path, hash_name: str) -> None:
        self._git = git
        self._folder = folder
        self._hash_name = hash_name
        id_bytes = hashlib.new(hash_name, usedforsecurity=False).digest_size
        self._item = re.compile(rb"0*(\d+) ([^\0]+)\0(.{%d})" % id_bytes, re.DOTALL)
        self._listings: dict[str, dict[bytes, _Item]] = {}
        self._items_kept = 0
        self._trees: dict[str, str] = {}
        self._written: set[str] = set()
        self.changes = lru_cache(16)(self._changes)

    def read(self, name: str) -> bytes:
        if (found := self._git.object(name)) is None:
            raise GitError(["cat-file"], f"the object {name} is missing")
        return found.content

    def write(self, kind: str, content: bytes) -> str:
        whole = b"%s %d\0%s" % (kind.encode(), len(content), content)
        object_id = hashlib.new(self._hash_name, whole, usedforsecurity=False).hexdigest()
        if object_id not in self._written:
            path = self._folder / object_id[:2] / object_id[2:]
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                partial = path.with_name(f"tmp_obj_{threading.get_ident()}")
                partial.write_bytes(zlib.compress(whole, 1))
                partial.rename(path)
            self._written.add(object_id)
        return object_id

    def tree_of(self, name: str) -> str:
        """`name` is the id of a commit or a tree, never a name that could move."""
        if name not in self._trees:
            if (found := self._git.object(f"{name}^{{tree}}")) is None:
                raise GitError(["cat-file"], f"the object {name} is missing")
            self._trees[name] = found.id
        return self._trees[name]

    def entry(self, tree: str, path: str) -> TreeEntry | None:
        """None for a folder too."""
        item: _Item | None = (_FOLDER, bytes.fromhex(self.tree_of(tree)))
        for name in os.fsencode(path).split(b"/"):
            item = self._listing(_as_folder(item)).get(name)
        return _as_file(item)

    def _changes(self, old: str, new: str) -> tuple[FileChange, ...]:
        found = self._differences(self.tree_of(old), self.tree_of(new), b"")
        return tuple(sorted(found, key=lambda change: os.fsencode(change.path)))

    def _differences(self, old: str, new: str, prefix: bytes) -> Iterator[FileChange]:
        if old == new:
            return
        before, after = self._listing(old), self._listing(new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            one, other = before.get(name), after.get(name)
            if (was := _as_file(one)) != (now := _as_file(other)):
                yield FileChange(os.fsdecode(prefix + name), was, now)
            yield from self._differences(_as_folder(one), _as_folder(other), prefix + name + b"/")

    def overlay(self, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """The tree with these entries put in, or taken out where None. An entry replaces a
        folder of its name, and a file that is where it needs a folder."""
        edits = {os.fsencode(p): e for p, e in entries.items() if ".git" not in p.split("/")}
        if not edits:
            return self.tree_of(tree)
        edited = self._edit(self.tree_of(tree), edits) or self.write("tree", b"")
        self._trees[edited] = edited
        return edited

    def _edit(self, tree: str, edits: Mapping[bytes, TreeEntry | None]) -> str:
        """Empty if nothing is left."""
        listing = dict(self._listing(tree))
        below: dict[bytes, dict[bytes, TreeEntry | None]] = {}
        for path, entry in edits.items():
            name, _, rest = path.partition(b"/")
            if rest:
                below.setdefault(name, {})[rest] = entry
            elif entry:
                listing[name] = (entry.mode.encode(), bytes.fromhex(entry.object_id))
            elif _as_file(listing.get(name)):
                del listing[name]
        for name, inner in below.items():
            folder = _as_folder(listing.get(name))
            if edited := self._edit(folder, inner):
                listing[name] = (_FOLDER, bytes.fromhex(edited))
            elif folder:
                del listing[name]
        if not listing:
            return ""
        names = sorted(listing, key=lambda n: n + b"/" if listing[n][0] == _FOLDER else n)
        items = [b"%s %s\0%s" % (listing[name][0], name, listing[name][1]) for name in names]
        written = self.write("tree", b"".join(items))
        self._remember(written, listing)
        return written

    def _listing(self, tree: str) -> dict[bytes, _Item]:
        listing = self._listings.get(tree) if tree else {}
        if listing is None:
            items = self._item.findall(self.read(tree))
            listing = {name: (mode, raw_id) for mode, name, raw_id in items}
            self._remember(tree, listing)
        return listing

    def _remember(self, tree: str, listing: dict[bytes, _Item]) -> None:
        if self._items_kept > _MOST_ITEMS_KEPT:
            self._listings, self._items_kept = {}, 0
        self._listings[tree] = listing
        self._items_kept += len(listing)


def _as_folder(item: _Item | None) -> str:
    return item[1].hex() if item and item[0] == _FOLDER else ""


def _as_file(item: _Item | None) -> TreeEntry | None:
    if item is None or item[0] == _FOLDER:
        return None
    # Early versions of git wrote this mode, which later ones read as an ordinary file's.
    return TreeEntry(FILE_MODE if item[0] == b"100664" else item[0].decode(), item[1].hex())


# What decides who commits, how it is signed, and how files map to blobs.
_CARRIED_SETTING = re.compile(
    r"(?:user|author|committer|gpg|i18n|filter|lfs|remote|credential|http|url|safe)\..*"
    r"|commit\.gpgsign|core\.(?:autocrlf|eol|ignorecase|precomposeunicode|sshcommand)"
)
_FALLBACK_IDENTITY = {"user.name": "compound", "user.email": "compound@localhost"}
_SIGNING_SECONDS = 60


class GitStore:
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

    def entry(self, tree: str, path: str) -> TreeEntry | None:
        return self._objects.entry(tree, path)

    def entries(self, tree: str) -> dict[str, TreeEntry]:
        found = {}
        for item in self.git.fields("ls-tree", "-r", "-z", "--full-tree", tree):
            description, _, path = item.partition("\t")
            mode, _, object_id = description.split()
            found[path] = TreeEntry(mode, object_id)
        return found

    def changes(self, old: str, new: str) -> list[FileChange]:
        return list(self._objects.changes(self.tree_of(old), self.tree_of(new)))

    def content(self, entry: TreeEntry | None) -> bytes:
        if entry is None or entry.mode == SUBMODULE_MODE:
            return b""
        return self._objects.read(entry.object_id)

    def text(self, entry: TreeEntry | None) -> str:
        return self.content(entry).decode(errors="replace")

    def add(self, content: bytes, mode: str = FILE_MODE) -> TreeEntry:
        return TreeEntry(mode, self._objects.write("blob", content))

    def add_text(self, text: str) -> TreeEntry:
        return self.add(to_bytes(text))

    def overlay(self, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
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
