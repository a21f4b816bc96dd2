"""The progress logs that the memory may learn from: the default branch's, and our own work's.

Anybody can name a branch, and write a trailer or a hidden block. Work is known to be ours by a
journal on this machine, or by the forge's word on who opened its pull request.
"""

import re
import time
from functools import partial

from orchestrator.adapters.forge.remote import Remote
from orchestrator.learning.memory.documents import Document, journals_of, on_disk
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.system.project import Project
from orchestrator.system.remotes import own_remote

_LOG_PLACES = ("progress.txt", "runs/*/progress.txt", "archive/*/progress.txt")
_LOG_PLACE = re.compile(r"(?:(?:runs|archive)/[^/]+/)?progress\.txt")
_MOST_PULL_REQUESTS = 20


def own_documents(project: Project) -> list[Document]:
    return [*own_logs(project), *journals_of(project)]


def default_tips(project: Project) -> list[str]:
    """The default branch as it was last fetched, and as the user has it. The later one is last."""
    git, name = project.git, own_remote(project.git)
    remote = Remote(project, name) if name else None
    default = (remote.known_default_branch() or _only_branch(remote)) if remote else None
    fetched = remote.last_seen(default) if remote and default else None
    names = [f"refs/heads/{name}" for name in ([default] if default else ["main", "master"])]
    if remote is None:  # Nothing records which is the default, and no branch came from outside.
        names.append("HEAD")
    local = next(filter(None, map(git.commit_of, names)), None)
    tips = list(dict.fromkeys(filter(None, (local, fetched))))
    return tips[::-1] if len(tips) == 2 and git.is_ancestor(tips[1], tips[0]) else tips


def _only_branch(remote: Remote) -> str | None:
    """Where the clone was never told which is the default."""
    project, folder = remote.project, f"refs/remotes/{remote.name}/"
    refs = project.git("for-each-ref", "--format=%(refname)", folder).split()
    names = (ref.removeprefix(folder) for ref in refs)
    others = [name for name in names if not name.startswith(project.config.branch_prefix or "/")]
    return others[0] if len(others) == 1 else None


def own_logs(project: Project, base: str | None = None) -> list[Document]:
    """`base` is a commit that the caller knows to be the default branch's."""
    tips = default_tips(project)
    if base and not any(project.git.is_ancestor(base, tip) for tip in tips):
        tips.append(base)
    found = {name: log for tip in tips for name, log in _logs_at(project, tip).items()}
    checked_out = _logs_at(project, "HEAD")
    for name, log in _in_checkout(project).items():
        # Then whatever differs on the disk is the user's doing, and no other branch's.
        if _stamp(checked_out.get(name)) == _stamp(found.get(name)):
            found[name] = log
    return list(((_of_pull_requests(project, tips[-1]) if tips else {}) | found).values())


def is_log_place(project: Project, name: str) -> bool:
    folder = project.display(project.output_dir)
    return bool(_LOG_PLACE.fullmatch(name.removeprefix(f"{folder}/")))


def _stamp(log: Document | None) -> str | None:
    return log.stamp if log else None


def _logs_at(project: Project, commit: str) -> dict[str, Document]:
    folder = project.relative(project.output_dir)
    listing = folder and project.git.ask("ls-tree", "-rz", commit, "--", folder)
    rows = (line.partition("\t") for line in (listing or "").split("\0"))
    return {
        name: Document(name, "progress", blob, time.time(), partial(_read, project, commit, name))
        for blob, _, name in rows
        if is_log_place(project, name)
    }


def _in_checkout(project: Project) -> dict[str, Document]:
    paths = (path for place in _LOG_PLACES for path in sorted(project.output_dir.glob(place)))
    logs = (on_disk(str(p), project.display(p), "progress") for p in paths if p.is_file())
    return {log.name: log for log in logs}


def _of_pull_requests(project: Project, default: str) -> dict[str, Document]:
    """Until one is merged, only its commits tell a fresh machine what it learned."""
    found, git = {}, project.git
    unmerged = [
        f for f in load_pull_requests(project.state_dir) if f.commit and f.state != "merged"
    ]
    for fate in unmerged[-_MOST_PULL_REQUESTS:]:
        changes = ("--name-only", "--no-renames", "--diff-filter=AM", f"{default}...{fate.commit}")
        for path in (git.ask("diff", "-z", *changes, "--") or "").split("\0"):
            if is_log_place(project, path):
                # A run's log keeps its name after the merge, while `loop` has one for all branches.
                is_shared = project.root / path == project.output_dir / "progress.txt"
                name = f"{fate.branch}:{path}" if is_shared else path
                read = partial(_read, project, fate.commit, path)
                found[name] = Document(name, "progress", fate.commit, time.time(), read)
    return found


def _read(project: Project, commit: str, name: str) -> str:
    return project.git.read(commit, name) or ""
