"""A run that changed nothing opens no pull request. On a CI runner it leaves a ref instead."""

import json
import time
from dataclasses import dataclass

from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.recording import record_of
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.system.commits import OWN_IDENTITY
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import to_bytes
from orchestrator.system.text import slug

DEAD_END_VERSION = 1
_REFS = "refs/compound-tried"


@dataclass(frozen=True)
class DeadEnd:
    priority: str
    branch: str
    report_digest: str
    why: tuple[str, ...]
    at: float


def leave(remote: Remote, status: RunStatus) -> None:
    record, git = record_of(status), remote.project.git.with_env(**OWN_IDENTITY)
    whys = [state.why for state in status.states if state.why]
    note = {
        "version": DEAD_END_VERSION,
        "priority": record.priority,
        "branch": record.branch,
        "report_digest": record.report_digest,
        "why": [shorten(one_line(status.private_text.mask(why)), 500) for why in whys[:4]],
        "at": time.time(),
    }
    empty = git("mktree", stdin=b"")
    commit = git("commit-tree", "--no-gpg-sign", empty, stdin=to_bytes(json.dumps(note)))
    try:
        remote.push_ref(commit, f"{_REFS}/{slug(record.branch)}-{commit[:8]}")
    except BadEnvironment as error:
        remote.project.notify(f"{error.problem} Another machine may try this priority again.")


def fetch(remote: Remote) -> list[DeadEnd]:
    remote.fetch_refs(_REFS)
    found = []
    for line in remote.project.git("for-each-ref", "--format=%(subject)", _REFS).splitlines():
        try:
            note = json.loads(line)
            texts = (str(note[key]) for key in ("priority", "branch", "report_digest"))
            priority, branch, digest = texts
            why = tuple(map(str, note["why"]))
            found.append(DeadEnd(priority, branch, digest, why, float(note["at"])))
        except (ValueError, KeyError, TypeError):
            continue
    return found
