"""Turns a document into pieces, and distils only those that have not been distilled before."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from orchestrator.learning.memory import rules
from orchestrator.learning.memory.asking import Asker, distil_with
from orchestrator.learning.memory.documents import Document
from orchestrator.learning.memory.entries import RULES, Entry, Piece, tidy
from orchestrator.learning.memory.experiences import note_occasion, read_experience
from orchestrator.learning.memory.journals import journal_pieces
from orchestrator.learning.memory.sections import Section, in_groups, sections_of, unclear_date
from orchestrator.learning.memory.store import Memory
from orchestrator.state.journal import Journals
from orchestrator.system.dates import day_in
from orchestrator.system.errors import InvalidAnswer
from orchestrator.system.redaction import without_secrets
from orchestrator.system.text import digest

IMPORTED = "CompoundMind"


class Distiller:
    def __init__(
        self, memory: Memory, notify: Callable[[str], None], asker: Asker | None = None,
        anew: bool = False, most_calls: float = float("inf"),
    ) -> None:  # fmt: skip
        """With `anew`, nothing that was distilled before is used again."""
        self.anew = anew
        self.calls = 0
        self._memory = memory
        self.notify = notify
        self._asker = asker
        self._most_calls = most_calls
        self._load = lru_cache(maxsize=4)(memory.archive.load)

    def pieces(self, document: Document, text: str, held: dict[str, Piece]) -> Iterator[Piece]:
        """`held` has the document's earlier pieces, by their digests."""
        if document.kind == "journal":
            folder = Path(str(document.place)).parent
            if journal := Journals(folder.parents[1]).open(folder):
                yield from journal_pieces(journal)
            else:  # What it taught while it could be read still holds.
                yield from held.values()
        elif document.kind == "experience":
            entries = read_experience(text, document.name, document.day)
            yield Piece("all", digest(text), IMPORTED, tuple(entries))
        else:
            is_log = document.kind == "progress"
            name = document.name.rpartition("/")[2]
            sections = sections_of(text, "" if is_log else day_in(name))
            if unclear := unclear_date(name, text):
                self.notify(
                    f'{document.name}: the date in "{tidy(without_secrets(unclear), 60)}" has two '
                    "readings, so it dates nothing. Write it like 2026-01-31."
                )
            # A clone resets file times, so what a log leaves undated is as old as its last entry.
            last = max((section.day for section in sections if is_log), default="")
            for group in in_groups(sections):
                # An archive is a copy of the log, so a log's pieces are the same under any name.
                key = digest(repr((group, "" if is_log else name)))
                earlier = None if self.anew else held.get(key) or self._elsewhere(key)
                yield earlier or self._distil(document, group, key, last or document.day)

    def _elsewhere(self, key: str) -> Piece | None:
        holder = self._memory.holder_of(key)
        record = self._load(holder) if holder else None
        return next((p for p in record.pieces if p.digest == key), None) if record else None

    def _distil(self, document: Document, group: list[Section], key: str, day: str) -> Piece:
        safe = _without_secrets(group)
        # A prompt holds the Codebase Patterns in their own words.
        patterns = list(filter(rules.holds_patterns, safe))
        others = [section for section in safe if not rules.holds_patterns(section)]
        by, found = self._by_model(document, others) or (RULES, _by_rules(document, others))
        found = _by_rules(document, patterns) + found
        return Piece(key, key, by, tuple(_placed(document, *pair, day) for pair in found))

    def _by_model(
        self, document: Document, group: list[Section]
    ) -> tuple[str, list[tuple[Section, Entry]]] | None:
        # compound wrote a run's log itself, in a form that the rules read exactly.
        is_ours = document.is_a_runs_log or all(map(_is_a_logs_start, group))
        if self._asker is None or is_ours or self.calls >= self._most_calls:
            return None
        if not self.calls:
            self.notify(f"Distilling with {self._asker.name}")
        self.calls += 1
        try:
            return self._asker.name, distil_with(self._asker, group)
        except InvalidAnswer as invalid:
            self.notify(f"{document.name}: {invalid} Plain rules distil this part.")
            return None


def _is_a_logs_start(section: Section) -> bool:
    return section.body.startswith("Started:") and len(section.body) < 80


def _without_secrets(group: list[Section]) -> list[Section]:
    whole = "\n".join(text for section in group for text in (*section.headings, section.body))
    return group if without_secrets(whole) == whole else list(map(_redacted, group))


def _redacted(section: Section) -> Section:
    *headings, body = without_secrets("\n".join([*section.headings, section.body])).split(
        "\n", len(section.headings)
    )
    return replace(section, headings=tuple(headings), body=body)


def _by_rules(document: Document, group: list[Section]) -> list[tuple[Section, Entry]]:
    is_log = document.kind == "progress"
    return [(section, entry) for section in group for entry in rules.distil(section, is_log)]


def _placed(document: Document, section: Section, entry: Entry, otherwise_day: str) -> Entry:
    day = entry.day or section.day or otherwise_day
    if document.kind != "progress":
        return replace(entry, day=day, occasion=note_occasion(document.name, day))
    # Each run has a log of its own, while an archive repeats the one beside it.
    run = document.path if document.is_a_runs_log else ""
    occasion = digest(repr((run, section.headings, section.repeat, entry.day)))
    return replace(entry, day=day, occasion=occasion)
