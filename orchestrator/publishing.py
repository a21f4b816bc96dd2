"""Pushes the branch and opens its pull request, or leaves both locally."""

from orchestrator.errors import BadEnvironment
from orchestrator.files import write_text
from orchestrator.forge.protocol import Forge, Proposal, PullRequest
from orchestrator.forge.remote import Remote
from orchestrator.journal import Journal
from orchestrator.views import pull_request
from orchestrator.views.standing import Standing


def describe(standing: Standing, journal: Journal, has_forge: bool) -> None:
    """Saves the pull request's text, unless nothing but our own files changed."""
    if standing.changed_files:
        path = journal.folder / "pull-request.md"
        write_text(path, f"# {pull_request.title(standing)}\n\n{pull_request.body(standing)}")
        journal.record("described", path=str(path), has_forge=has_forge)


def publish(standing: Standing, journal: Journal, remote: Remote, forge: Forge) -> None:
    describe(standing, journal, has_forge=True)
    if not standing.changed_files or not standing.tip:
        return
    try:
        opened = _push_and_open(standing, standing.tip, remote, forge)
    except BadEnvironment as error:
        raise BadEnvironment(
            error.problem,
            f"{error.fix} Then run `compound publish`. The work is safe on "
            f"{standing.assignment.branch.name}, and the text in {journal.folder}/pull-request.md.",
        ) from error
    details = vars(opened) | {"commit": standing.tip, "draft": bool(standing.why_draft)}
    journal.record("published", **details)


def _push_and_open(standing: Standing, tip: str, remote: Remote, forge: Forge) -> PullRequest:
    branch, published = standing.assignment.branch.name, standing.history.published
    base = remote.default_branch()
    if base is None:
        raise BadEnvironment(
            f"Cannot tell the default branch of {remote.name}.",
            f"Make sure that `git ls-remote {remote.name}` works, and that the branch is pushed.",
        )
    # Once a person has merged or closed it, the same work is not proposed again.
    existing = forge.find(branch)
    proposed = (existing and existing.commit, published and published["commit"])
    if existing and existing.state != "open" and tip in proposed:
        return existing
    theirs = remote.fetch(branch) if existing else None
    if not (theirs and remote.project.git.is_ancestor(tip, theirs)):
        remote.push(tip, branch)
    title, body = pull_request.title(standing), pull_request.body(standing)
    return forge.publish(Proposal(branch, base, title, body, draft=bool(standing.why_draft)))
