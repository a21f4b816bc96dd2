"""Finds the forge that a command speaks to, and tells whose pull requests may be trusted."""

from orchestrator.adapters.forge.discovery import find_forge
from orchestrator.adapters.forge.protocol import Forge, PullRequest
from orchestrator.adapters.forge.remote import Remote
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import Project


def forge_if_any(project: Project, remote: Remote | None) -> Forge | None:
    """For a command that also works without a forge."""
    try:
        return find_forge(remote)
    except BadEnvironment:
        project.notify("There is no token for the forge, so its pull requests are not looked at.")
        return None


def is_by_insider(project: Project, forge: Forge, pull: PullRequest) -> bool | None:
    """Anybody can open a pull request from one of our branches, with a forged hidden block.

    None if the token may not ask. Its priority then counts as tried, but nothing of it is run.
    """
    author, prefix = pull.author, project.config.branch_prefix
    if author.is_bot:  # Bots such as Dependabot quote strangers, but use their own branches.
        is_on_ours = bool(prefix) and pull.branch.startswith(prefix)
        return is_on_ours or author.login == "github-actions[bot]"
    may_write = forge.reviews.may_write(author)
    return True if may_write or forge.reviews.is_self(author) else may_write
