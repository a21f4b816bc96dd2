"""The fingerprints of the reports that were read on this machine and are not on the remote.

They outlive the report and the run, since its words may come back in a repair or through a lesson.
Clones of one project share their lessons, so they share these too.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from functools import cached_property

from orchestrator.state.privacy.fingerprints import print_of_whole, prints_of_titles, prints_to_keep
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.identity import first_commit_of, identify
from orchestrator.system.project import Project

# An owner's `private` is a Secrecy.
_TABLES = """
    CREATE TABLE IF NOT EXISTS owners (id INTEGER PRIMARY KEY, checkout, first_commit, private);
    CREATE TABLE IF NOT EXISTS prints (value INTEGER, owner INTEGER, PRIMARY KEY (value, owner))
        WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS names (name, owner INTEGER, PRIMARY KEY (name, owner)) WITHOUT ROWID;
"""
_PATIENCE_SECONDS = 120


class Secrecy(IntEnum):
    ONCE_PUBLIC = 0
    """It may be quoted until the repository turns out to be public."""
    PRIVATE = 1
    """It may be quoted only with `quoteIgnoredReports`."""
    ALWAYS = 2
    """It is a source's private item, or an encrypted report."""


class PrivateIndex:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.path = project.state_dir.parent / "private-text-1.db"

    def add(
        self, name: str, text: str, secrecy: Secrecy = Secrecy.PRIVATE, titles: Iterable[str] = ()
    ) -> None:
        whole = print_of_whole(f"{name}\n{text}")
        if self.known([whole], self.owners(secrecy)):
            return
        values = sorted({whole, *prints_to_keep(text), *prints_of_titles(titles)})
        owner = (self._project.key, self._first_commit, secrecy.value)
        with self._open() as db:
            db.executescript(_TABLES)
            same = "SELECT id FROM owners WHERE (checkout, first_commit, private) = (?, ?, ?)"
            found = db.execute(same, owner).fetchone()
            new = "INSERT INTO owners VALUES (NULL, ?, ?, ?)"
            number = found[0] if found else db.execute(new, owner).lastrowid
            rows = ((value, number) for value in values)
            db.executemany("INSERT OR IGNORE INTO prints VALUES (?, ?)", rows)
            names = ((part.encode(errors="surrogateescape"), number) for part in name.split(" + "))
            db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", names)

    def guarded_owners(self) -> list[int]:
        """Those whose text must not be published now."""
        may_quote = self._project.config.quote_ignored_reports
        return self.owners(Secrecy.ALWAYS, *([] if may_quote else [Secrecy.PRIVATE]))

    def owners(self, *secrecies: Secrecy) -> list[int]:
        if not self.path.exists():
            return []
        with self._open() as db:
            db.executescript(_TABLES)
            wanted = f"private IN ({_listed(each.value for each in secrecies)})"
            rows = db.execute(
                f"SELECT id, checkout, first_commit FROM owners WHERE {wanted}"
            ).fetchall()
        key = self._project.key
        return [
            id for id, checkout, first in rows if checkout == key or first == self._first_commit
        ]

    def make_all_private(self) -> None:
        if owners := self.owners(Secrecy.ONCE_PUBLIC):
            with self._open() as db:
                db.execute(f"UPDATE owners SET private = 1 WHERE id IN ({_listed(owners)})")

    def known(self, values: Collection[int], owners: Collection[int]) -> set[int]:
        if not owners:
            return set()
        asked = f"value IN ({_listed(values)}) AND +owner IN ({_listed(owners)})"
        with self._open() as db:
            return {row[0] for row in db.execute(f"SELECT value FROM prints WHERE {asked}")}

    def names(self) -> set[str]:
        """Of the reports that must not be quoted."""
        if not (owners := self.guarded_owners()):
            return set()
        with self._open() as db:
            rows = db.execute(f"SELECT name FROM names WHERE owner IN ({_listed(owners)})")
            return {row[0].decode(errors="surrogateescape") for row in rows}

    @cached_property
    def _first_commit(self) -> str:
        return first_commit_of(identify(self._project.root, may_mark=False).project)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """To go on without it would publish what it guards, so a failure ends the command."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=_PATIENCE_SECONDS)) as db, db:
                yield db
        except (sqlite3.Error, OSError) as error:
            raise BadEnvironment(
                f"Cannot use {self.path}, which keeps private reports from being quoted: {error}.",
                "If it is damaged, delete it. Only reports that are read again are guarded then.",
            ) from error


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
