"""Whether a person has taken a branch's work, as far as this clone can tell without a forge."""

from collections.abc import Iterator, Sequence

from orchestrator.adapters.forge.base_tips import default_tips
from orchestrator.run.loop.branch import Branch
from orchestrator.system.git import Git

_MOST_PATHS = 500
_MOST_COMMITS_COMPARED = 300
_CREATED = ("branch: Created from", "compound: start")


def is_merged(branch: Branch, tip: str, fork: str | None, paths: Sequence[str]) -> bool:
    """By a merge, a squash or a rebase. `paths` are the files that the work changed."""
    git = branch.project.git
    bases = default_tips(branch.project, or_checkout=False)
    if any(git.is_ancestor(tip, base) for base in bases) or any(_takers(branch, tip)):
        return True
    ends = [*bases, *filter(None, [git.commit_of("HEAD")])]
    return bool(fork and paths and ends and _was_copied(git, fork, tip, paths, ends))


def _takers(branch: Branch, tip: str) -> Iterator[str]:
    """The user's branches that have gained the work. One that was made from it has only a copy."""
    git, prefix = branch.project.git, branch.project.config.branch_prefix
    for ref in git("for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads").split():
        if ref == branch.ref or (prefix and ref.startswith(f"refs/heads/{prefix}")):
            continue
        oldest = (git.ask("log", "-g", "--format=%H %gs", ref, "--") or "").split("\n")[-1]
        start, _, how = oldest.partition(" ")
        if not (how.startswith(_CREATED) and git.is_ancestor(tip, start)):
            yield ref


def _was_copied(git: Git, fork: str, tip: str, paths: Sequence[str], ends: Sequence[str]) -> bool:
    git, only = git.with_env(GIT_LITERAL_PATHSPECS="1"), ("--", *paths[:_MOST_PATHS])

    def commits(*span: str) -> list[str]:
        listed = git("rev-list", "--no-merges", "--reverse", *span, *only)
        return listed.split()[:_MOST_COMMITS_COMPARED]

    def changes(lines: Sequence[str]) -> set[str]:
        """Without the lines around a change, which other work may have touched."""
        how = ("-r", "-p", "-U0", "--full-index", "--stdin")
        patches = git.raw("diff-tree", *how, *only, stdin="\n".join([*lines, ""]).encode())
        return set(git("patch-id", "--stable", stdin=patches).split()[::2])

    if not (theirs := commits(*ends, f"^{tip}")):
        return False
    # `git merge --squash` names the commits, which also tells of one whose conflicts were settled.
    if git("rev-list", "-1", f"--grep=^commit {tip}$", *ends, f"^{tip}", "--"):
        return True
    taken = changes(theirs)
    as_one, one_by_one = changes([f"{tip} {fork}"]), changes(commits(f"{fork}..{tip}"))
    return any(ours and ours <= taken for ours in (as_one, one_by_one))
