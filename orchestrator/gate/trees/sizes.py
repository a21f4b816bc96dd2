"""Keeps files that are too large out of a snapshot, so that git never reads them."""

from collections.abc import Iterable

from orchestrator.gate.trees.store import GitStore
from orchestrator.system.git import Git

_CHANGE_TO_FILE_LIMIT = 4


def within_limits(
    store: GitStore, tree: Git, parent: str, paths: Iterable[str]
) -> tuple[list[str], str | None]:
    """The paths that may be taken, and what is wrong with the others."""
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
