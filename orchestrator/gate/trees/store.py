"""The orchestrator's own git directory. Candidates live here until the gate accepts one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.system import git_crypt
from orchestrator.system.commits import OWN_IDENTITY, hand_over
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import expand_home, remove, to_bytes
from orchestrator.system.git import Git, GitError
from orchestrator.system.gitpipe import GitObject
from orchestrator.system.project import Project

FILE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "120000", "160000"
_FOLDER_MODE = "40000"
# What decides who commits, how it is signed, and how files map to blobs.
_CARRIED_SETTING = re.compile(
    r"(?:user|author|committer|gpg|i18n|filter|lfs|remote|credential|http|url|safe)\..*"
    r"|commit\.gpgsign|core\.(?:autocrlf|eol|ignorecase|precomposeunicode|sshcommand)"
)
_FALLBACK_IDENTITY = {"user.name": "compound", "user.email": "compound@localhost"}
_SIGNING_SECONDS = 60


@dataclass(frozen=True)
class TreeEntry:
    mode: str
    object_id: str


@dataclass(frozen=True)
class FileChange:
    path: str
    old: TreeEntry | None
    new: TreeEntry | None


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
        write_git_dir(path, self.git_files(project.git_dir / "objects"))
        keys = git_crypt.key_folders(project.git_dir)
        self.decrypts = bool(keys)
        """Whether git-crypt is unlocked. Its filter looks for the key in our git directory."""
        if keys:
            (path / git_crypt.NAME).symlink_to(keys[0])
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
        self._reader = _TreeReader(self.git)
        self._fetched: set[str] = set()
        self._drafts: dict[tuple[str, str], str] = {}

    def _global_excludes(self) -> Path:
        folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        return expand_home(self.settings.get("core.excludesfile", f"{folder}/git/ignore"))

    def git_files(self, objects: Path, head: str = "", config: str = "") -> dict[str, bytes]:
        """The files of a git directory that borrows `objects`, as gitrepository-layout(5)
        describes."""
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
            empty = self.empty_tree
            self.project.git.supervised("diff", "--shortstat", "--no-ext-diff", empty, commit)
            self._fetched.add(commit)

    @cached_property
    def empty_tree(self) -> str:
        return self.git("hash-object", "-w", "-t", "tree", "--stdin", stdin=b"")

    def tree_of(self, commit: str) -> str:
        """`commit` is an object's id, never a name that could move."""
        return self._reader.tree_of(commit)

    def entry(self, tree: str, path: str) -> TreeEntry | None:
        """None for a folder too."""
        return self._reader.entry(self.tree_of(tree), path)

    def entries(self, tree: str) -> dict[str, TreeEntry]:
        found = {}
        for item in self.git.fields("ls-tree", "-r", "-z", "--full-tree", tree):
            description, _, path = item.partition("\t")
            mode, _, object_id = description.split()
            found[path] = TreeEntry(mode, object_id)
        return found

    def changes(self, old: str, new: str) -> list[FileChange]:
        found = self._reader.changes(self.tree_of(old), self.tree_of(new))
        return sorted(found, key=lambda change: os.fsencode(change.path))

    def content(self, entry: TreeEntry | None) -> bytes:
        if entry is None or entry.mode == SUBMODULE_MODE:
            return b""
        return _required_object(self.git, entry.object_id).content

    def text(self, entry: TreeEntry | None) -> str:
        return self.content(entry).decode(errors="replace")

    def add(self, content: bytes, mode: str = FILE_MODE) -> TreeEntry:
        return TreeEntry(mode, self.git("hash-object", "-w", "--stdin", stdin=content))

    def texts(self, change: FileChange) -> tuple[str, str]:
        return self.text(change.old), self.text(change.new)

    def add_text(self, text: str, like: TreeEntry | None = None) -> TreeEntry:
        """It gets the mode of `like`, so that a script stays executable."""
        return self.add(to_bytes(text), like.mode if like else FILE_MODE)

    def overlay(self, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """The tree with these entries put in, or taken out where None. An entry replaces a
        folder of its name, and a file that is where it needs a folder."""
        tree = self.tree_of(tree)
        if all(self.entry(tree, path) == entry for path, entry in entries.items()):
            return tree
        removal = TreeEntry("0", "0" * len(tree))
        lines = [
            f"{(entry or removal).mode} {(entry or removal).object_id}\t{path}\0"
            for path, entry in sorted(entries.items())
        ]
        with self.index_of(tree) as git:
            git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
            return git("write-tree", "--missing-ok")  # A partial clone lacks some blobs.

    def patch(self, old: str, new: str, paths: Iterable[str] = (), binary: bool = True) -> bytes:
        """Without `binary` it is for reading, and may not apply."""
        how = ("--binary", "--full-index") if binary else ("--find-renames",)
        return self.git.raw("diff-tree", "-r", "-p", *how, old, new, "--", *paths)

    def apply(self, tree: str, patch: bytes) -> str | None:
        """The tree with the patch applied, or None if they conflict."""
        if not patch:
            return self.tree_of(tree)
        with self.index_of(tree) as git:
            try:
                git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
                return git("write-tree")
            except GitError as error:
                if is_disk_full(error):
                    raise
                return None

    @contextmanager
    def index_of(self, tree: str) -> Iterator[Git]:
        """Git with an index of its own, so that threads do not meet, and in an empty folder,
        since even `apply --cached` checks out a file that both sides added."""
        with TemporaryDirectory(dir=self.path) as scratch:
            (folder := Path(scratch, "files")).mkdir()
            git = replace(self.git, directory=folder).with_env(GIT_INDEX_FILE=f"{scratch}/index")
            git("read-tree", tree)
            yield git

    def draft(self, tree: str, parent: str) -> str:
        """An unsigned commit, for a tree to stand on while it is judged."""
        if (tree, parent) not in self._drafts:
            git = self.git.with_env(**OWN_IDENTITY)
            self._drafts[tree, parent] = git("commit-tree", "-m", "candidate", "-p", parent, tree)
        return self._drafts[tree, parent]

    def variant(self, commit: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """A draft on top of the commit, with these entries. If none differs, the commit itself."""
        tree = self.overlay(commit, entries)
        return commit if tree == self.tree_of(commit) else self.draft(tree, commit)

    def with_texts(self, commit: str, texts: Mapping[str, str]) -> str:
        """A variant in which the files at these paths have these texts."""
        entries = {
            path: self.add_text(text, like=self.entry(commit, path)) for path, text in texts.items()
        }
        return self.variant(commit, entries)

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
        """Shows that commits can be signed, before any work is paid for."""
        return self.commit(self.tree_of(parent), parent, "rehearsal\n")

    def hand_over(self, commit: str, *parents: str) -> None:
        """Copies one commit into the user's repository, which already has its parents."""
        hand_over(self.project, self.git, commit, parents)


def is_disk_full(error: GitError) -> bool:
    """Then the failure is the machine's, and must not count against the work."""
    return "No space left" in error.stderr


def write_git_dir(git_dir: Path, files: Mapping[str, bytes]) -> None:
    """Makes it hold exactly these files, whatever a command has left there."""
    remove(git_dir)
    for folder in ("", "info", "objects/info", "refs/heads"):
        (git_dir / folder).mkdir(parents=True)
    for name, content in files.items():
        with (git_dir / name).open("xb") as file:
            file.write(content)


class _TreeReader:
    """Looks into trees through git's one `cat-file` process.

    `git diff-tree` and `git ls-tree` would do, at seven more processes for each task. The loop's
    budget for its own time, which benchmarks/speed.py measures, has no room for them.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        # An object never changes, so an answer about it stays true.
        self.tree_of = cache(self._find_tree)
        self._listing = lru_cache(64)(self._read_listing)

    def entry(self, tree: str, path: str) -> TreeEntry | None:
        *folders, name = path.split("/")
        listing = self._listing(tree)
        for folder in folders:
            listing = self._listing(_folder_id(listing.get(folder)))
        return _file_only(listing.get(name))

    def changes(self, old: str | None, new: str | None, prefix: str = "") -> Iterator[FileChange]:
        if old == new:
            return
        before, after = self._listing(old), self._listing(new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            was, now = before.get(name), after.get(name)
            if _file_only(was) != _file_only(now):
                yield FileChange(prefix + name, _file_only(was), _file_only(now))
            yield from self.changes(_folder_id(was), _folder_id(now), f"{prefix}{name}/")

    def _find_tree(self, commit: str) -> str:
        return _required_object(self._git, f"{commit}^{{tree}}").id

    def _read_listing(self, tree: str | None) -> dict[str, TreeEntry]:
        """Each item is a mode, a space, a name, a NUL, and an object's id in binary."""
        if tree is None:
            return {}
        item = re.compile(rb"0*(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), re.DOTALL)
        return {
            # Early versions of git wrote 100664, which later ones read as an ordinary file's mode.
            os.fsdecode(name): TreeEntry(mode.decode().replace("100664", FILE_MODE), raw_id.hex())
            for mode, name, raw_id in item.findall(_required_object(self._git, tree).content)
        }


def _folder_id(entry: TreeEntry | None) -> str | None:
    return entry.object_id if entry and entry.mode == _FOLDER_MODE else None


def _file_only(entry: TreeEntry | None) -> TreeEntry | None:
    return None if _folder_id(entry) else entry


def _required_object(git: Git, name: str) -> GitObject:
    if (found := git.object(name)) is None:
        raise GitError(["cat-file"], f"the object {name} is missing")
    return found


def _config_variables(settings: list[tuple[str, str]]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for at, (key, value) in enumerate(settings):
        variables |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return variables


def _text(path: Path) -> str:
    return path.read_text(errors="replace") + "\n" if path.is_file() else ""
