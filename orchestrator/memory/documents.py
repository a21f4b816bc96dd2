"""What can be distilled, and where a project has it: in its logs and its journals."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from orchestrator.dates import day_in
from orchestrator.files import read_text
from orchestrator.journal import Journals
from orchestrator.project import Project

MAX_DOCUMENT_BYTES = 50_000_000
_LOG_PLACES = ("progress.txt", "runs/*/progress.txt", "archive/*/progress.txt")
_LOG_PLACE = re.compile(r"(?:(?:runs|archive)/[^/]+/)?progress\.txt")
_MOST_BRANCHES = 20


@dataclass(slots=True)
class Document:
    name: str
    kind: str
    stamp: str
    changed_at: float
    place: str | Callable[[], str]
    """Its path, or what gives its text."""

    def read(self) -> str:
        if isinstance(self.place, str):
            return read_text(Path(self.place), MAX_DOCUMENT_BYTES)
        return self.place()

    @property
    def is_a_runs_log(self) -> bool:
        return self.kind == "progress" and self.name.split("/")[-3:-2] == ["runs"]

    @property
    def day(self) -> str:
        """By its name or its folders', or else by its last change."""
        *folders, name = self.name.split("/")
        changed = time.strftime("%Y-%m-%d", time.localtime(self.changed_at))
        return day_in(name) or day_in("/".join([*folders[-2:], name])) or changed


def on_disk(path: str, name: str, kind: str) -> Document:
    stat = os.stat(path)  # noqa: PTH116
    # Copying can keep a file's size and its time of change, but not its ctime.
    return Document(name, kind, f"{stat.st_size} {stat.st_ctime_ns}", stat.st_mtime, path)


def journal_document(folder: Path) -> Document:
    return on_disk(str(folder / "journal.jsonl"), f"run {folder.name}", "journal")


def journals_of(project: Project) -> list[Document]:
    return list(map(journal_document, sorted(Journals(project.state_dir).folders())))


def own_documents(project: Project) -> list[Document]:
    """The logs of the checkout and of pushed branches, and this machine's journals."""
    return [*_with_pushed(project, "HEAD", _in_checkout(project)), *journals_of(project)]


def logs_at(project: Project, commit: str) -> list[Document]:
    """Those of the commit, and those that only the checkout or a pushed branch has."""
    found = _in_checkout(project)
    if (folder := project.relative(project.output_dir)) is not None:
        for line in project.git.fields("ls-tree", "-rz", commit, "--", folder):
            details, _, name = line.partition("\t")
            if _LOG_PLACE.fullmatch(name.removeprefix(f"{folder}/")):
                read = partial(_committed, project, commit, name)
                found[name] = Document(name, "progress", details, time.time(), read)
    return _with_pushed(project, commit, found)


def _in_checkout(project: Project) -> dict[str, Document]:
    paths = (path for place in _LOG_PLACES for path in sorted(project.output_dir.glob(place)))
    logs = (on_disk(str(p), project.display(p), "progress") for p in paths if p.is_file())
    return {log.name: log for log in logs}


def _with_pushed(project: Project, commit: str, found: dict[str, Document]) -> list[Document]:
    """Until a pull request is merged, only its branch tells a fresh machine what it learned."""
    git, folder = project.git, project.relative(project.output_dir)
    branches = folder is not None and git.ask(
        "for-each-ref", f"--no-merged={commit}", "--sort=-committerdate",
        f"--count={_MOST_BRANCHES}", "--format=%(objectname) %(refname:lstrip=2)",
        *(f"refs/remotes/*/{project.config.branch_prefix}{rest}" for rest in ("*", "*/**")),
    )  # fmt: skip
    for tip, branch in map(str.split, (branches or "").splitlines()):
        changes = ("--name-only", "--no-renames", "--diff-filter=AM", f"{commit}...{tip}")
        for path in (git.ask("diff", "-z", *changes, "--", folder or ".") or "").split("\0"):
            if _LOG_PLACE.fullmatch(place := path.removeprefix(f"{folder}/")):
                # A run's log keeps its name after the merge, while `loop` has one for all branches.
                name = f"{branch}:{path}" if place == "progress.txt" else path
                read = partial(_committed, project, tip, path)
                found.setdefault(name, Document(name, "progress", tip, time.time(), read))
    return list(found.values())


def _committed(project: Project, commit: str, name: str) -> str:
    return project.git.read(commit, name) or ""
