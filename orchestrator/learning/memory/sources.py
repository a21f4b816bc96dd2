"""Finds the files to distil: those in a folder that a user names, and a project's own.

A project's own are its journals, and the progress logs of its default branch and of our work.
Anybody can name a branch, or write a trailer or a hidden block, so work counts as ours only by a
journal on this machine, or by the forge's word on who opened its pull request.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from orchestrator.adapters.forge.base_tips import default_tips
from orchestrator.state.journal import Journals
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.system.dates import day_in
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_prose, read_text
from orchestrator.system.project import Project

_MAX_FILE_BYTES = 50_000_000
LENT = "this run's "
"""It starts the name of a log that only the run which works on it may learn from."""
_EXPERIENCE = re.compile(r"(?:/experiences/[^/]+|/[0-9a-f]{12})\.json$")
_NOT_NOTES = ("node_modules", "__pycache__", "venv")
# Either marks a memory's folder, ours or CompoundMind's, whose briefs only repeat its entries.
_BESIDE_BRIEFS = {"distilled", "experiences"}
_LOG_PLACES = ("progress.txt", "runs/*/progress.txt", "archive/*/progress.txt")
_LOG_PLACE = re.compile(r"(?:(?:runs|archive)/[^/]+/)?progress\.txt")
_MOST_PULL_REQUESTS = 20


@dataclass(frozen=True)
class SourceFile:
    name: str
    kind: str
    stamp: str
    """It is cheap to read, and changes whenever the content does."""
    changed_at: float
    place: str | Callable[[], str]
    """Its path, or a function that gives its text."""

    def read(self) -> str:
        if isinstance(self.place, str):
            read = read_text if self.kind == "experience" else read_prose
            return read(Path(self.place), _MAX_FILE_BYTES)
        return self.place()

    @property
    def path(self) -> str:
        return self.name.removeprefix(LENT)

    @property
    def is_log(self) -> bool:
        return self.kind == "progress"

    @property
    def is_a_runs_log(self) -> bool:
        return self.is_log and self.path.split("/")[-3:-2] == ["runs"]

    @property
    def day(self) -> str:
        """By its name or its folders', or else by its last change."""
        *folders, name = self.name.split("/")
        changed = time.strftime("%Y-%m-%d", time.localtime(self.changed_at))
        return day_in(name) or day_in("/".join([*folders[-2:], name])) or changed


def _on_disk(path: str, name: str, kind: str) -> SourceFile:
    stat = Path(path).stat()
    # Copying can keep a file's size and its time of change, but not its ctime.
    return SourceFile(name, kind, f"{stat.st_size} {stat.st_ctime_ns}", stat.st_mtime, path)


def journal_file(folder: Path) -> SourceFile:
    return _on_disk(str(folder / "journal.jsonl"), f"run {folder.name}", "journal")


def journal_files(project: Project) -> list[SourceFile]:
    return list(map(journal_file, sorted(Journals(project.state_dir).folders())))


def files_in(path: Path, root: Path | None, skip: Callable[[str], None]) -> list[SourceFile]:
    """A file, or all below a folder. Inside the repository's `root`, names are relative to it."""
    if path.is_dir():
        kinds = [(file, kind) for file in sorted(_walk(str(path), skip)) if (kind := _kind(file))]
    elif path.is_file():
        otherwise = "experience" if path.suffix.lower() == ".json" else "notes"
        kind = _kind(str(path)) or ("progress" if _reads_as_a_log(str(path)) else otherwise)
        kinds = [(str(path), kind)]
    else:
        raise BadInput(f"There is no file or folder {path}.", "Check the path.")
    prefix = f"{root}/" if root else ""
    return [_on_disk(file, _storable(file.removeprefix(prefix)), kind) for file, kind in kinds]


def path_named(name: str, root: Path | None) -> Path:
    """Where the source with this name lies."""
    return (root or Path("/")) / name


def _storable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _walk(folder: str, skip: Callable[[str], None]) -> Iterator[str]:
    def refused(error: OSError) -> None:
        skip(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refused):
        left_out = _NOT_NOTES if _BESIDE_BRIEFS.isdisjoint(folders) else (*_NOT_NOTES, "briefs")
        folders[:] = [name for name in folders if not name.startswith(".") and name not in left_out]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        # Path.is_file() would raise for a file that may not be looked at.
        yield from (str(path) for path in paths if os.path.isfile(path))  # noqa: PTH113


def _kind(path: str) -> str:
    lowered = path.lower()
    if lowered.endswith((".md", ".markdown")):
        return "notes"
    if lowered.endswith("/progress.txt") or (lowered.endswith(".txt") and _reads_as_a_log(path)):
        return "progress"
    return "experience" if _EXPERIENCE.search(lowered) else ""


def _reads_as_a_log(path: str) -> bool:
    try:
        with Path(path).open("rb") as file:
            start = file.read(4000).lower()
    except OSError:
        return False
    return b"progress log" in start or b"learnings for future iterations" in start


def own_files(project: Project) -> list[SourceFile]:
    return [*own_logs(project), *journal_files(project)]


def own_logs(project: Project, base: str | None = None) -> list[SourceFile]:
    """`base` is a commit that the caller knows to be the default branch's."""
    tips = default_tips(project)
    if base and not any(project.git.is_ancestor(base, tip) for tip in tips):
        tips.append(base)
    found = {name: log for tip in tips for name, log in _logs_at(project, tip).items()}
    checked_out = _logs_at(project, "HEAD")
    for name, log in _in_checkout(project).items():
        # If HEAD has the default branch's log, what differs on the disk is the user's own edit.
        if _stamp(checked_out.get(name)) == _stamp(found.get(name)):
            found[name] = log
    return list(((_of_pull_requests(project, tips[-1]) if tips else {}) | found).values())


def is_log_place(project: Project, name: str) -> bool:
    folder = project.display(project.output_dir)
    return bool(_LOG_PLACE.fullmatch(name.removeprefix(f"{folder}/")))


def _stamp(log: SourceFile | None) -> str | None:
    return log.stamp if log else None


def _logs_at(project: Project, commit: str) -> dict[str, SourceFile]:
    folder = project.relative(project.output_dir)
    listing = folder and project.git.ask("ls-tree", "-rz", commit, "--", folder)
    rows = (line.partition("\t") for line in (listing or "").split("\0"))
    return {
        name: SourceFile(name, "progress", blob, time.time(), partial(_read, project, commit, name))
        for blob, _, name in rows
        if is_log_place(project, name)
    }


def _in_checkout(project: Project) -> dict[str, SourceFile]:
    paths = (path for place in _LOG_PLACES for path in sorted(project.output_dir.glob(place)))
    logs = (_on_disk(str(p), project.display(p), "progress") for p in paths if p.is_file())
    return {log.name: log for log in logs}


def _of_pull_requests(project: Project, default: str) -> dict[str, SourceFile]:
    """The logs of our unmerged pull requests, which a fresh machine has no journal of."""
    found, git = {}, project.git
    unmerged = [
        p for p in load_pull_requests(project.state_dir) if p.commit and p.state != "merged"
    ]
    for pull in unmerged[-_MOST_PULL_REQUESTS:]:
        changes = ("--name-only", "--no-renames", "--diff-filter=AM", f"{default}...{pull.commit}")
        for path in (git.ask("diff", "-z", *changes, "--") or "").split("\0"):
            if is_log_place(project, path):
                # A run's log keeps its name after the merge, while `loop` has one for all branches.
                is_shared = project.root / path == project.output_dir / "progress.txt"
                name = f"{pull.branch}:{path}" if is_shared else path
                read = partial(_read, project, pull.commit, path)
                found[name] = SourceFile(name, "progress", pull.commit, time.time(), read)
    return found


def _read(project: Project, commit: str, name: str) -> str:
    return project.git.read(commit, name) or ""
