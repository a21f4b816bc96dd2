"""Our commits in the user's repository: how they get there, and which task each did.

`git gc --prune=now` may run there at any time, and deletes a loose object that no ref leads to. So,
as in `git fetch`, a commit arrives in a pack that is marked to be kept, and loses the mark only
once a ref holds it.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from orchestrator.core.text import one_line
from orchestrator.system.git import Git, GitError
from orchestrator.system.project import Project

_MOST_COUNTED_BACK = 300
_TRAILERS = ("Task", "Evidence", "Doubt", "Advances", "Supersedes")
_MOST_PATHS_IN_A_MESSAGE = 100
# For commits that never reach a branch.
OWN_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "compound"), ("EMAIL", "compound@localhost"))
}
_HELD = "refs/compound-held"
_TRIES = 8
_WHY_KEPT = "compound is handing this over"


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    subject: str
    task: str
    grade: str
    doubt: str = ""
    advances: tuple[str, ...] = ()
    """The protected files whose versions in this commit judge later work, or `*` for all."""
    supersedes: tuple[str, ...] = ()


def task_trailers(
    task: str, grade: str, doubt: str | None, advances: Sequence[str], supersedes: Sequence[str]
) -> str:
    """What another machine needs to know of the gate's verdict."""
    values = ([task], [grade], [doubt or ""], advances, supersedes)
    if len(advances) > _MOST_PATHS_IN_A_MESSAGE or any(one_line(p) != p for p in advances):
        values = (*values[:3], ["*"], supersedes)
    pairs = zip(_TRAILERS, values, strict=True)
    return "".join(f"Compound-{key}: {one_line(v)}\n" for key, some in pairs for v in some if v)


def commits_between(git: Git, older: str | None, tip: str) -> list[Commit]:
    """Oldest first. With no `older`, the last few hundred."""
    return _listed(git, [f"{older}..{tip}"] if older else [f"-{_MOST_COUNTED_BACK}", tip])


def unshared_commits(git: Git, tip: str, own_branches: Sequence[str]) -> list[Commit]:
    """Those that are on no other branch, oldest first. `own_branches` may be globs."""
    local = [f"--exclude={name}" for name in own_branches]
    remote = [f"--exclude=*/{name}" for name in (*own_branches, "HEAD")]
    others = ["--not", *local, "--branches", *remote, "--remotes"]
    return _listed(git, [f"-{_MOST_COUNTED_BACK}", tip, *others])


def _listed(git: Git, span: Sequence[str]) -> list[Commit]:
    trailers = (f"%(trailers:key=Compound-{key},valueonly,separator=%x02)" for key in _TRAILERS)
    layout = "--format=" + "%x01".join(["%H", "%P", *trailers, "%s"])
    commits = []
    for line in git.fields("log", "-z", "--first-parent", "--reverse", layout, *span):
        id, parents, *values, subject = line.split("\x01", len(_TRAILERS) + 2)
        task, grade, doubt = (value.replace("\x02", " ") for value in values[:3])
        advances, supersedes = (tuple(filter(None, value.split("\x02"))) for value in values[3:])
        commits.append(
            Commit(id, parents.split(), subject, task, grade, doubt, advances, supersedes)
        )
    return commits


def hand_over(project: Project, source: Git, commit: str, known: Sequence[str]) -> None:
    """`known` are the ancestors that the project has. The commit is held until `release`."""
    for tries_left in reversed(range(_TRIES)):
        try:
            _copy(project, source, commit, known)
            break
        except GitError:  # Pruning also deletes the temporary files of a git that is at work.
            if not tries_left:
                raise
    _unmark_packs(project)


def held_commits(project: Project) -> list[str]:
    return project.git("for-each-ref", "--format=%(objectname)", _HELD).split()


def on_no_branch(project: Project, commits: Sequence[str]) -> set[str]:
    branches = ("--branches", "--remotes", "--glob=refs/compound/*")
    return set(project.git("rev-list", *commits, "--not", *branches).split()) & set(commits)


def release(project: Project, commits: Iterable[str]) -> None:
    if orders := "".join(f"delete {_HELD}/{commit}\n" for commit in commits):
        project.git("update-ref", "--stdin", stdin=orders.encode())


def _copy(project: Project, source: Git, commit: str, known: Sequence[str]) -> None:
    revisions = "".join([f"{commit}\n", *(f"^{other}\n" for other in known)]).encode()
    quickly = ("--window=0", "--threads=1")
    pack = source.raw("pack-objects", "-q", "--revs", "--stdout", *quickly, stdin=revisions)
    project.git("index-pack", "--stdin", f"--keep={_WHY_KEPT}", stdin=pack)
    project.git("update-ref", f"{_HELD}/{commit}", commit)


def _unmark_packs(project: Project) -> None:
    """Also one that a kill left. Only one commit is handed over at a time."""
    for mark in project.git_dir.glob("objects/pack/*.keep"):
        with suppress(OSError):
            if mark.read_bytes().strip() == _WHY_KEPT.encode():
                mark.unlink()
