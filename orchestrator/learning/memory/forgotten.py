"""The project's file of forgotten entries, which carries `forget` to other machines."""

import re
from collections.abc import Iterable
from pathlib import Path

from orchestrator.learning.memory.own_logs import default_tips
from orchestrator.system.errors import BadInput
from orchestrator.system.files import write_text
from orchestrator.system.project import Project

_HEADING = "# What `compound memory forget` took out, by a hash of each wording. Commit this file."
_LISTED = re.compile(r"(?i)\s*([0-9a-f]{12})\b")
_CONFLICT_MARKER = re.compile(r"([<=>|])\1{6}")


def forgotten_file(project: Project) -> Path:
    return project.output_dir / "forgotten.txt"


def untouchable_paths(project: Project) -> list[str]:
    """The file, and the folders that it needs, as git names them."""
    path = project.relative(project.output_dir)
    if path is None:
        return []
    file = Path(path, forgotten_file(project).name)
    return [place.as_posix() for place in (file, *file.parents)]


def read_forgotten(project: Project) -> set[str]:
    """The checkout may be behind the default branch, so both count."""
    texts = [_text(forgotten_file(project))]
    for name in untouchable_paths(project)[:1]:
        texts += [project.git.read(tip, name) or "" for tip in default_tips(project)]
    lines = (line for text in texts for line in _lines(text))
    return {found[1].lower() for line in lines if (found := _LISTED.match(line))}


def record_forgotten(project: Project, fingerprints: Iterable[str]) -> Path:
    """Sorted, so that two people's additions seldom meet. Where they have, both sides stay."""
    text = _text(path := forgotten_file(project))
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
        return path.read_bytes().decode(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Make it a plain file.") from error
