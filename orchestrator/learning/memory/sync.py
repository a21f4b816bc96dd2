"""Brings the memory up to date with its source files. What was finished survives an interruption.

Only the pieces of a file that were not distilled before go to the rules or to a model.
"""

import dataclasses
import math
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from orchestrator.learning.memory import rules
from orchestrator.learning.memory.archive import FolderMark
from orchestrator.learning.memory.asking import Asker, distil_with, note_occasion, read_experience
from orchestrator.learning.memory.entries import (
    RULES,
    DistilledSource,
    MemorySource,
    Sighting,
    SourcePiece,
    tidy,
)
from orchestrator.learning.memory.journals import journal_pieces
from orchestrator.learning.memory.sections import (
    NoteSection,
    group_digest,
    in_groups,
    sections_of,
    unclear_date,
)
from orchestrator.learning.memory.sources import SourceFile, files_in, own_files, path_named
from orchestrator.learning.memory.store import Memory
from orchestrator.state.journal import Journals
from orchestrator.system.dates import day_in
from orchestrator.system.errors import BadEnvironment, BadInput, InvalidAnswer
from orchestrator.system.project import Project
from orchestrator.system.redaction import without_secrets
from orchestrator.system.text import digest

_IMPORTED = "CompoundMind"

_Found = list[tuple[NoteSection, Sighting]]


class SyncResult(Struct):
    files: int = 0
    unchanged: int = 0
    distilled: int = 0
    removed: int = 0
    left: int = 0
    """Files that changed, but were past the limit."""
    barren: int = 0
    """Distilled notes and logs in which nothing was found."""
    entries: dict[str, int] = field(default_factory=dict)
    """How many the distilled files hold, by who distilled them."""
    skipped: list[str] = field(default_factory=list)


class MemorySync:
    """Each instance does one sync, by `paths` or by `files`."""

    def __init__(
        self,
        memory: Memory,
        notify: Callable[[str], None],
        asker: Asker | None = None,
        anew: bool = False,
        most_calls: float = math.inf,
    ) -> None:
        """With `anew`, nothing that was distilled before is used again."""
        self._memory = memory
        self._notify = notify
        self._asker = asker
        self._anew = anew
        self._most_calls = most_calls
        self._calls = 0
        self._result = SyncResult()

    def paths(
        self,
        project: Project | None,
        paths: Sequence[Path],
        since: str = "",
        limit: int | None = None,
    ) -> SyncResult:
        """With no path, it syncs the project's logs and journals and the paths synced before."""
        memory, root = self._memory, project.root if project else None
        if not (paths or project or memory.synced_paths()):
            raise BadInput(
                "This is no git repository, and no folder of notes has been synced yet.",
                "Name one: compound memory sync ~/notes",
            )
        files = own_files(project) if project and not paths else []
        named = [path.resolve() for path in paths] or list(self._synced_before(root))
        found = {path: files_in(path, root, self._skip_folder) for path in named}
        for path, inside in found.items():
            files += inside
            if inside:
                name = path.relative_to(root) if root and path.is_relative_to(root) else path
                memory.archive.mark(FolderMark(memory.project, str(name)))
            if not self._result.skipped:  # A note in a folder that cannot be read is not gone.
                self._drop_deleted_notes(path, root, inside)
        distinct = {file.name: file for file in files}.values()
        return self.files([file for file in distinct if not since or file.day >= since], limit)

    def files(self, files: Sequence[SourceFile], limit: int | None = None) -> SyncResult:
        result, stamps = self._result, self._memory.stamps()
        changed = [file for file in files if self._anew or stamps.get(file.name) != file.stamp]
        result.files += len(files)
        result.unchanged += len(files) - len(changed)
        for done, file in enumerate(changed):
            if result.distilled == limit:
                result.left = len(changed) - done
                break
            try:
                distilled = self._distil_file(file)
            except (BadInput, BadEnvironment) as error:
                if isinstance(error, BadEnvironment) and file.kind != "journal":
                    raise  # The model is out of reach, and would be for every other file.
                result.skipped.append(error.with_fix)
                continue
            self._memory.archive.save(distilled)
            with self._memory.writer() as writer:
                writer.put(distilled)
        return result

    def _synced_before(self, root: Path | None) -> Iterator[Path]:
        """A missing path may be on a disk that is not mounted, and so keeps its entries."""
        for mark in self._memory.synced_paths():
            if mark.project != self._memory.project:
                continue
            if (path := path_named(mark.key, root)).exists():
                yield path
            else:
                undo = f"compound memory forget --from {shlex.quote(str(path))}"
                self._notify(f"{path} is no longer there. Its entries stay until `{undo}`.")

    def _skip_folder(self, problem: str) -> None:
        self._result.files += 1
        self._result.skipped.append(problem)

    def _drop_deleted_notes(
        self, folder: Path, root: Path | None, present: Iterable[SourceFile]
    ) -> None:
        """Only notes go. The lessons of a deleted log still hold."""
        names = {file.name for file in present}
        sources = self._memory.sources_of(self._memory.project)
        absent = {s: path_named(s.name, root) for s in sources if s.name not in names}
        deleted = [
            source
            for source, path in absent.items()
            if source.kind == "notes" and path.is_relative_to(folder) and not path.exists()
        ]
        self._memory.drop(deleted)
        self._result.removed += len(deleted)

    def _distil_file(self, file: SourceFile) -> DistilledSource:
        source, result = MemorySource(self._memory.project, file.name, file.kind), self._result
        earlier = self._memory.archive.load(source) or DistilledSource(source, "", "", ())
        text = file.stamp if file.kind == "journal" else file.read()
        if digest(text) == earlier.digest and not self._anew:
            result.unchanged += 1
            return replace(earlier, source=source, stamp=file.stamp)
        pieces = {piece.slot: piece for piece in self._pieces(file, text, earlier)}.values()
        result.distilled += 1
        for piece in pieces:
            result.entries[piece.by] = result.entries.get(piece.by, 0) + len(piece.entries)
        if file.kind != "journal" and not any(piece.entries for piece in pieces):
            result.barren += 1
        return DistilledSource(source, file.stamp, digest(text), tuple(pieces))

    def _pieces(
        self, file: SourceFile, text: str, earlier: DistilledSource
    ) -> Iterable[SourcePiece]:
        if file.kind == "journal":
            folder = Path(str(file.place)).parent
            journal = Journals(folder.parents[1]).open(folder)
            # What a damaged journal taught while it could be read still holds.
            return journal_pieces(journal) if journal else earlier.pieces
        if file.kind == "experience":
            sightings = read_experience(text, file.name, file.day)
            return [SourcePiece("all", digest(text), _IMPORTED, tuple(sightings))]
        return self._pieces_of_markdown(file, text, earlier)

    def _pieces_of_markdown(
        self, file: SourceFile, text: str, earlier: DistilledSource
    ) -> Iterator[SourcePiece]:
        name = file.name.rpartition("/")[2]
        sections = sections_of(text, "" if file.is_log else day_in(name))
        if unclear := unclear_date(name, text, sections):
            self._notify(
                f'{file.name}: the date in "{tidy(without_secrets(unclear), 60)}" has two '
                "readings, so it dates nothing. Write it like 2026-01-31."
            )
        # A clone resets file times, so what a log leaves undated is as old as its last entry.
        day = max((section.day for section in sections if file.is_log), default="") or file.day
        held = {piece.digest: piece for piece in earlier.pieces}
        for group in in_groups(sections):
            # An archived log is a copy, so a log's pieces are the same under any name.
            key = group_digest(group, "" if file.is_log else name)
            piece = None if self._anew else held.get(key) or self._memory.piece_by_a_model(key)
            if piece is None:
                calls = self._calls
                held[key] = piece = self._distil_group(file, group, key, day)
                if self._calls > calls:
                    # It was paid for, so it is saved at once, where not even a kill can lose it.
                    unfinished = DistilledSource(earlier.source, "", "", tuple(held.values()))
                    self._memory.archive.save(unfinished)
            yield piece

    def _distil_group(
        self, file: SourceFile, group: list[NoteSection], key: str, default_day: str
    ) -> SourcePiece:
        safe = list(map(_without_secrets, group))
        # Prompts quote the Codebase Patterns as they were written, so no model rewords them.
        patterns = list(filter(rules.holds_patterns, safe))
        others = [section for section in safe if not rules.holds_patterns(section)]
        by, found = self._by_model(file, others) or (RULES, _by_rules(file, others))
        found = _by_rules(file, patterns) + found
        return SourcePiece(key, key, by, tuple(_dated(file, *pair, default_day) for pair in found))

    def _by_model(self, file: SourceFile, group: list[NoteSection]) -> tuple[str, _Found] | None:
        # compound wrote a run's log itself, in a form that the rules read exactly.
        is_ours = file.is_a_runs_log or all(map(_is_a_logs_start, group))
        if self._asker is None or is_ours or self._calls >= self._most_calls:
            return None
        self._calls += 1
        self._notify(f"Distilling with {self._asker.name}: {file.name}")
        try:
            return self._asker.name, distil_with(self._asker, group)
        except InvalidAnswer as invalid:
            self._notify(f"{file.name}: {invalid} Plain rules distil this part.")
            return None


def _is_a_logs_start(section: NoteSection) -> bool:
    return section.body.startswith("Started:") and len(section.body) < 80


def _without_secrets(section: NoteSection) -> NoteSection:
    """It is masked as one text, since a heading such as "Password:" tells what follows it."""
    masked = without_secrets("\n".join([*section.headings, section.body]))
    *headings, body = masked.split("\n", len(section.headings))
    return dataclasses.replace(section, headings=tuple(headings), body=body)


def _by_rules(file: SourceFile, group: list[NoteSection]) -> _Found:
    return [(section, found) for section in group for found in rules.distil(section, file.is_log)]


def _dated(
    file: SourceFile, section: NoteSection, sighting: Sighting, default_day: str
) -> Sighting:
    day = sighting.day or section.day or default_day
    if not file.is_log:
        return replace(sighting, day=day, occasion=note_occasion(file.name, day))
    # Each run's log is an occasion of its own, while an archived log only repeats another.
    run = file.path if file.is_a_runs_log else ""
    occasion = digest(repr((run, section.headings, section.repeat, sighting.day)))
    return replace(sighting, day=day, occasion=occasion)
