"""The files of one private tree: put a commit there, and take a snapshot of what it became."""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from orchestrator.files import to_bytes
from orchestrator.git import Git
from orchestrator.trees.objects import SUBMODULE_MODE
from orchestrator.trees.store import Store

# Left by tools as they run. A project without a .gitignore does not want them committed either.
_LITTER = (
    "__pycache__/", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage",
    "node_modules/", ".venv/", ".DS_Store",
)  # fmt: skip
_CACHES = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".eslintcache")
_CHANGE_TO_FILE_LIMIT = 4


class Tree:
    def __init__(self, store: Store, home: Path) -> None:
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
        self._index = home.with_name(f"{home.name}.index")  # Out of the agent's reach.
        self._submodules: dict[str, str] = {}
        self._git = Git(self.path, store.git.env).with_env(
            GIT_WORK_TREE=str(self.path), GIT_INDEX_FILE=str(self._index)
        )

    def reset(self, commit: str) -> None:
        """Leaves exactly the commit and the kept paths, in a clone that has no remote."""
        self.put_files(commit)
        self._git("clean", "-ffdxq", *(f"--exclude={_pattern(path)}" for path in self.kept))
        self.commit = commit
        if (self.path / ".gitmodules").exists():
            self._fill_submodules(commit)
        self._make_clone(commit)
        self.is_pristine = True

    def put_files(self, tree: str) -> None:
        """Sets the tracked files, and leaves the clone and all else as they are."""
        self._ensure_folder()
        self.is_pristine = False
        changes = self.store.changes(self.indexed, tree) if self.indexed else []
        if any(change.path.endswith(".gitattributes") for change in changes):
            self._git("read-tree", self.indexed)  # So that each file is written by the new rules.
        self._git("read-tree", "--reset", "-u", tree)
        self.indexed = self.store.tree_of(tree)
        # Git cleans no repository out of a folder that has become a tracked one.
        added = (change.path for change in changes if change.new and not change.old)
        for folder in {up for path in added for up in Path(path).parents[:-1]}:
            remove(self.path / folder / ".git")

    def snapshot(self, tracked_only: bool = False) -> tuple[str, str | None]:
        """A git tree of the files as they are now, and why some were left out as too large.

        The clone's own .git is never consulted.
        """
        self._ensure_folder()
        present, gone = self._differences(tracked_only)
        present, complaint = self._within_limits(present)
        if present or gone or not self.indexed:
            self.is_pristine = False
            self._update_index("--force-remove", gone)
            self._update_index("--add", present)
            self.indexed = self._git("write-tree")
        return self.indexed, complaint

    def _differences(self, tracked_only: bool) -> tuple[list[str], list[str]]:
        """The files that are new or changed, and those that are gone."""
        excluded = [f"--exclude={pattern}" for pattern in (*_LITTER, *map(_pattern, self.kept))]
        others = [] if tracked_only else ["--others", "--exclude-standard", *excluded]
        while True:
            items = self._git.fields("ls-files", "-zt", "--modified", *others)
            new = [item[2:] for item in items if item[0] == "?"]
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
        return present + [path for path in new if not self._is_kept(path)], gone

    def _is_file(self, path: str) -> bool:
        """Or a link. As git sees it, nothing lies beyond a link."""
        place = self.path / path
        beyond_a_link = any((self.path / up).is_symlink() for up in Path(path).parents[:-1])
        return not beyond_a_link and (place.is_symlink() or place.is_file())

    def is_unmarked(self) -> bool:
        """Whether it is as its reset left it, but for what tools cache for themselves."""
        excluded = [f"--exclude={pattern}" for pattern in (*_CACHES, *map(_pattern, self.kept))]
        return self._git.ask("ls-files", "--modified", "--others", "--directory", *excluded) == ""

    def without_own_paths(self, text: str) -> str:
        """Output as it would read in any checkout, and with no word of the user's home folder."""
        text = text.replace(f"{self.path}/", "").replace(str(self.path), ".")
        text = text.replace(f"{self.home}/", "")
        return text.replace(f"{Path.home()}/", "~/") if Path.home().name else text

    def leftovers(self) -> set[str]:
        """The topmost untracked paths, ignored or not."""
        return {path.rstrip("/") for path in self._git.fields("ls-files", "-zo", "--directory")}

    def ignored_additions(self) -> list[str]:
        """What the gate will never see, which explains a check that passes only here."""
        litter = {pattern.strip("*/") for pattern in _LITTER}
        return sorted(
            path
            for path in self.leftovers()
            if not self._is_kept(path) and not path.endswith(tuple(litter))
        )

    def _is_kept(self, path: str) -> bool:
        return path in self.kept or any(str(up) in self.kept for up in Path(path).parents)

    def _update_index(self, how: str, paths: list[str]) -> None:
        if paths:
            listing = os.fsencode("".join(f"{path}\0" for path in paths))
            self._git("update-index", how, "--replace", "-z", "--stdin", stdin=listing)

    def _within_limits(self, paths: Iterable[str]) -> tuple[list[str], str | None]:
        """Git never reads the others."""
        megabytes = self.store.project.config.max_file_megabytes
        limit, total = megabytes * 1e6, 0
        taken, complaint = [], None
        for path in paths:
            size = (self.path / path).lstat().st_size
            total += size if size <= limit else 0
            if size > limit and not self._may_be_large(path, size):
                complaint = f"{path} has {size / 1e6:.1f} MB; the limit is {megabytes:g} MB."
            elif total > limit * _CHANGE_TO_FILE_LIMIT:
                most = megabytes * _CHANGE_TO_FILE_LIMIT
                complaint = f"With {path} the change passes its limit of {most:g} MB."
            else:
                taken.append(path)
        return taken, complaint and f"{complaint} Delete it, or have .gitignore ignore it."

    def _may_be_large(self, path: str, size: int) -> bool:
        before = int(self.store.git.ask("cat-file", "-s", f"{self.commit}:{path}") or 0)
        in_lfs = "filter.lfs.clean" in self.store.settings and "lfs" in self._git.fields(
            "check-attr", "-z", "filter", "--", path
        )
        return in_lfs or size <= 2 * before

    def _ensure_folder(self) -> None:
        if self.path.is_symlink() or self.path.is_file():
            self.path.unlink()
        self.path.mkdir(parents=True, exist_ok=True)

    def _make_clone(self, commit: str) -> None:
        clone = self.path / ".git"
        remove(clone)
        # The empty prefix matches every URL, so a push from this clone goes nowhere.
        config = (
            '[url "compound-does-the-pushing://"]\npushInsteadOf =\n[commit]\ngpgsign = false\n'
            f'[lfs]\nstorage = "{self.home / ".lfs"}"\n'
        )
        self.store.lay_out(clone, self.store.path / "objects", commit, config)
        with (clone / "info/exclude").open("ab") as file:
            file.write(to_bytes("\n".join([*_LITTER, *map(_pattern, self.kept)])))
        shutil.copy2(self._index, clone / "index")

    def _fill_submodules(self, commit: str) -> None:
        """As plain files from the user's copy: without a .git there, nothing planted can run."""
        for path, entry in self.store.entries(commit).items():
            if entry.mode == SUBMODULE_MODE and self._submodules.get(path) != entry.object_id:
                self._export(path, entry.object_id)
                self._submodules[path] = entry.object_id

    def _export(self, path: str, commit: str) -> None:
        project = self.store.project
        source = Git(project.root / path, {"GIT_INDEX_FILE": str(self.home / ".submodule-index")})
        if not (project.root / path / ".git").exists() or not source.commit_of(commit):
            project.notify(
                f"Submodule {path} stays empty, since your checkout lacks its commit. "
                "If the checks need it, run `git submodule update --init --recursive`."
            )
            return
        remove(self.path / path)
        source("read-tree", commit)
        source("checkout-index", "-af", f"--prefix={self.path / path}/")
        for item in source.fields("ls-files", "-zs"):
            if item.startswith(SUBMODULE_MODE):
                self._export(f"{path}/{item.partition(chr(9))[2]}", item.split()[1])


def _pattern(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)


def remove(path: Path) -> None:
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # Go's module cache, for one, is made of read-only folders.
        for folder, names, _ in os.walk(path):
            for child in (Path(folder), *(Path(folder, name) for name in names)):
                with suppress(OSError):
                    if not child.is_symlink():
                        child.chmod(stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)
