"""Where the base branch stands, as far as this clone knows without asking a remote."""

from orchestrator.adapters.forge.remote import Remote, find_remote
from orchestrator.system.project import Project


def base_branch_name(project: Project) -> str | None:
    if remote := find_remote(project):
        known = remote.known_base_branch() or _only_branch(remote.upstream)
    else:
        known = project.config.base_branch
    usual = (name for name in ("main", "master") if project.git.commit_of(f"refs/heads/{name}"))
    return known or next(usual, None)


def default_tips(project: Project, or_checkout: bool = True) -> list[str]:
    """The base branch as it was last fetched, and as the user has it. The later one is last."""
    git, remote, base = project.git, find_remote(project), base_branch_name(project)
    fetched = remote.upstream.last_seen(base) if remote and base else None
    names = [f"refs/heads/{base}"] if base else []
    # With no remote, nothing records which is the default, and no branch came from outside.
    if remote is None and or_checkout:
        names.append("HEAD")
    local = next(filter(None, map(git.commit_of, names)), None)
    tips = list(dict.fromkeys(filter(None, (local, fetched))))
    return tips[::-1] if len(tips) == 2 and git.is_ancestor(tips[1], tips[0]) else tips


def _only_branch(remote: Remote) -> str | None:
    """The one remote branch that is not ours, for a clone that knows no default branch."""
    project, folder = remote.project, f"refs/remotes/{remote.name}/"
    refs = project.git("for-each-ref", "--format=%(refname)", folder).split()
    names = (ref.removeprefix(folder) for ref in refs)
    others = [name for name in names if not name.startswith(project.config.branch_prefix or "/")]
    return others[0] if len(others) == 1 else None
