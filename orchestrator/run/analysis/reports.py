"""Finds the reports in their folder, dates them and reads them."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path, PurePosixPath

from orchestrator.state.items import Item
from orchestrator.system.dates import dates_in, dates_in_title
from orchestrator.system.errors import BadInput
from orchestrator.system.files import decode_prose, read_prose, to_text
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output
from orchestrator.system.text import digest, plain_markdown

MAX_REPORT_BYTES = 2_000_000
_WEEK_DAYS = 7
_MOST_EARLIER = 7
_SUFFIXES = (".md", ".markdown", ".txt")
_NO_REPORTS = ("readme", "template", "_template")
_TITLE_BYTES = 4000
_MOST_COMMITS_READ = 2000


@dataclass(frozen=True)
class ItemLines:
    item: Item
    lines: range
    """Counted from 1."""


@dataclass(frozen=True)
class Report:
    paths: tuple[Path, ...]
    """Empty if the report is only on the fetched base branch, or has the sources' items."""
    name: str
    lines: tuple[str, ...]
    """With secrets masked. Several files are numbered as one text."""
    day: date
    earlier: tuple["Report", ...] = ()
    """The reports of the week before it, oldest first."""
    items: tuple[ItemLines, ...] = ()
    files: "Report | None" = None
    """The part before the items."""
    unread: frozenset[str] = frozenset()
    """The keys of the items that the sources listed too low to be in it."""
    open_pulls: tuple[str, ...] = ()
    """The titles of everybody's open pull requests."""
    occasion: str = ""
    """Tells one choice from the sources from the next, as a file's text does for a file."""

    @property
    def digest(self) -> str:
        return self.files.digest if self.files else digest("\n".join(self.lines))

    @property
    def key(self) -> str:
        """Commands on the same key resume the same runs."""
        return self.occasion or self.digest


@dataclass(frozen=True)
class ReportFile:
    path: Path
    blob: str | None
    """Its git object, if this version was fetched and is not in the checkout."""
    day: date
    changed_at: float
    doubt: str = ""
    """A notice for the user, if the date can be read in two ways."""

    @property
    def recency(self) -> tuple[date, date, float, str]:
        """The key to sort by. A file that is named for a future day, such as a roadmap, would hide
        every report until then, so it counts as the day after its last change."""
        written = min(date.fromtimestamp(self.changed_at), date.today()) + timedelta(1)
        counted = written if _is_in_the_future(self.day) else self.day
        return counted, self.day, self.changed_at, self.path.name


class ReportFolder:
    """The reports in the checkout, and those of `base`, the base branch as it was fetched."""

    def __init__(self, project: Project, base: str | None) -> None:
        self.project = project
        self.folder = project.path(project.config.reports_dir)
        self._base = base
        self._name = project.relative(self.folder)

    @cached_property
    def reports(self) -> list[ReportFile]:
        """Oldest first."""
        found = [self.dated(path, blob) for path, blob in self._versions().items()]
        return sorted(found, key=lambda report: report.recency)

    def newest(self) -> ReportFile:
        if not self.reports:
            raise BadInput(
                f"There is no report in {self.project.display(self.folder)}.",
                "Put a Markdown file there that says what is wrong or wanted, or name one with "
                "`compound run --report FILE`.",
            )
        return self.reports[-1]

    def _versions(self) -> dict[Path, str | None]:
        """The files as a pull would leave them, except that an edit in the checkout wins. A file
        that has to be read from git comes with its object's id."""
        local = (path for path in self.folder.rglob("*") if self._is_report(path))
        versions: dict[Path, str | None] = dict.fromkeys(filter(Path.is_file, local))
        git = self.project.git
        if not (self._base and self._name):
            return versions
        fork = git.ask("merge-base", "HEAD", self._base) or "HEAD"
        before, fetched = self._blobs(fork), self._blobs(self._base)
        for name in before.keys() | fetched.keys():
            path = self.project.root / name
            if before.get(name) == fetched.get(name) or not self._is_report(path):
                continue
            if path in versions and git("hash-object", "--", name) != before.get(name):
                continue
            versions.pop(path, None)
            versions |= {path: fetched[name]} if name in fetched else {}
        return versions

    def _blobs(self, commit: str) -> dict[str, str]:
        listed = self.project.git.fields("ls-tree", "-r", "-z", commit, "--", self._name or ".")
        entries = (entry.partition("\t") for entry in listed if entry.startswith("100"))
        return {name: described.split()[2] for described, _, name in entries}

    def _is_report(self, path: Path) -> bool:
        return (
            path.suffix.lower() in _SUFFIXES
            and path.name.lower().partition(".")[0] not in _NO_REPORTS
            and not any(part[0] in ".~" for part in path.relative_to(self.folder).parts)
        )

    def dated(self, path: Path, blob: str | None = None) -> ReportFile:
        """A date in the name or the title comes first, since a clone resets file times."""
        inside = path.is_relative_to(self.folder)
        name = PurePosixPath(path.relative_to(self.folder) if inside else path.name)
        changed_at = self._changed_at(path, blob)
        changed = date.fromtimestamp(changed_at)
        days = dates_in(name.name) or dates_in(str(name))
        if not days:  # A future date in a title is a deadline, not the report's date.
            days = dates_in_title(self._beginning(path, blob))
            days = [day for day in days if not _is_in_the_future(day)]
        day = min(days or [changed], key=lambda day: abs(day - changed))
        doubt = f"Its date reads as {days[0]} or {days[1]}; {day} is taken." if days[1:] else ""
        return ReportFile(path, blob, day, changed_at, doubt)

    def _beginning(self, path: Path, blob: str | None) -> str:
        if blob:
            content = self.project.git.raw("cat-file", "blob", blob)[:_TITLE_BYTES]
        else:
            with path.open("rb") as file:
                content = file.read(_TITLE_BYTES)
        return to_text(content)

    def _changed_at(self, path: Path, blob: str | None) -> float:
        name = self.project.relative(path)
        if blob:
            return self._committed_at.get(name or "", time.time())
        on_disk = path.stat().st_mtime
        return (
            on_disk if name in self._edited_names else self._committed_at.get(name or "", on_disk)
        )

    @cached_property
    def _edited_names(self) -> list[str]:
        listed = ("diff-index", "-z", "--name-only", "HEAD", "--", self._name or ".")
        return (self.project.git.ask(*listed) or "").split("\0")

    @cached_property
    def _committed_at(self) -> dict[str, float]:
        if not self._name:
            return {}
        options = (f"-{_MOST_COMMITS_READ}", "-z", "--name-only", "--no-renames")
        tips = ("HEAD", self._base) if self._base else ("HEAD",)
        log = self.project.git.ask("log", *options, "--format=%x01%ct", *tips, "--", self._name)
        times: dict[str, float] = {}
        for commit in (log or "").split("\x01")[1:]:
            seconds, *names = commit.split("\0")
            for name in names:
                times.setdefault(name.removeprefix("\n"), float(seconds))
        return times


def load_report(project: Project, paths: list[Path], folder: ReportFolder | None = None) -> Report:
    """The named files as one report, or else the newest with the week before it."""
    folder = folder or ReportFolder(project, None)
    if paths:
        paths = [path.resolve() for path in paths]
        lines = [line for path in paths for line in _lines(project, path, _read(path))]
        day = max(folder.dated(path).day for path in paths)
        return _report(project, paths, lines, day)
    newest = folder.newest()
    if newest.doubt:
        project.notify(f"{project.display(newest.path)}: {newest.doubt} YYYY-MM-DD is plain.")
    week = [file for file in folder.reports[:-1] if 0 <= (newest.day - file.day).days <= _WEEK_DAYS]
    return replace(_open(project, newest), earlier=readable(project, week[-_MOST_EARLIER:]))


def readable(project: Project, files: list[ReportFile]) -> tuple[Report, ...]:
    """Reads these files and passes over broken ones, since an old report must not stop a run."""
    reports = []
    for file in files:
        with suppress(BadInput):
            reports.append(_open(project, file))
    return tuple(reports)


def _open(project: Project, file: ReportFile) -> Report:
    text = _read_fetched(project, file.path, file.blob) if file.blob else _read(file.path)
    report = _report(project, [file.path], _lines(project, file.path, text), file.day)
    return replace(report, paths=()) if file.blob else report


def _read(path: Path) -> str:
    return read_prose(path, MAX_REPORT_BYTES)


def _read_fetched(project: Project, path: Path, blob: str) -> str:
    name = f"{project.display(path)} on the base branch"
    return decode_prose(project.git.raw("cat-file", "blob", blob), name, MAX_REPORT_BYTES)


def _lines(project: Project, path: Path, text: str) -> list[str]:
    text = plain_markdown(text)
    if not text.strip():
        raise BadInput(
            f"The report {project.display(path)} is empty.",
            "Check what writes it, or name another report.",
        )
    return redact_output(text.rstrip()).split("\n")


def _report(project: Project, paths: list[Path], lines: list[str], day: date) -> Report:
    name = " + ".join(project.relative(path) or path.name for path in paths)
    return Report(tuple(paths), name, tuple(lines), day)


def _is_in_the_future(day: date) -> bool:
    return (day - date.today()).days > 1  # In another time zone it may be tomorrow already.
