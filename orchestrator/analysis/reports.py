"""Finds and reads the report."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from orchestrator.errors import BadInput
from orchestrator.files import read_text
from orchestrator.project import Project
from orchestrator.redaction import redact_output
from orchestrator.text import digest, printable

MAX_REPORT_BYTES = 2_000_000
_SUFFIXES = (".md", ".markdown", ".txt")
_DATE = re.compile(r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")


@dataclass(frozen=True)
class Report:
    paths: tuple[Path, ...]
    name: str
    lines: tuple[str, ...]
    """With secrets masked. Several files are numbered as one text."""
    quotable: bool

    @property
    def digest(self) -> str:
        return digest("\n".join(self.lines))


def load_report(project: Project, paths: list[Path]) -> Report:
    paths = [path.resolve() for path in paths] or [_newest(project)]
    lines: list[str] = []
    for path in paths:
        text = printable(re.sub(r"\r\n?", "\n", read_text(path, MAX_REPORT_BYTES)))
        text = text.replace("\xa0", " ")  # After a bullet, a no-break space would undo the list.
        if not text.strip():
            raise BadInput(
                f"The report {project.display(path)} is empty.",
                "Check what writes it, or name another report.",
            )
        lines += redact_output(text.rstrip()).split("\n")
    private = any(map(project.ignores, paths)) and not project.config.quote_ignored_reports
    name = " + ".join(project.relative(path) or path.name for path in paths)
    return Report(tuple(paths), name, tuple(lines), quotable=not private)


def _newest(project: Project) -> Path:
    folder = project.path(project.config.reports_dir)
    reports = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.stem.lower() != "readme"
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    if not reports:
        raise BadInput(
            f"There is no report in {project.display(folder)}.",
            "Put a Markdown file there that says what is wrong or wanted, or name one with "
            "`compound run --report FILE`.",
        )
    return max(reports, key=_age)


def _age(path: Path) -> tuple[date, float, str]:
    """The date in the name counts first, because a clone gives every file the same time."""
    changed = path.stat().st_mtime
    day = date.fromtimestamp(changed)
    if named := _DATE.search(path.name):
        with suppress(ValueError):
            day = date(*map(int, named.groups()))
    return day, changed, path.name
