"""Brings the memory up to date with documents. What was finished survives an interruption."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from orchestrator.learning.memory.distiller import Distiller
from orchestrator.learning.memory.documents import Document
from orchestrator.learning.memory.entries import Piece, Record, Source
from orchestrator.learning.memory.pacing import now_and_then
from orchestrator.learning.memory.store import Memory
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.text import digest

# Few enough that another writer waits for the index only briefly.
_ENTRIES_AT_ONCE = 2000
_SECONDS_AT_ONCE = 2


@dataclass
class Synced:
    files: int = 0
    unchanged: int = 0
    distilled: int = 0
    removed: int = 0
    left: int = 0
    """Changed, but past the limit."""
    barren: int = 0
    """Distilled notes and logs in which nothing was found."""
    entries: Counter[str] = field(default_factory=Counter)
    """In the distilled files, by who distilled them."""
    skipped: list[str] = field(default_factory=list)


class Sync:
    def __init__(self, memory: Memory, distiller: Distiller) -> None:
        self.result = Synced()
        self.notify = distiller.notify
        self._memory = memory
        self._distiller = distiller
        self._stamps = memory.stamps()
        self._waiting: list[Record] = []
        self._now_and_then = now_and_then(distiller.notify)

    def update(self, documents: Sequence[Document], limit: int | None = None) -> Synced:
        result, stamps, anew = self.result, self._stamps, self._distiller.anew
        suspects = [item for item in documents if anew or stamps.get(item.name) != item.stamp]
        result.files += len(documents)
        result.unchanged += len(documents) - len(suspects)
        waiting_entries, since = 0, time.monotonic()
        for done, document in enumerate(suspects):
            if result.distilled == limit:
                result.left = len(suspects) - done
                break
            waiting_entries += self._take(document, f"file {done + 1} of {len(suspects)}")
            is_due = (
                waiting_entries > _ENTRIES_AT_ONCE or time.monotonic() - since > _SECONDS_AT_ONCE
            )
            if is_due or self._distiller.calls:  # A copy must find the pieces that were paid for.
                self._index()
                waiting_entries, since = 0, time.monotonic()
        self._index()
        return result

    def skip(self, problem: str) -> None:
        """For what could not even be listed."""
        self.result.files += 1
        self.result.skipped.append(problem)

    def _take(self, document: Document, place: str) -> int:
        """Returns how many entries it has."""
        source = Source(self._memory.project, document.name, document.kind)
        earlier = self._memory.archive.load(source) or Record(source, "", "", ())
        try:
            text = document.stamp if document.kind == "journal" else document.read()
            record = replace(earlier, source=source, stamp=document.stamp, digest=digest(text))
            if record.digest == earlier.digest and not self._distiller.anew:
                self.result.unchanged += 1
            else:
                record = replace(record, pieces=self._pieces(document, text, earlier, place))
                self.result.distilled += 1
                for piece in record.pieces:
                    self.result.entries[piece.by] += len(piece.entries)
                if document.kind != "journal" and not any(p.entries for p in record.pieces):
                    self.result.barren += 1
        except (BadInput, BadEnvironment) as error:
            if isinstance(error, BadEnvironment) and document.kind != "journal":
                self._index()
                raise  # The model is out of reach, and would be for every other file.
            self.result.skipped.append(f"{error.problem} {error.fix}")
            return 0
        self._memory.archive.save(record)
        self._waiting.append(record)
        return sum(len(piece.entries) for piece in record.pieces)

    def _pieces(
        self, document: Document, text: str, earlier: Record, place: str
    ) -> tuple[Piece, ...]:
        held = {piece.digest: piece for piece in earlier.pieces}
        pieces: dict[str, Piece] = {}
        calls = self._distiller.calls
        for piece in self._distiller.pieces(document, text, held):
            pieces[piece.slot] = piece
            self._now_and_then(f"Distilling {document.name} ({place}, part {len(pieces)})")
            if self._distiller.calls > calls:  # It was paid for, so not even a kill may lose it.
                calls, held[piece.digest] = self._distiller.calls, piece
                self._memory.archive.save(Record(earlier.source, "", "", tuple(held.values())))
        return tuple(pieces.values())

    def _index(self) -> None:
        if self._waiting:
            size = sum(len(piece.entries) for record in self._waiting for piece in record.pieces)
            if size > 2 * _ENTRIES_AT_ONCE and self.result.distilled:
                self.notify(f"Indexing {size} entries")
            with self._memory.merging() as merger:
                for record in self._waiting:
                    merger.put(record)
            self._waiting = []
