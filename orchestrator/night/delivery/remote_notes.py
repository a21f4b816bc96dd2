"""Small records that other machines must see. Each is a commit's message, under a ref of the
remote's that is no branch, so only those who may push can write one."""

import json
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec import Struct

from orchestrator.adapters.forge.remote import Remote
from orchestrator.system.commits import OWN_IDENTITY
from orchestrator.system.files import to_bytes
from orchestrator.system.records import parse_record
from orchestrator.system.text import slug

NOTE_VERSION = 1

T = TypeVar("T", bound=Struct)


def leave_note(remote: Remote, folder: str, branch: str, note: Struct) -> None:
    git = remote.project.git.with_env(**OWN_IDENTITY)
    text = json.dumps({"version": NOTE_VERSION, **msgspec.to_builtins(note)})
    commit = git("commit-tree", "--no-gpg-sign", git("mktree", stdin=b""), stdin=to_bytes(text))
    remote.push_ref(commit, f"{folder}/{slug(branch)}-{commit[:8]}")


def fetch_notes(remote: Remote, folder: str, kind: type[T]) -> dict[str, T]:
    """By ref, oldest first."""
    remote.fetch_refs(folder)
    listed = ("for-each-ref", "--sort=committerdate", "--format=%(refname) %(subject)", folder)
    found = {}
    for ref, _, text in (line.partition(" ") for line in remote.project.git(*listed).splitlines()):
        with suppress(ValueError):  # Anybody with write access can push such a ref.
            found[ref] = msgspec.convert(parse_record(to_bytes(text)), kind)
    return found
