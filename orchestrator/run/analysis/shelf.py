"""Lists the reports: those of the default branch as fetched, and those in the checkout."""

import time
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path, PurePosixPath

from orchestrator.system.dates import dates_in, dates_in_title
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project

_SUFFIXES = (".md", ".markdown", ".txt")
_NO_REPORTS = ("readme", "template", "_template")
_TITLE_BYTES = 4000
_MOST_COMMITS_READ = 2000


@dataclass(frozen=True)
class Shelved:
    path: Path
    blob: str | None
    """Where the checkout lacks this version."""
    day: date
    changed_at: float
    doubt: str = ""

    @property
    def recency(self) -> tuple[date, date, float, str]:
        """A name that lies in the future, as a roadmap's does, must not hide every later report."""
        written = min(date.fromtimestamp(self.changed_at), date.today()) + timedelta(1)
        counted = written if _is_to_come(self.day) else self.day
        return counted, self.day, self.changed_at, self.path.name


def _is_to_come(day: date) -> bool:
    return (day - date.today()).days > 1  # Elsewhere it may be tomorrow already.


class Shelf:
    def __init__(self, project: Project, base: str | None) -> None:
        self.project = project
        self.folder = project.path(project.config.reports_dir)
        self._base = base
        self._name = project.relative(self.folder)

    @cached_property
    def reports(self) -> list[Shelved]:
        """Oldest first. A date that it gives itself counts, since a clone resets file times."""
        found = [self.dated(path, blob) for path, blob in self._versions().items()]
        return sorted(found, key=lambda report: report.recency)

    def newest(self) -> Shelved:
        if not self.reports:
            raise BadInput(
                f"There is no report in {self.project.display(self.folder)}.",
                "Put a Markdown file there that says what is wrong or wanted, or name one with "
                "`compound run --report FILE`.",
            )
        return self.reports[-1]

    def _versions(self) -> dict[Path, str | None]:
        """As a pull would leave them, except that an edit in the checkout wins."""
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
        entries = (item.partition("\t") for item in listed if item.startswith("100"))
        return {name: described.split()[2] for described, _, name in entries}

    def _is_report(self, path: Path) -> bool:
        return (
            path.suffix.lower() in _SUFFIXES
            and path.name.lower().partition(".")[0] not in _NO_REPORTS
            and not any(part[0] in ".~" for part in path.relative_to(self.folder).parts)
        )

    def dated(self, path: Path, blob: str | None = None) -> Shelved:
        inside = path.is_relative_to(self.folder)
        name = PurePosixPath(path.relative_to(self.folder) if inside else path.name)
        changed_at = self._changed_at(path, blob)
        changed = date.fromtimestamp(changed_at)
        days = dates_in(name.name) or dates_in(str(name))
        if not days:  # A title may speak of a day to come, as a roadmap's does.
            days = dates_in_title(self._beginning(path, blob))
            days = [day for day in days if not _is_to_come(day)]
        day = min(days or [changed], key=lambda day: abs(day - changed))
        doubt = f"Its date reads as {days[0]} or {days[1]}; {day} is taken." if days[1:] else ""
        return Shelved(path, blob, day, changed_at, doubt)

    def _beginning(self, path: Path, blob: str | None) -> str:
        if blob:
            content = self.project.git.raw("cat-file", "blob", blob)[:_TITLE_BYTES]
        else:
            with path.open("rb") as file:
                content = file.read(_TITLE_BYTES)
        return content.decode("utf-8-sig", errors="replace")

    def _changed_at(self, path: Path, blob: str | None) -> float:
        name = self.project.relative(path)
        if blob:
            return self._committed_at.get(name or "", time.time())
        on_disk = path.stat().st_mtime
        return on_disk if name in self._touched else self._committed_at.get(name or "", on_disk)

    @cached_property
    def _touched(self) -> list[str]:
        listed = ("diff-index", "-z", "--name-only", "HEAD", "--", self._name or ".")
        return (self.project.git.ask(*listed) or "").split("\0")

    @cached_property
    def _committed_at(self) -> dict[str, float]:
        if not self._name:
            return {}
        log = self.project.git.ask(
            "log", f"-{_MOST_COMMITS_READ}", "-z", "--name-only", "--no-renames",
            "--format=%x01%ct", "HEAD", *filter(None, [self._base]), "--", self._name,
        )  # fmt: skip
        times: dict[str, float] = {}
        for commit in (log or "").split("\x01")[1:]:
            seconds, *names = commit.split("\0")
            for name in names:
                times.setdefault(name.removeprefix("\n"), float(seconds))
        return times
