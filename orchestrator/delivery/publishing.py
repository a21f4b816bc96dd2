"""Pushes the branch and opens its pull request, or leaves both locally."""

from dataclasses import replace

from orchestrator.analysis.tried import is_same
from orchestrator.delivery.authorship import is_by_insider
from orchestrator.errors import BadEnvironment, CompoundError
from orchestrator.files import write_text
from orchestrator.forge.protocol import Forge, Proposal, PullRequest
from orchestrator.forge.remote import Remote
from orchestrator.journal import Journal
from orchestrator.project import Project
from orchestrator.record import Record, split_record
from orchestrator.views import pull_request
from orchestrator.views.recording import record_of
from orchestrator.views.standing import Standing


def describe(standing: Standing, journal: Journal, has_forge: bool) -> None:
    """Saves the pull request's text, unless nothing but our own files changed."""
    if standing.changed_files:
        path = journal.folder / "pull-request.md"
        body = pull_request.body(standing, record_of(standing))
        write_text(path, f"# {pull_request.title(standing)}\n\n{body}")
        journal.record("described", path=str(path), has_forge=has_forge)


def publish(
    standing: Standing, journal: Journal, remote: Remote, forge: Forge, asked: bool = True
) -> None:
    """Only when a person has `asked` for this very work is a rejected priority proposed again."""
    describe(standing, journal, has_forge=True)
    if not standing.changed_files or not standing.tip:
        return
    try:
        opened = _push_and_open(standing, standing.tip, remote, forge, asked)
    except BadEnvironment as error:
        raise type(error)(
            error.problem,
            f"{error.fix} Then run `compound publish`. The work is safe on "
            f"{standing.assignment.branch.name}, and the text in {journal.folder}/pull-request.md.",
        ) from error
    note_published(journal, opened, standing.tip)


def note_published(journal: Journal, pull: PullRequest, commit: str) -> None:
    details = {"number": pull.number, "url": pull.url, "state": pull.state, "draft": pull.draft}
    journal.record("published", commit=commit, **details)


def should_be_draft(pull: PullRequest, before: Record | None, now: Record) -> bool:
    """Where a person has switched it, that stands until our own verdict changes."""
    is_draft = bool(now.reasons_for_draft)
    return pull.draft if before and bool(before.reasons_for_draft) == is_draft else is_draft


def _push_and_open(
    standing: Standing, tip: str, remote: Remote, forge: Forge, asked: bool
) -> PullRequest:
    branch, published = standing.assignment.branch.name, standing.history.published
    base = remote.default_branch()
    if base is None:
        raise BadEnvironment(
            f"Cannot tell the default branch of {remote.name}.",
            f"Make sure that `git ls-remote {remote.name}` works, and that the branch is pushed.",
        )
    existing = _existing(standing, forge)
    # Once a person has merged or closed it, the same work is not proposed again.
    proposed = (existing and existing.commit, published and published["commit"])
    if existing and existing.state != "open" and tip in proposed:
        return existing
    is_open = existing is not None and existing.state == "open"
    earlier = split_record(existing.body)[1] if existing and is_open else None
    record = record_of(standing, earlier)
    if not is_open:
        _refuse_a_twin(remote.project, record, forge, asked)
    theirs = remote.fetch(branch) if existing else None
    if not (theirs and remote.project.git.is_ancestor(tip, theirs)):
        remote.push(tip, branch)
    elif theirs != tip and existing and earlier:  # Its text speaks of later commits.
        return existing
    draft = (
        should_be_draft(existing, earlier, record) if existing else bool(record.reasons_for_draft)
    )
    title, body = pull_request.title(standing), pull_request.body(standing, record)
    return replace(forge.publish(Proposal(branch, base, title, body, draft)), draft=draft)


def _existing(standing: Standing, forge: Forge) -> PullRequest | None:
    pull, published = forge.find(standing.assignment.branch.name), standing.history.published
    if pull is None or (published and published["url"] == pull.url):
        return pull
    if is_by_insider(standing.assignment.project, forge, pull) is not False:
        return pull
    if pull.state == "open":
        raise BadEnvironment(
            f"{pull.url} is open from our branch, and its author has no write access.", "Close it."
        )
    return None


def _refuse_a_twin(project: Project, record: Record, forge: Forge, asked: bool) -> None:
    """The last guard: another machine may have been quicker, or the forge was down at the start."""
    for pull in [*forge.pulls("open"), *([] if asked else forge.pulls("closed"))]:
        other = None if pull.from_fork or pull.state == "merged" else split_record(pull.body)[1]
        is_twin = other and is_same(record.priority, record.branch, other.priority, other.branch)
        if is_twin and is_by_insider(project, forge, pull) is not False:
            is_open = pull.state == "open"
            raise CompoundError(
                f"{pull.url} {'is open' if is_open else 'was rejected'} for the same priority, so "
                "no second one is opened.",
                f"This work stays on {record.branch}. To propose it all the same, "
                f"{'close that one and ' * is_open}run `compound publish`.",
            )
