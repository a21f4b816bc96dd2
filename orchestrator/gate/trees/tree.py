"""The files of one private tree: put a commit there, and take a snapshot of what it became."""

import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from orchestrator.gate.trees.encrypted_files import EncryptedFiles
from orchestrator.gate.trees.letter_case import respelled, restore_spelling
from orchestrator.gate.trees.nested_repositories import Submodules, second_copies
from orchestrator.gate.trees.store import SUBMODULE_MODE, GitStore, write_git_dir
from orchestrator.system.files import open_up, remove, to_bytes
from orchestrator.system.generated_files import ATTRIBUTES_FILE, differ_only_in_marks
from orchestrator.system.git import Git, GitError

# Left by tools as they run. A project without a .gitignore does not want them committed either.
_TOOL_FILES = (
    "__pycache__/", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage",
    "node_modules/", ".venv/", ".DS_Store",
)  # fmt: skip
_CHANGE_TO_FILE_LIMIT = 4
"""All new and changed files together may be this many times as large as one."""


class _Status(NamedTuple):
    """How the files differ from the index."""

    changed: bool
    """A tracked file differs, or is gone."""
    added: list[str]


class KeptOut(NamedTuple):
    """Why a snapshot lacks some of the changes."""

    kind: Literal["size", "secret"]
    summary: str


class Tree:
    def __init__(self, store: GitStore, home: Path) -> None:
        """`home` holds the tree, and beside it whatever else belongs to it."""
        self.store = store
        self.home = home
        self.path = home / store.project.root.name
        self.commit = ""
        self.kept: set[str] = set()
        """Untracked paths that setup made or we copied. They survive a reset, and stay out of
        snapshots."""
        self.is_pristine = False
        """Nothing has run in it since its reset."""
        self.indexed = ""
        """The git tree that our index holds."""
        self._status: _Status | None = None
        self._rewritten: list[str] = []
        """Files that our index has from a check. A checkout may give them other line ends."""
        self._index = home.with_name(f"{home.name}.index")  # Out of the agent's reach.
        self._submodules = Submodules(store, self.path)
        self._git = Git(self.path, store.git.env).with_env(
            GIT_WORK_TREE=str(self.path), GIT_INDEX_FILE=str(self._index)
        )
        self._encrypted = EncryptedFiles(store, self._git)
        self._ignores_case = store.settings.get("core.ignorecase") == "true"

    def reset(self, commit: str) -> None:
        """Leaves exactly the commit and the kept paths, in a clone that has no remote."""
        try:
            self._reset_files(commit)
        except (GitError, PermissionError):  # A command may have left a read-only folder.
            open_up(self.path)
            self.note_use()
            self._reset_files(commit)
        self._status = None
        self.commit = commit
        self._make_clone(commit)
        self.is_pristine = True

    def _reset_files(self, commit: str) -> None:
        self._restore_spelling()
        is_there = self.indexed == self.store.tree_of(commit) and not self._rewritten
        status = self._current_status() if is_there else self._status
        self._submodules.drop_all_but(commit)
        if not (is_there and status and not status.changed):
            self.put_files(commit)
        if status is None or status.changed or status.added:
            self._git("clean", "-ffdxq", *self._excluding_kept())
        if (self.path / ".gitmodules").exists():
            self._submodules.fill(commit, self.kept)

    def note_use(self) -> None:
        """Call it before anything writes in the tree: what is known of its files is dropped."""
        self.is_pristine, self._status = False, None

    def put_files(self, tree: str) -> None:
        """Sets the tracked files, and leaves the clone and all else as they are."""
        self._ensure_folder()
        self.note_use()
        for path in filter(self._is_file, self._rewritten):
            remove(self.path / path)
        self._rewritten = []
        changes = self.store.changes(self.indexed, tree) if self.indexed else []
        rules = (change for change in changes if change.path.endswith(ATTRIBUTES_FILE))
        if not all(differ_only_in_marks(*self.store.texts(change)) for change in rules):
            self._git("read-tree", self.indexed)  # So that each file is written by the new rules.
        self._git("read-tree", "--reset", "-u", tree)
        self.indexed = self.store.tree_of(tree)
        self._restore_spelling()
        # Git cleans no repository out of a folder that has become a tracked one.
        added = (change.path for change in changes if change.new and not change.old)
        for folder in {up for path in added for up in Path(path).parents[:-1]}:
            remove(self.path / folder / ".git")

    def _restore_spelling(self) -> None:
        if self._ignores_case and self.indexed:
            restore_spelling(self.path, self.store.entries(self.indexed))

    def snapshot(self, tracked_only: bool = False) -> tuple[str, KeptOut | None]:
        """A git tree of the files as they are now, and why some were left out.

        The clone's own .git is never consulted.
        """
        tree, too_large = self._index_files(tracked_only)
        tree, exposed = self._encrypted.without_exposed(self.commit or tree, tree)
        if exposed:
            return tree, KeptOut("secret", exposed)
        return tree, KeptOut("size", too_large) if too_large else None

    def _index_files(self, tracked_only: bool) -> tuple[str, str | None]:
        if tracked_only and self.indexed and not self._current_status().changed:
            return self.indexed, None
        self._ensure_folder()
        present, gone = self._differences(tracked_only)
        present, complaint = _within_limits(self.store, self._git, self.commit, present)
        if present or gone or not self.indexed:
            self.note_use()
            self._rewritten += filter(self._may_be_converted, present if tracked_only else ())
            self._update_index("--force-remove", gone)
            self._update_index("--add", present)
            self.indexed = self._git("write-tree")
        return self.indexed, complaint

    def _differences(self, tracked_only: bool) -> tuple[list[str], list[str]]:
        """The files that are new or changed, and those that are gone."""
        excluded = self._excluding_kept(*_TOOL_FILES)
        others = [] if tracked_only else ["--others", "--exclude-standard", *excluded]
        while True:
            items = self._git.fields("ls-files", "-zt", "--modified", *others)
            new = self._without_second_copies([item[2:] for item in items if item[0] == "?"])
            # Git would record a nested repository as a submodule, and none of its files.
            nested = [self.path / path / ".git" for path in new if path.endswith("/")]
            for git_dir in nested:
                remove(git_dir)
            if not nested or any(map(os.path.lexists, nested)):
                break
        present: list[str] = []
        gone: list[str] = []
        for path in (item[2:] for item in items if item[0] != "?"):
            if (entry := self.store.entry(self.indexed, path)) and entry.mode == SUBMODULE_MODE:
                continue
            (present if self._is_file(path) else gone).append(path)
        present += [path for path in new if not self._is_kept(path)]
        renamed = {} if tracked_only else self._renamed_in_case()
        present = [path for path in present if path not in renamed] + list(renamed.values())
        return present, [*gone, *renamed]

    def _renamed_in_case(self) -> dict[str, str]:
        tracked = self.store.entries(self.indexed) if self._ignores_case and self.indexed else {}
        found = respelled(self.path, tracked).items()
        return {old: new for old, new in found if old in tracked and self._is_file(new)}

    def _without_second_copies(self, new: list[str]) -> list[str]:
        found = second_copies(self.store, self.path, new)
        untracked = (name for name in found if not self.store.git.object(f"{self.commit}:{name}"))
        copies = tuple(f"{name}/" for name in untracked)
        return [path for path in new if not path.startswith(copies)]

    def _may_be_converted(self, path: str) -> bool:
        rules = (self.path / up / ATTRIBUTES_FILE for up in Path(path).parents)
        return "core.autocrlf" in self.store.settings or any(map(Path.exists, rules))

    def _is_file(self, path: str) -> bool:
        """A link counts as a file. As git sees it, nothing lies beyond a link."""
        place = self.path / path
        beyond_a_link = any((self.path / up).is_symlink() for up in Path(path).parents[:-1])
        return not beyond_a_link and (place.is_symlink() or place.is_file())

    def _current_status(self) -> _Status:
        """How the files differ from the index. The answer is kept until the tree is next used."""
        if self._status is None:
            self._ensure_folder()
            listing = self._git.ask("ls-files", "-ztmo", "--directory", *self._excluding_kept())
            items = [item for item in (listing or "").split("\0") if item]
            added = [item[2:] for item in items if item[0] == "?"]
            self._status = _Status(listing is None or len(added) < len(items), added)
        return self._status

    def _excluding_kept(self, *others: str) -> list[str]:
        return [f"--exclude={pattern}" for pattern in (*others, *map(_pattern, self.kept))]

    def hide_from_the_agents_git(self, paths: Collection[str]) -> None:
        """So that `git status` and `git diff` in the clone show the agent only its own work."""
        git_dir = self.path / ".git"
        if not paths:
            return
        self._make_clone(self.commit, hidden=paths)
        # Our own git directory runs this, since the clone's config is not to be trusted.
        git = self._git.with_env(GIT_INDEX_FILE=str(git_dir / "index"))
        git("read-tree", "--reset", self.commit)
        if tracked := [path for path in paths if self.store.entry(self.commit, path)]:
            git("update-index", "--skip-worktree", "--", *tracked)

    def without_own_paths(self, text: str) -> str:
        """Output as it would read in any checkout, and with no word of the user's home folder."""
        text = text.replace(f"{self.path}/", "").replace(str(self.path), ".")
        text = text.replace(f"{self.home}/", "")
        return text.replace(f"{Path.home()}/", "~/") if Path.home().name else text

    def leftovers(self) -> set[str]:
        """The topmost untracked paths, ignored or not."""
        paths = self._git.fields("ls-files", "-zo", "--directory")
        return {path.rstrip("/") for path in paths} | self._submodules.additions()

    def ignores(self, path: str) -> bool:
        git = self._git.with_env(GIT_LITERAL_PATHSPECS="0")  # This command refuses that setting.
        return git.ask("check-ignore", "-q", "--", f"./{path}") is not None

    def ignored_additions(self) -> list[str]:
        """The files here that no snapshot takes. They may explain a check that passes only here."""
        tool_files = {pattern.strip("*/") for pattern in _TOOL_FILES}
        return sorted(
            path
            for path in self.leftovers()
            if not self._is_kept(path) and not path.endswith(tuple(tool_files))
        )

    def _is_kept(self, path: str) -> bool:
        return path in self.kept or any(str(up) in self.kept for up in Path(path).parents)

    def _update_index(self, how: str, paths: list[str]) -> None:
        if paths:
            listing = os.fsencode("".join(f"{path}\0" for path in paths))
            self._git("update-index", how, "--replace", "-z", "--stdin", stdin=listing)

    def _ensure_folder(self) -> None:
        if self.path.is_symlink() or self.path.is_file():
            self.path.unlink()
        self.path.mkdir(parents=True, exist_ok=True)

    def _make_clone(self, commit: str, hidden: Collection[str] = ()) -> None:
        # The empty prefix matches every URL, so a push from this clone goes nowhere.
        config = (
            '[url "compound-does-the-pushing://"]\npushInsteadOf =\n[commit]\ngpgsign = false\n'
            f'[lfs]\nstorage = "{self.home / ".lfs"}"\n'
        )
        files = self.store.git_files(self.store.path / "objects", commit, config)
        files["info/exclude"] += to_bytes(
            "\n".join([*_TOOL_FILES, *map(_pattern, sorted({*self.kept, *hidden}))])
        )
        write_git_dir(self.path / ".git", files)
        shutil.copy2(self._index, self.path / ".git/index")
        self._encrypted.conceal(self.path / ".git/index")


def _pattern(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)


def _within_limits(
    store: GitStore, tree: Git, parent: str, paths: Iterable[str]
) -> tuple[list[str], str | None]:
    """The paths that are small enough for git to read, and what is wrong with the others."""
    megabytes = store.project.config.max_file_megabytes
    limit, total = megabytes * 1e6, 0
    taken, complaint = [], None
    for path in paths:
        size = (tree.directory / path).lstat().st_size
        total += size if size <= limit else 0
        if size > limit and not _may_be_large(store, tree, parent, path, size):
            complaint = f"{path} has {size / 1e6:.1f} MB; the limit is {megabytes:g} MB."
        elif total > limit * _CHANGE_TO_FILE_LIMIT:
            most = megabytes * _CHANGE_TO_FILE_LIMIT
            complaint = f"With {path} the change passes its limit of {most:g} MB."
        else:
            taken.append(path)
    return taken, complaint and f"{complaint} Delete it, or have .gitignore ignore it."


def _may_be_large(store: GitStore, tree: Git, parent: str, path: str, size: int) -> bool:
    before = int(store.git.ask("cat-file", "-s", f"{parent}:{path}") or 0)
    in_lfs = "filter.lfs.clean" in store.settings and "lfs" in tree.fields(
        "check-attr", "-z", "filter", "--", path
    )
    return in_lfs or size <= 2 * before
