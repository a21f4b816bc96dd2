"""Reads which task each commit of a branch did, from its trailers."""

from dataclasses import dataclass

from orchestrator.system.git import Git

_MOST_COUNTED_BACK = 300
# For commits that never reach a branch.
OWN_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "compound"), ("EMAIL", "compound@localhost"))
}


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    subject: str
    task: str
    grade: str


def commits_between(git: Git, older: str | None, tip: str) -> list[Commit]:
    """Oldest first. With no `older`, the last few hundred."""
    trailer = "%(trailers:key=Compound-{},valueonly,separator=%x20)"
    layout = f"--format=%H%x01%P%x01{trailer.format('Task')}%x01{trailer.format('Evidence')}%x01%s"
    span = [f"{older}..{tip}"] if older else [f"-{_MOST_COUNTED_BACK}", tip]
    listed = git.fields("log", "-z", "--first-parent", "--reverse", layout, *span)
    rows = (line.split("\x01", 4) for line in listed)
    return [Commit(id, up.split(), subject, task, grade) for id, up, task, grade, subject in rows]
