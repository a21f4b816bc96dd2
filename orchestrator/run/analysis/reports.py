"""Reads a report."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from orchestrator.core.text import printable
from orchestrator.run.analysis.shelf import Shelf, Shelved
from orchestrator.system.errors import BadInput
from orchestrator.system.files import decode_text, read_text
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output
from orchestrator.system.text import digest

MAX_REPORT_BYTES = 2_000_000
_WEEK_DAYS = 7
_MOST_EARLIER = 7


@dataclass(frozen=True)
class Report:
    paths: tuple[Path, ...]
    """Empty for one that only the fetched branch has."""
    name: str
    lines: tuple[str, ...]
    """With secrets masked. Several files are numbered as one text."""
    day: date
    earlier: tuple["Report", ...] = ()
    """Those of the week before it, oldest first."""

    @property
    def digest(self) -> str:
        return digest("\n".join(self.lines))


def load_report(project: Project, paths: list[Path], shelf: Shelf | None = None) -> Report:
    """The named files as one report, or else the newest with the week before it."""
    shelf = shelf or Shelf(project, None)
    if paths:
        paths = [path.resolve() for path in paths]
        lines = [line for path in paths for line in _lines(project, path, _read(path))]
        day = max(shelf.dated(path).day for path in paths)
        return _report(project, paths, lines, day)
    newest = shelf.newest()
    if newest.doubt:
        project.notify(f"{project.display(newest.path)}: {newest.doubt} YYYY-MM-DD is plain.")
    week = [item for item in shelf.reports[:-1] if 0 <= (newest.day - item.day).days <= _WEEK_DAYS]
    return replace(_open(project, newest), earlier=readable(project, week[-_MOST_EARLIER:]))


def readable(project: Project, shelved: list[Shelved]) -> tuple[Report, ...]:
    """A broken report of the past stops nothing."""
    reports = []
    for item in shelved:
        with suppress(BadInput):
            reports.append(_open(project, item))
    return tuple(reports)


def _open(project: Project, item: Shelved) -> Report:
    text = _read_fetched(project, item.path, item.blob) if item.blob else _read(item.path)
    report = _report(project, [item.path], _lines(project, item.path, text), item.day)
    return replace(report, paths=()) if item.blob else report


def _read(path: Path) -> str:
    return read_text(path, MAX_REPORT_BYTES)


def _read_fetched(project: Project, path: Path, blob: str) -> str:
    name = f"{project.display(path)} on the default branch"
    return decode_text(project.git.raw("cat-file", "blob", blob), name, MAX_REPORT_BYTES)


def _lines(project: Project, path: Path, text: str) -> list[str]:
    text = printable(re.sub(r"\r\n?", "\n", text))
    text = text.replace("\xa0", " ")  # After a bullet, a no-break space would undo the list.
    if not text.strip():
        raise BadInput(
            f"The report {project.display(path)} is empty.",
            "Check what writes it, or name another report.",
        )
    return redact_output(text.rstrip()).split("\n")


def _report(project: Project, paths: list[Path], lines: list[str], day: date) -> Report:
    name = " + ".join(project.relative(path) or path.name for path in paths)
    return Report(tuple(paths), name, tuple(lines), day)
