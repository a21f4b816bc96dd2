"""Pushes the branch and opens its pull request, or leaves both locally."""

import shlex
from dataclasses import replace

from orchestrator.adapters.forge.protocol import Forge, Proposal, PullRequest
from orchestrator.adapters.forge.remote import Remote, find_remote
from orchestrator.night.delivery.branches import require_base
from orchestrator.night.delivery.dead_ends import leave_dead_end
from orchestrator.night.delivery.description import pull_request_body, pull_request_title
from orchestrator.night.delivery.hidden_block import record_of
from orchestrator.night.delivery.local_commits import refuse_local_commits
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.twins import find_twin
from orchestrator.night.delivery.unopened import leave_unopened
from orchestrator.night.delivery.unpushed import is_on_a_runner, keep_unpushed, outlasts_the_job
from orchestrator.night.forge_access import is_by_insider
from orchestrator.state.events import Branched, Described, Published
from orchestrator.state.journal import Journal
from orchestrator.state.privacy.index import PrivateIndex, Secrecy
from orchestrator.state.privacy.masking import PrivateText, find_private_text
from orchestrator.state.record import PullRequestRecord, split_record
from orchestrator.system.errors import BadEnvironment, BadInput, CompoundError
from orchestrator.system.files import read_text, write_text

_TO_LIFT = 'If the report may be published, set "quoteIgnoredReports": true.'


def describe(
    status: RunStatus, journal: Journal, has_forge: bool, base: str | None = None
) -> RunStatus:
    """Saves the pull request's text, unless nothing but our own files changed.

    Returns the status that the text tells of.
    """
    if status.changed_files:
        status = _as_the_forge_will_show_it(status, journal, base)
        path = journal.folder / "pull-request.md"
        body = pull_request_body(status, record_of(status))
        write_text(path, f"# {pull_request_title(status)}\n\n{body}")
        journal.record(Described(str(path), has_forge))
    return status


def _as_the_forge_will_show_it(
    status: RunStatus, journal: Journal, default: str | None
) -> RunStatus:
    """A pull request holds all that its base lacks, wherever the loop began."""
    project, branched, tip = status.assignment.project, status.history.branch, status.tip
    remote = find_remote(project)
    default = default or (remote.known_base_branch() if remote else None)
    base = remote.upstream.last_seen(default) if remote and default else None
    fork = project.git.ask("merge-base", base, tip) if base and tip else None
    if not (branched and fork and tip) or fork in (tip, branched.fork):
        return status
    was_rebased = not project.git.is_ancestor(branched.base, tip)
    start = fork if was_rebased else branched.base
    journal.record(Branched(branched.name, start, fork))
    return replace(status)


def publish(
    status: RunStatus, journal: Journal, remote: Remote, forge: Forge, asked: bool = True
) -> None:
    """A rejected priority is proposed again only if a person has `asked` for this work."""
    base = remote.base_branch() if status.changed_files else None
    if base and not remote.upstream.fetch(base):
        require_base(remote, base)
    status = describe(status, journal, True, base)
    if not status.changed_files or not status.tip:
        return
    try:
        opened = _push_and_open(status, status.tip, base, remote, forge, asked)
    except BadInput:
        raise
    except CompoundError as error:
        _say_where_the_work_is(error, status, journal, remote)
        raise
    note_published(journal, opened, status.tip)


def _say_where_the_work_is(
    error: CompoundError, status: RunStatus, journal: Journal, remote: Remote
) -> None:
    branch, text = status.assignment.branch.name, journal.folder / "pull-request.md"
    assert status.tip and status.fork
    if not is_on_a_runner():
        error.next_command = again = f"compound publish --branch {shlex.quote(branch)}"
        error.fix += f" Then run `{again}`. The work is safe on {branch}, and the text in {text}."
    elif remote.project.git.is_ancestor(status.tip, remote.last_seen(branch) or status.fork):
        error.fix += f" The work is safe on {branch} of {remote.name}, for the next night."
    else:
        kept = keep_unpushed(remote.project, branch, status.fork, status.tip, read_text(text))
        error.fix += f" {kept}"
        if outlasts_the_job() and not status.history.published:
            leave_dead_end(remote, status, "done on a runner, and kept in that job's artifact")


def note_published(journal: Journal, pull: PullRequest, commit: str) -> None:
    journal.record(Published(commit, pull.number, pull.url, pull.state, pull.draft))


def should_be_draft(
    pull: PullRequest, before: PullRequestRecord | None, now: PullRequestRecord
) -> bool:
    """If a person has switched between draft and ready, that holds until our verdict changes."""
    is_draft = bool(now.reasons_for_draft)
    return pull.draft if before and bool(before.reasons_for_draft) == is_draft else is_draft


def _push_and_open(
    status: RunStatus, tip: str, base: str | None, remote: Remote, forge: Forge, asked: bool
) -> PullRequest:
    branch, published = status.assignment.branch.name, status.history.published
    if base is None:
        raise BadEnvironment(
            f"Cannot tell the default branch of {remote.upstream.name}.",
            f'Make sure that `git ls-remote {remote.upstream.name}` works, or set "baseBranch".',
        )
    existing = _existing(status, forge)
    # Once a person has merged or closed it, the same work is not proposed again.
    proposed = (existing and existing.commit, published and published.commit)
    if existing and existing.state != "open" and tip in proposed:
        return existing
    is_open = existing is not None and existing.state == "open"
    earlier = split_record(existing.body)[1] if existing and is_open else None
    # Before any text is masked: a report may have been read when there was no remote yet.
    index = PrivateIndex(remote.project)
    if index.owners(Secrecy.ONCE_PUBLIC) and forge.is_public():
        index.make_all_private()
    record = record_of(status, earlier)
    if not is_open and (twin := find_twin(remote.project, record, forge, asked)):
        raise CompoundError(
            f"{twin.url} {'is open' if twin.state == 'open' else 'was rejected'} for the same "
            "priority, so no second one is opened.",
            f"You may {'close that one and ' * (twin.state == 'open')}propose this all the same.",
        )
    theirs = remote.fetch(branch) if existing else None
    if not (theirs and remote.project.git.is_ancestor(tip, theirs)):
        refuse_local_commits(remote, status.assignment, tip, status.history, ask=True)
        _refuse_private_text(status, tip, base, remote, forge)
        remote.push(tip, branch)
    elif theirs != tip and existing and earlier:  # Its text describes later commits than ours.
        return existing
    draft = (
        should_be_draft(existing, earlier, record) if existing else bool(record.reasons_for_draft)
    )
    title, body = pull_request_title(status), pull_request_body(status, record)
    proposal = Proposal(branch, base, title, body, draft)
    try:
        return replace(forge.publish(proposal), draft=draft)
    except (BadEnvironment, KeyboardInterrupt):
        if not is_open:
            leave_unopened(remote, proposal, tip)
        raise


def _refuse_private_text(
    status: RunStatus, tip: str, base: str, remote: Remote, forge: Forge
) -> None:
    """A report may have become private since our commits quoted it, as when a remote is added."""
    project, branch = remote.project, status.assignment.branch.name
    unpushed = set(remote.lacks(tip, ask=False)) if PrivateText(project, None) else set()
    for commit in (c for c in status.commits if c.id in unpushed and c.task):
        private = PrivateText(project, commit.parents[0])
        found = find_private_text(project.git, private, commit.parents[0], commit.id)
        if found or private.leaks(commit.subject):
            raise BadInput(
                f"{branch} is not pushed. In {commit.id[:8]}: "
                + (found or "Its message quotes a private report."),
                f"Edit that commit, or delete the branch to have the work done again. {_TO_LIFT}",
            )
    # A cited line is private however short it is, and the pull request would show it.
    if (
        unpushed
        and not status.history.published
        and (name := _cited_report(status, base, remote))
        and forge.is_public()
    ):
        raise BadInput(
            f"{branch} is not pushed, since it quotes {name}, which the public repository lacks.",
            f"Delete the branch to have the work done again. {_TO_LIFT}",
        )


def _cited_report(status: RunStatus, base: str, remote: Remote) -> str | None:
    """A private report that the analysis quotes, and that the base branch does not have."""
    project, history = remote.project, status.history
    if not (history.analysed and history.priority and history.priority.is_quoted):
        return None
    private = PrivateIndex(project).names() & set(history.analysed.shared.report.split(" + "))
    default = remote.upstream.last_seen(base)
    return min((n for n in private if not (default and project.git.read(default, n))), default=None)


def _existing(status: RunStatus, forge: Forge) -> PullRequest | None:
    pull, published = forge.find(status.assignment.branch.name), status.history.published
    if pull is None or (published and published.url == pull.url):
        return pull
    if is_by_insider(status.assignment.project, forge, pull) is not False:
        return pull
    if pull.state == "open":
        raise BadEnvironment(
            f"{pull.url} is open from our branch, and its author has no write access.", "Close it."
        )
    return None
