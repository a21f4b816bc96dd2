"""A push of ours carries the run's commits and those made on its branch, and no others."""

import shlex
from dataclasses import dataclass

from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import count, one_line, shorten
from orchestrator.run.loop.assignment import Assignment, stash_first
from orchestrator.state.history import History
from orchestrator.system.commits import commits_between
from orchestrator.system.errors import BadInput
from orchestrator.system.redaction import redact_output

_MOST_NAMED = 10


@dataclass(frozen=True)
class LocalCommits:
    """The user's commits that the remote lacks, and that a push of the branch would publish."""

    remote: Remote
    ids: list[str]
    """Newest first."""

    def __bool__(self) -> bool:
        return bool(self.ids)

    def described(self) -> str:
        shown = ("log", "--no-walk=unsorted", "--format=%H %s", *self.ids[:_MOST_NAMED], "--")
        rows = (line.partition(" ") for line in self.remote.project.git(*shown).split("\n"))
        lines = [f"  {id[:8]} {shorten(one_line(redact_output(said)), 80)}" for id, _, said in rows]
        more = [f"  and {len(self.ids) - _MOST_NAMED} more"] if self.ids[_MOST_NAMED:] else []
        those = f"{count(len(self.ids), 'commit')} of yours that {self.remote.name} does not have"
        return "\n".join([f"{those}:", *lines, *more])


def refuse_local_commits(
    remote: Remote, assignment: Assignment, tip: str, history: History, ask: bool
) -> None:
    name = assignment.branch.name
    if local := local_commits(remote, name, tip, history, ask):
        onto = f"{remote.upstream.name}/{remote.known_base_branch() or 'HEAD'}"
        push = shlex.join(["git", "push", remote.name, name])
        rebase = shlex.join(["git", "rebase", "--onto", onto, local.ids[0][:12], name])
        raise BadInput(
            f"{name} is not pushed, since it holds {local.described()}",
            f"If they may be published, push them yourself: `{push}`. If not, take them out: "
            f"`{stash_first(assignment)}{rebase}`. Then run the same command again.",
        )


def require_a_pushed_start(remote: Remote, base: str) -> None:
    """Where nothing was ever fetched, a run starts from the checkout."""
    if local := local_commits(remote, "HEAD", base, History()):
        raise BadInput(
            f"The run could not be published, since it would start from {local.described()}",
            f"Push them, or make `git fetch {remote.name}` work. `--no-pr` keeps the work local.",
        )


def local_commits(
    remote: Remote, branch: str, tip: str, history: History, ask: bool = False
) -> LocalCommits:
    """With `ask`, the remote is asked what it has. Otherwise the last fetch tells."""
    lacking = [id for id in remote.lacks(tip, ask) if id not in history.our_commits]
    meant = _made_on_the_branch(remote, branch, tip, history) if lacking else set()
    return LocalCommits(remote, [id for id in lacking if id not in meant])


def _made_on_the_branch(remote: Remote, branch: str, tip: str, history: History) -> set[str]:
    """The commits that a person made on the run's branch, and so meant for the pull request.

    Commits from before the run do not count. Nor do those that a merge or a rebase brought in,
    which are on another branch too.
    """
    git, prefix = remote.project.git, remote.project.config.branch_prefix
    runs = [f"--exclude={pattern}" for pattern in (branch, *[f"{prefix}*"] * bool(prefix))]
    only_here = git("rev-list", "--first-parent", tip, "--not", *runs, "--branches", "--").split()
    base = history.branch.base if history.branch else tip
    since = set(git("rev-list", f"{base}..{tip}", "--").split())
    tasks = {commit.id for commit in commits_between(git, None, tip) if commit.task}
    return (since | tasks).intersection(only_here)
