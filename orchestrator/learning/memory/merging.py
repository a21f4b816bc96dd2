"""Writes to the index. Each time that a source says something is a sighting of one entry."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from orchestrator.learning.memory.database import FAILURE, tag
from orchestrator.learning.memory.entries import Piece, Record, Source
from orchestrator.learning.memory.likeness import fingerprint, shape_of, wording_id
from orchestrator.learning.words import indexed

_MOST_CONTEXTS = 3
# Only a bucket's latest, so that a crowded one costs no more than another.
_LATEST = "SELECT * FROM (SELECT * FROM buckets WHERE bucket = ?{} ORDER BY entry DESC LIMIT 24)"
_NEIGHBOURS = (
    f"SELECT number, text FROM ({' UNION ALL '.join(map(_LATEST.format, '1234'))}) "
    "CROSS JOIN entries ON number = entry WHERE mask & ?5 IN (mask, ?5) AND project = ?6"
)


class Merger:
    """Lives for one transaction, which must end with `settle`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._touched: set[int] = set()

    def put(self, record: Record) -> None:
        source = self._source(record.source, record.stamp, record.digest)
        rows = self._db.execute("SELECT * FROM pieces WHERE source = ?", (source,)).fetchall()
        held = {(row["slot"], row["digest"], row["by"]): row["id"] for row in rows}
        wanted = {(piece.slot, piece.digest, piece.by): piece for piece in record.pieces}
        for key in held.keys() - wanted.keys():
            self._drop_piece(held[key])
        for key, piece in wanted.items():
            if key not in held:
                self._add_piece(record.source.project, source, piece)

    def put_piece(self, source: Source, piece: Piece) -> None:
        """In place of its slot's. The source then counts as changed."""
        number = self._source(source, "", "")
        query = "SELECT id FROM pieces WHERE source = ? AND slot = ?"
        if held := self._db.execute(query, (number, piece.slot)).fetchone():
            self._drop_piece(held["id"])
        self._add_piece(source.project, number, piece)

    def drop(self, source: Source) -> None:
        self.put(Record(source, "", "", ()))
        query = "DELETE FROM sources WHERE project = ? AND name = ?"
        self._db.execute(query, (source.project, source.name))

    def forget(self, project: str, text: str) -> None:
        """The entry stays as a marker, which catches its wordings when they come again."""
        entry = self._entry_for(project, text)
        self._db.execute("UPDATE entries SET forgotten = 1 WHERE number = ?", (entry,))

    def credit(self, project: str, key: str, wording: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO credits VALUES (?, ?, ?)", (wording, key, project))
        rows = self._db.execute("SELECT entry FROM wordings WHERE id = ?", (wording,))
        self._touched.update(row["entry"] for row in rows)

    def settle(self) -> None:
        for entry in sorted(self._touched):
            self._sum_up(entry)

    def _source(self, source: Source, stamp: str, digest: str) -> int:
        key = (source.project, source.name)
        self._db.execute(
            "INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT (project, name) DO "
            "UPDATE SET kind = excluded.kind, stamp = excluded.stamp, digest = excluded.digest",
            (*key, source.kind, stamp, digest),
        )
        query = "SELECT id FROM sources WHERE project = ? AND name = ?"
        return int(self._db.execute(query, key).fetchone()[0])

    def _add_piece(self, project: str, source: int, piece: Piece) -> None:
        values = (source, piece.slot, piece.digest, piece.by)
        number = self._db.execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
        for entry in piece.entries:
            ours = (number, self._entry_for(project, entry.text), wording_id(project, entry.text))
            self._db.execute(
                "INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*ours, *vars(entry).values()),
            )

    def _drop_piece(self, piece: int) -> None:
        rows = self._db.execute("SELECT entry FROM sightings WHERE piece = ?", (piece,))
        self._touched.update(row["entry"] for row in rows)
        self._db.execute("DELETE FROM sightings WHERE piece = ?", (piece,))
        self._db.execute("DELETE FROM pieces WHERE id = ?", (piece,))

    def _entry_for(self, project: str, text: str) -> int:
        wording = wording_id(project, text)
        query = "SELECT entry FROM wordings WHERE id = ? AND project = ?"
        known = self._db.execute(query, (wording, project)).fetchone()
        entry: int = known["entry"] if known else self._place(project, text)
        if not known:
            values = (wording, project, entry, fingerprint(text))
            self._db.execute("INSERT INTO wordings VALUES (?, ?, ?, ?)", values)
        self._touched.add(entry)
        return entry

    def _place(self, project: str, text: str) -> int:
        shape = shape_of(text)
        neighbours = self._db.execute(_NEIGHBOURS, (*shape.buckets(project), shape.mask, project))
        for number, held in neighbours.fetchall():
            if shape.is_like(shape_of(held)):
                self._reword(project, number, held, max(held, text, key=_fullness))
                return int(number)
        number = self._db.execute("INSERT INTO entries (project) VALUES (?)", (project,)).lastrowid
        assert number
        self._reword(project, number, "", text)
        return number

    def _reword(self, project: str, entry: int, old: str, new: str) -> None:
        if old == new:
            return
        if old:
            rows = [(bucket, entry) for bucket in shape_of(old).buckets(project)]
            self._db.executemany("DELETE FROM buckets WHERE bucket = ? AND entry = ?", rows)
        if new:
            shape = shape_of(new)
            masked = [(bucket, entry, shape.mask) for bucket in shape.buckets(project)]
            self._db.executemany("INSERT INTO buckets VALUES (?, ?, ?)", masked)
        self._db.execute("UPDATE entries SET text = ? WHERE number = ?", (new, entry))

    def _sum_up(self, entry: int) -> None:
        db = self._db
        row = db.execute("SELECT * FROM entries WHERE number = ?", (entry,)).fetchone()
        if row["id"]:
            db.execute("DELETE FROM words WHERE rowid = ?", (entry,))
        if row["forgotten"]:
            return
        seen = db.execute(
            "SELECT sightings.*, name, kind, by FROM sightings JOIN pieces ON pieces.id = piece "
            "JOIN sources ON sources.id = source WHERE entry = ? "
            "ORDER BY day DESC, kind = 'journal' DESC, length(name)",
            (entry,),
        ).fetchall()
        texts = {sighting["text"] for sighting in seen}
        text = max(texts, key=_fullness) if len(texts) > 1 else "".join(texts)
        self._reword(row["project"], entry, row["text"], text)
        if not seen:
            db.execute("DELETE FROM wordings WHERE entry = ?", (entry,))
            db.execute("DELETE FROM entries WHERE number = ?", (entry,))
            return
        chief = max(seen, key=lambda sighting: sighting["importance"])
        db.execute(
            "UPDATE entries SET category = :category, domain = :domain, outcome = :outcome, "
            "importance = :importance, day = :day, first_day = :first_day, count = :count, "
            "id = :id, error = :error, detail = :detail, source = :name, kind = :kind, by = :by, "
            "merges = (SELECT count(DISTINCT key) FROM wordings JOIN credits ON wording = id "
            "WHERE entry = :entry AND wordings.project IN (credits.project, '')) "
            "WHERE number = :entry",
            dict(seen[0])
            | {name: chief[name] for name in ("category", "domain", "outcome", "importance")}
            | {name: next((s[name] for s in seen if s[name]), "") for name in ("error", "detail")}
            | {
                "first_day": seen[-1]["day"],
                "count": _occasions(seen),
                "id": wording_id(row["project"], text),
            },
        )
        contexts = list(dict.fromkeys(sighting["context"] for sighting in seen))[:_MOST_CONTEXTS]
        if chief["category"] == "decision":
            contexts.append(chief["detail"])
        tags = [tag(name, chief[name]) for name in ("category", "domain")]
        tags += [tag("project", row["project"]), FAILURE if any(s["error"] for s in seen) else ""]
        columns = (indexed(text), indexed(" ".join(contexts)), tags)
        db.execute(
            "INSERT INTO words (rowid, text, context, tags) VALUES (?, ?, ?, ?)",
            (entry, *map(" ".join, columns)),
        )


def _fullness(text: str) -> tuple[int, int, str]:
    return len(shape_of(text).words), len(text), text


def _occasions(seen: Sequence[sqlite3.Row]) -> int:
    """A task's learning stands in its journal and in the progress log, and counts once."""
    by_kind = defaultdict(set)
    for sighting in seen:
        kind = sighting["kind"] if sighting["kind"] in ("journal", "progress") else "other"
        by_kind[kind].add(sighting["occasion"])
    return max(len(by_kind["journal"]), len(by_kind["progress"])) + len(by_kind["other"])
