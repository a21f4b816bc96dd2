"""A run that changed nothing opens no pull request.

On a CI runner it pushes a ref instead, so that other machines do not try its priority again.
"""

import json
import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.description import private_text_of, record_of
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.system.commits import OWN_IDENTITY
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import to_bytes
from orchestrator.system.records import UnixTime, parse_record
from orchestrator.system.text import slug

DEAD_END_VERSION = 1
_REFS = "refs/compound-tried"


class DeadEnd(Struct, frozen=True):
    priority: str
    branch: str
    report_digest: str
    why: tuple[str, ...]
    at: UnixTime


def leave_dead_end(remote: Remote, status: RunStatus) -> None:
    record, git = record_of(status), remote.project.git.with_env(**OWN_IDENTITY)
    whys = [state.why for state in status.states if state.why]
    private = private_text_of(status)
    why = tuple(shorten(one_line(private.mask(why)), 500) for why in whys[:4])
    dead_end = DeadEnd(record.priority, record.branch, record.report_digest, why, time.time())
    note = json.dumps({"version": DEAD_END_VERSION, **msgspec.to_builtins(dead_end)})
    empty = git("mktree", stdin=b"")
    commit = git("commit-tree", "--no-gpg-sign", empty, stdin=to_bytes(note))
    try:
        remote.push_ref(commit, f"{_REFS}/{slug(record.branch)}-{commit[:8]}")
    except BadEnvironment as error:
        remote.project.notify(f"{error.problem} Another machine may try this priority again.")


def fetch_dead_ends(remote: Remote) -> list[DeadEnd]:
    remote.fetch_refs(_REFS)
    found = []
    for note in remote.project.git("for-each-ref", "--format=%(subject)", _REFS).splitlines():
        with suppress(ValueError):  # Anybody with write access can push such a ref.
            found.append(msgspec.convert(parse_record(to_bytes(note)), DeadEnd))
    return found
