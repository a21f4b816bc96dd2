"""Takes entries out of the memory. The committed forgotten.txt carries that to other machines."""

import re
from collections.abc import Iterable
from pathlib import Path

from orchestrator.adapters.forge.base_tips import default_tips
from orchestrator.core.text import one_line, shorten
from orchestrator.learning.memory.entries import SHARED, MemoryEntry
from orchestrator.learning.memory.likeness import wording_id
from orchestrator.learning.memory.search import search
from orchestrator.learning.memory.sources import path_named
from orchestrator.learning.memory.store import Memory
from orchestrator.system.errors import BadInput
from orchestrator.system.files import to_text, write_text
from orchestrator.system.project import Project

_HEADING = "# What `compound memory forget` took out, by a hash of each wording. Commit this file."
_LISTED = re.compile(r"(?i)\s*([0-9a-f]{12})\b")
_CONFLICT_MARKER = re.compile(r"([<=>|])\1{6}")


def entries_named(memory: Memory, name: str) -> list[MemoryEntry]:
    """The entry with this id or whole text, and its copy among the shared notes if it has one."""
    by_id = memory.by_id((text := one_line(name)).lower())
    wording = by_id.text if by_id else text
    if found := memory.by_ids(wording_id(owner, wording) for owner in (memory.project, SHARED)):
        return found
    near = "".join(
        f"\n  {hit.entry.id}  {shorten(hit.entry.text, 100)}" for hit in search(memory, text, 3)
    )
    raise BadInput(
        f'No entry here has the id or the text "{shorten(text, 100)}".',
        f"The nearest are:{near}" if near else "`compound memory search` shows each entry's id.",
    )


def unsync(memory: Memory, path: Path, root: Path | None) -> int:
    """Takes back a sync of the path. Returns how many files had been read from there."""
    sources = [
        source
        for source in memory.sources()
        if source.kind not in ("journal", "review")
        if path_named(source.name, root).is_relative_to(path)
    ]
    marks = [m for m in memory.synced_paths() if path_named(m.key, root).is_relative_to(path)]
    if not (sources or marks):
        raise BadInput(
            f"Nothing here was synced from {path}.",
            "`compound memory search` shows each entry's source.",
        )
    for mark in marks:
        memory.archive.unmark(mark)
    memory.drop(sources)
    return len(sources)


def _forgotten_file(project: Project) -> Path:
    return project.output_dir / "forgotten.txt"


def untouchable_paths(project: Project) -> list[str]:
    """What an agent may not change: forgotten.txt and the folders above it, as git names them."""
    path = project.relative(project.output_dir)
    if path is None:
        return []
    file = Path(path, _forgotten_file(project).name)
    return [place.as_posix() for place in (file, *file.parents)]


def read_forgotten(project: Project) -> set[str]:
    """The checkout may be behind the default branch, so both count."""
    texts = [_text(_forgotten_file(project))]
    for name in untouchable_paths(project)[:1]:
        texts += [project.git.read(tip, name) or "" for tip in default_tips(project)]
    lines = (line for text in texts for line in _lines(text))
    return {found[1].lower() for line in lines if (found := _LISTED.match(line))}


def record_forgotten(project: Project, fingerprints: Iterable[str]) -> Path:
    """The lines are sorted, so that merges seldom conflict. Both sides of a conflict are kept."""
    text = _text(path := _forgotten_file(project))
    lines = [line for line in _lines(text) if line.strip() and not _CONFLICT_MARKER.match(line)]
    listed = {found[1].lower(): line for line in lines if (found := _LISTED.match(line))}
    listed = {fingerprint: fingerprint for fingerprint in fingerprints} | listed
    remarks = dict.fromkeys(line for line in lines if not _LISTED.match(line)) or [_HEADING]
    line_end = "\r\n" if "\r\n" in text else "\n"
    write_text(path, line_end.join([*remarks, *(listed[key] for key in sorted(listed)), ""]))
    return path


def _lines(text: str) -> list[str]:
    """A merge can leave a byte order mark on any line, and UTF-16 has a zero beside each digit."""
    return re.sub("[\ufeff\ufffd\0]", "", text).splitlines()


def _text(path: Path) -> str:
    try:
        return to_text(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Make it a plain file.") from error
