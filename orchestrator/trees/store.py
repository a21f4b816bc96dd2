"""The orchestrator's own git directory. Candidates live here until the gate accepts one."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.errors import BadEnvironment
from orchestrator.files import to_bytes
from orchestrator.git import Git, GitError
from orchestrator.project import Project

# What decides who commits, how it is signed, and how files map to blobs.
_CARRIED_SETTING = re.compile(
    r"(?:user|author|committer|gpg|i18n|filter|lfs|remote|credential|http|url|safe)\..*"
    r"|commit\.gpgsign|core\.(?:autocrlf|eol|ignorecase|precomposeunicode|sshcommand)"
)
_FALLBACK_IDENTITY = {"user.name": "compound", "user.email": "compound@localhost"}
_SIGNING_SECONDS = 60
FILE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "120000", "160000"


@dataclass(frozen=True)
class Entry:
    mode: str
    object_id: str


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry | None
    new: Entry | None


class Store:
    def __init__(self, project: Project, path: Path) -> None:
        self.path = path
        self.project = project
        self._trees: dict[str, str] = {}
        self.object_format = project.git("rev-parse", "--show-object-format")
        self.tags = project.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        # Read once and kept in memory, so that a setting planted during the run has no effect.
        pairs = [item.partition("\n") for item in project.git.fields("config", "-z", "--list")]
        listed = [(key, value if has_value else "true") for key, has_value, value in pairs]
        carried = [pair for pair in listed if _CARRIED_SETTING.fullmatch(pair[0])]
        self.settings = _FALLBACK_IDENTITY | dict(listed)
        self.excludes = _text(project.git_dir / "info/exclude") + _text(self._global_excludes())
        lfs_storage = project.git_dir / self.settings.get("lfs.storage", "lfs")
        self.lay_out(path, project.git_dir / "objects")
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

    def _global_excludes(self) -> Path:
        folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        return Path(self.settings.get("core.excludesfile", f"{folder}/git/ignore")).expanduser()

    def lay_out(self, git_dir: Path, objects: Path, head: str = "", config: str = "") -> None:
        """Makes a git directory that borrows `objects`, as gitrepository-layout(5) describes."""
        for folder in ("objects/info", "refs/heads", "info"):
            (git_dir / folder).mkdir(parents=True)
        core = "[core]\nrepositoryformatversion = 0\n"
        if self.object_format != "sha1":
            core = core.replace("0", "1") + f"[extensions]\nobjectformat = {self.object_format}\n"
        (git_dir / "config").write_bytes(to_bytes(core + config))
        (git_dir / "HEAD").write_text("ref: refs/heads/compound\n")
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        (git_dir / "info/exclude").write_bytes(to_bytes(self.excludes))
        if head:
            (git_dir / "refs/heads/compound").write_text(head + "\n")
            # Tools such as setuptools-scm take the version from the tags.
            (git_dir / "packed-refs").write_bytes(os.fsencode(self.tags and self.tags + "\n"))
        if (self.project.git_dir / "shallow").exists():
            shutil.copyfile(self.project.git_dir / "shallow", git_dir / "shallow")

    def fetch_missing_files(self, commit: str) -> None:
        """In a partial clone only the user's repository can fetch a commit's blobs."""
        if any(key.endswith(".promisor") for key in self.settings):
            empty = self.git("mktree", stdin=b"")
            self.project.git("diff", "--shortstat", "--no-ext-diff", empty, commit)

    def tree_of(self, commit: str) -> str:
        """`commit` is an object's id, never a name that could move."""
        if commit not in self._trees:
            self._trees[commit] = self.git("rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]

    def entries(self, tree: str) -> dict[str, Entry]:
        found = {}
        for item in self.git.fields("ls-tree", "-r", "-z", "--full-tree", tree):
            description, _, path = item.partition("\t")
            mode, _, object_id = description.split()
            found[path] = Entry(mode, object_id)
        return found

    def changes(self, old: str, new: str) -> list[Change]:
        items = self.git.fields("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new)
        found = []
        for description, path in zip(items[::2], items[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = description[1:].split()
            found.append(Change(path, _entry(old_mode, old_id), _entry(new_mode, new_id)))
        return found

    def text(self, entry: Entry | None) -> str:
        if entry is None or entry.mode == SUBMODULE_MODE:
            return ""
        return self.git.raw("cat-file", "blob", entry.object_id).decode(errors="replace")

    def add_text(self, text: str) -> Entry:
        return Entry(FILE_MODE, self.git("hash-object", "-w", "--stdin", stdin=to_bytes(text)))

    def overlay(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these entries put in, or taken out where None."""
        if not entries:
            return self.tree_of(tree)
        nothing = Entry("0", "0" * len(tree))
        lines = [
            f"{(entry or nothing).mode} {(entry or nothing).object_id}\t{path}\0"
            for path, entry in sorted(entries.items(), key=lambda item: item[1] is not None)
        ]
        git = self._scratch_index(tree)
        git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
        return git("write-tree")

    def patch(self, old: str, new: str, paths: Iterable[str] = ()) -> bytes:
        return self.git.raw(
            "diff-tree", "-r", "-p", "--binary", "--full-index", old, new, "--", *paths
        )

    def apply(self, tree: str, patch: bytes) -> str | None:
        """The tree with the patch applied, or None if they conflict."""
        if not patch:
            return self.tree_of(tree)
        git = self._scratch_index(tree)
        try:
            git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            return git("write-tree")
        except GitError as error:
            if "No space left" in error.stderr:
                raise
            return None

    def _scratch_index(self, tree: str) -> Git:
        git = self.git.with_env(GIT_INDEX_FILE=str(self.path / "scratch-index"))
        git("read-tree", tree)
        return git

    def draft(self, tree: str, parent: str) -> str:
        """An unsigned commit, for a tree to stand on while it is judged."""
        commit = self.git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "candidate", tree)
        self._trees[commit] = tree
        return commit

    def commit(self, tree: str, parent: str, message: str) -> str:
        sign = self.git.ask("config", "--type=bool", "commit.gpgsign") == "true"
        try:
            return replace(self.git, timeout=_SIGNING_SECONDS)(
                "commit-tree", *(["-S"] if sign else []), "-p", parent, tree,
                stdin=to_bytes(message),
            )  # fmt: skip
        except GitError as error:
            if not sign:
                raise
            raise BadEnvironment(
                f"This repository signs its commits, and signing failed: {error.stderr}",
                "Make the key usable without a prompt, for example through an agent.",
            ) from error

    def rehearse_commit(self, parent: str) -> str:
        """Better to learn before paying for any work that it could not be signed."""
        return self.commit(self.tree_of(parent), parent, "rehearsal\n")

    def hand_over(self, commit: str, parent: str) -> None:
        """Copies one commit into the user's repository, which already has its parent."""
        revisions = f"{commit}\n^{parent}\n".encode()
        pack = self.git.raw("pack-objects", "-q", "--revs", "--stdout", stdin=revisions)
        self.project.git("unpack-objects", "-q", stdin=pack)


def _config_variables(settings: list[tuple[str, str]]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for at, (key, value) in enumerate(settings):
        variables |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return variables


def _entry(mode: str, object_id: str) -> Entry | None:
    return Entry(mode, object_id) if int(mode) else None


def _text(path: Path) -> str:
    return path.read_text(errors="replace") + "\n" if path.is_file() else ""
