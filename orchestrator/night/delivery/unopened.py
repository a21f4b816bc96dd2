"""Work that was pushed, but whose pull request could not be opened.

Its text is left on the remote, so that any machine can open it and none pays for the work again.
"""

from contextlib import suppress

from msgspec import Struct

from orchestrator.adapters.forge.protocol import Forge, Proposal
from orchestrator.adapters.forge.remote import Remote
from orchestrator.night.delivery.remote_notes import fetch_notes, leave_note
from orchestrator.night.delivery.twins import find_twin
from orchestrator.state.record import PullRequestRecord, split_record
from orchestrator.system.errors import BadEnvironment

_REFS = "refs/compound-unopened"


class Unopened(Struct, frozen=True):
    proposal: Proposal
    commit: str

    @property
    def record(self) -> PullRequestRecord:
        proposal = self.proposal
        return split_record(proposal.body)[1] or PullRequestRecord(proposal.title, proposal.branch)


def leave_unopened(remote: Remote, proposal: Proposal, commit: str) -> None:
    try:
        leave_note(remote, _REFS, proposal.branch, Unopened(proposal, commit))
    except BadEnvironment as error:
        remote.project.notify(f"{error.problem} Another machine may do this work again.")


def find_unopened(remote: Remote, forge: Forge | None, tidy: bool) -> list[Unopened]:
    """The latest note of each branch that still waits. With no `forge` to ask, all of them do.
    With `tidy`, the others are deleted from the remote."""
    waiting = {}
    for ref, note in fetch_notes(remote, _REFS, Unopened).items():
        if forge is None or _still_waits(remote, forge, note):
            waiting[note.proposal.branch] = note
        elif tidy:
            with suppress(BadEnvironment):  # The next night tries again.
                remote.delete_ref(ref)
    return list(waiting.values())


def _still_waits(remote: Remote, forge: Forge, note: Unopened) -> bool:
    """Deleting the branch throws the work away."""
    branch, git = note.proposal.branch, remote.project.git
    if remote.branches_among([branch]) == []:
        return False
    tip, base = remote.fetch(branch), remote.upstream.last_seen(note.proposal.base)
    pull = forge.find(branch)
    if pull and (pull.state == "open" or git.is_ancestor(note.commit, pull.commit)):
        return False
    if find_twin(remote.project, note.record, forge, asked=False):
        return False
    return not tip or (git.is_ancestor(note.commit, tip) and not git.is_ancestor(tip, base or ""))
