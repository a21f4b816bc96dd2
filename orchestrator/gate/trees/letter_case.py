"""Finds the renames that change only letter case, which git misses where `core.ignorecase` is set,
as it is on macOS."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path, PurePosixPath


def respelled(root: Path, tracked: Collection[str]) -> dict[str, str]:
    """Each tracked file or folder that the disk spells otherwise, with the disk's spelling."""
    paths = {place for path in map(PurePosixPath, tracked) for place in (path, *path.parents[:-1])}
    # Of `Docs` and `docs`, both tracked, such a disk can hold only one, and nobody renamed it.
    namesakes = Counter(_folded(str(path)) for path in paths)

    @cache
    def names_in(folder: PurePosixPath) -> dict[str, str]:
        place = root / folder
        names = os.listdir(place) if place.is_dir() and not place.is_symlink() else []  # noqa: PTH208
        return {_folded(name): name for name in names} | {_composed(name): name for name in names}

    on_disk = {PurePosixPath(): PurePosixPath()}
    for path in sorted(paths):
        if path.parent in on_disk and namesakes[_folded(str(path))] == 1:
            names = names_in(on_disk[path.parent])
            if name := names.get(_composed(path.name)) or names.get(_folded(path.name)):
                is_same = _composed(name) == _composed(path.name)
                on_disk[path] = on_disk[path.parent] / (path.name if is_same else name)
    return {str(path): str(found) for path, found in on_disk.items() if path != found}


def restore_spelling(root: Path, tracked: Collection[str]) -> None:
    """Git finds a file under either spelling, and so would leave the wrong one."""
    for path, found in sorted(respelled(root, tracked).items(), reverse=True):  # Deepest first.
        (root / found).rename((root / found).with_name(PurePosixPath(path).name))


def _composed(name: str) -> str:
    """macOS may give an accent as a character of its own, which is no rename."""
    return unicodedata.normalize("NFC", name)


def _folded(name: str) -> str:
    return _composed(name).casefold()
