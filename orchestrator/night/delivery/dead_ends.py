"""A run that changed nothing, or whose push was refused, opens no pull request.

On a CI runner, or for an item of the sources, it pushes a ref instead, so that other machines do
not try its priority again.
"""

import time

from msgspec import Struct

from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.description import private_text_of
from orchestrator.night.delivery.hidden_block import record_of
from orchestrator.night.delivery.remote_notes import fetch_notes, leave_note
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.state.items import Item
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.records import UnixTime

_REFS = "refs/compound-tried"
_NO_CHANGE = "tried on another machine, with no change"


class DeadEnd(Struct, frozen=True):
    priority: str
    branch: str
    report_digest: str
    why: tuple[str, ...]
    at: UnixTime
    outcome: str = _NO_CHANGE
    items: tuple[Item, ...] = ()


def leave_dead_end(remote: Remote, status: RunStatus, outcome: str = _NO_CHANGE) -> None:
    record = record_of(status)
    whys = [state.why for state in status.states if state.why] or status.questions
    private = private_text_of(status)
    why = tuple(shorten(one_line(private.mask(why)), 500) for why in whys[:4])
    end = DeadEnd(
        record.priority,
        record.branch,
        record.report_digest,
        why,
        time.time(),
        outcome,
        record.items,
    )
    try:
        leave_note(remote, _REFS, record.branch, end)
    except BadEnvironment as error:
        remote.project.notify(f"{error.problem} Another machine may try this priority again.")


def fetch_dead_ends(remote: Remote) -> list[DeadEnd]:
    return list(fetch_notes(remote, _REFS, DeadEnd).values())
