"""Tries the merge of the base into a pull request, away from the user's files."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.system.commits import OWN_IDENTITY, hand_over
from orchestrator.system.git import Git
from orchestrator.system.project import Project
from orchestrator.system.text import digest


@dataclass(frozen=True)
class MergeConflict:
    id: str
    """The same as long as the same versions clash, however far the base moves."""
    base: str
    paths: tuple[str, ...]
    start: str
    """A commit of the merge with the base's side of those files. It builds, so it can be judged."""
    marked: str
    """The tree with conflict markers, for the agent to start from."""


def find_conflict(project: Project, fork: str, tip: str, base: str) -> MergeConflict | None:
    ours, theirs = (
        project.git.fields("diff-tree", "-r", "-z", "--name-only", fork, end) for end in (tip, base)
    )
    if set(ours).isdisjoint(theirs):
        return None
    with TemporaryDirectory(prefix="compound-merge-") as folder:
        git = _scratch_repository(project, Path(folder))
        git("checkout", "-q", "--detach", tip)
        git.ask("-c", "merge.conflictStyle=diff3", "merge", "--no-commit", "--no-ff", base)
        if not (unmerged := git.fields("ls-files", "-u", "-z")):
            return None
        paths = tuple(sorted({entry.partition("\t")[2] for entry in unmerged}))
        git("add", "-A", "-f")
        marked = git("write-tree")
        git("reset", "-q", base, "--", *paths)
        start = git("commit-tree", "-p", tip, "-p", base, "-m", "merge", git("write-tree"))
        both = git("commit-tree", "-p", start, "-m", "conflict markers", marked)
        hand_over(project, git, both, (tip, base))
    return MergeConflict(f"M-{digest(str(unmerged))[:7]}", base, paths, start, marked)


def _scratch_repository(project: Project, folder: Path) -> Git:
    """It borrows the project's objects, and none of its settings, filters or merge drivers."""
    bare = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = Git(folder, {**bare, **OWN_IDENTITY, "GIT_LITERAL_PATHSPECS": "1"})
    kind = project.git("rev-parse", "--show-object-format")
    git("init", "-q", "--template=", f"--object-format={kind}")
    if (project.git_dir / "shallow").exists():
        shutil.copyfile(project.git_dir / "shallow", folder / ".git/shallow")
    alternates = folder / ".git/objects/info/alternates"
    alternates.write_bytes(os.fsencode(project.git_dir / "objects") + b"\n")
    return git
