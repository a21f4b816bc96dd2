"""Compares and edits git trees in memory. An object never changes, so each is read once.

The formats are those of gitformat-loose(5): git reads what is written here like its own.
"""

import hashlib
import os
import re
import threading
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from orchestrator.system.git import Git, GitError

FILE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "120000", "160000"
_FOLDER = b"40000"
_MOST_ITEMS_KEPT = 60_000

_Item = tuple[bytes, bytes]
"""A mode, and an object's id in binary."""


@dataclass(frozen=True)
class Entry:
    mode: str
    object_id: str


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry | None
    new: Entry | None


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

    def entry(self, tree: str, path: str) -> Entry | None:
        """None for a folder too."""
        item: _Item | None = (_FOLDER, bytes.fromhex(self.tree_of(tree)))
        for name in os.fsencode(path).split(b"/"):
            item = self._listing(_as_folder(item)).get(name)
        return _as_file(item)

    def _changes(self, old: str, new: str) -> tuple[Change, ...]:
        found = self._differences(self.tree_of(old), self.tree_of(new), b"")
        return tuple(sorted(found, key=lambda change: os.fsencode(change.path)))

    def _differences(self, old: str, new: str, prefix: bytes) -> Iterator[Change]:
        if old == new:
            return
        before, after = self._listing(old), self._listing(new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            one, other = before.get(name), after.get(name)
            if (was := _as_file(one)) != (now := _as_file(other)):
                yield Change(os.fsdecode(prefix + name), was, now)
            yield from self._differences(_as_folder(one), _as_folder(other), prefix + name + b"/")

    def overlay(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these entries put in, or taken out where None. An entry replaces a
        folder of its name, and a file that is where it needs a folder."""
        edits = {os.fsencode(p): e for p, e in entries.items() if ".git" not in p.split("/")}
        if not edits:
            return self.tree_of(tree)
        edited = self._edit(self.tree_of(tree), edits) or self.write("tree", b"")
        self._trees[edited] = edited
        return edited

    def _edit(self, tree: str, edits: Mapping[bytes, Entry | None]) -> str:
        """Empty if nothing is left."""
        listing = dict(self._listing(tree))
        below: dict[bytes, dict[bytes, Entry | None]] = {}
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


def _as_file(item: _Item | None) -> Entry | None:
    if item is None or item[0] == _FOLDER:
        return None
    # Early versions of git wrote this mode, which later ones read as an ordinary file's.
    return Entry(FILE_MODE if item[0] == b"100664" else item[0].decode(), item[1].hex())
