"""Anybody can open a pull request from one of our branches, with a record of their own making."""

from orchestrator.adapters.forge.protocol import Forge, PullRequest
from orchestrator.system.project import Project


def is_by_insider(project: Project, forge: Forge, pull: PullRequest) -> bool | None:
    """None where the token may not ask. Such a one counts as tried, and nothing of it is run."""
    author, prefix = pull.author, project.config.branch_prefix
    if author.is_bot:  # Other bots quote strangers, but on branches of their own.
        is_on_ours = bool(prefix) and pull.branch.startswith(prefix)
        return is_on_ours or author.login == "github-actions[bot]"
    may_write = forge.reviews.may_write(author)
    return True if may_write or forge.reviews.is_self(author) else may_write
