"""A memory that cannot stop a run: it mends its index, or goes on with a stand-in."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from orchestrator.learning.memory.database import (
    INDEX_NAME,
    Damaged,
    discard_index,
    explaining_failures,
)
from orchestrator.learning.memory.store import Memory
from orchestrator.system.errors import CompoundError, LimitReached
from orchestrator.system.identity import Identity

T = TypeVar("T")
_PATIENCE_SECONDS = 3


class SturdyMemory:
    def __init__(
        self, folder: Path, stand_in: Path, identity: Identity, notify: Callable[[str], None]
    ) -> None:
        """`stand_in` is a folder that lasts as long as the run."""
        self._folder: Path | None = folder
        self._stand_in = stand_in
        self._identity = identity
        self._notify = notify
        self._memory: Memory | None = None
        self._was_mended = False
        self._lock = threading.Lock()

    def use(self, work: Callable[[Memory], T]) -> T | None:
        """One thread at a time. After a failure `work` is done again, with another Memory."""
        with self._lock:
            while folder := self._folder:
                try:
                    with explaining_failures(folder):
                        if self._memory is None:
                            self._memory = Memory(folder, self._identity, _PATIENCE_SECONDS)
                            self._memory.catch_up(self._notify)
                        return work(self._memory)
                except LimitReached:
                    raise
                except Exception as error:  # Damage to a file can surface as any error at all.
                    self._recover(folder, error)
            return None

    def close(self) -> None:
        if self._memory:
            self._memory.close()
        self._memory = None

    def _recover(self, folder: Path, error: Exception) -> None:
        problem = error.problem if isinstance(error, CompoundError) else f"{folder}: {error}."
        if isinstance(error, Damaged) and not self._was_mended:
            self._notify(f"{problem} It is being rebuilt.")
            self._was_mended = True
            self.close()
            with suppress(OSError):
                discard_index(folder)
            return
        if folder == self._stand_in:
            self._notify(f"{problem} The run goes on without a memory.")
            self._folder = None
        else:
            self._notify(f"{problem} This run keeps its own memory, and a later one takes it in.")
            self._folder = self._stand_in
            self._copy_what_can_be_read()
        self.close()

    def _copy_what_can_be_read(self) -> None:
        """Another writer's lock does not keep a reader out."""
        if self._memory:
            try:
                self._stand_in.mkdir(parents=True, exist_ok=True)
                self._memory.db.execute("VACUUM INTO ?", (str(self._stand_in / INDEX_NAME),))
            except (sqlite3.Error, OSError):
                discard_index(self._stand_in)
