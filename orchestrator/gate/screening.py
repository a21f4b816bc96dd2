"""Turns down what must reach no commit, before anything is run."""

import os
import posixpath
from collections.abc import Collection

from orchestrator.gate.trees.store import LINK_MODE, GitStore
from orchestrator.gate.verdict import Rejection
from orchestrator.state.privacy.masking import PrivateText, find_private_text
from orchestrator.system.redaction import find_secrets


def screen(store: GitStore, parent: str, work: str) -> None:
    for change in store.changes(parent, work):
        if change.new is None:
            continue
        text = store.text(change.new)
        if change.new.mode == LINK_MODE:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(change.path), text))
            if target.startswith(("/", "../")) or target == "..":
                raise Rejection(
                    "outside", f"{change.path} links to {text}, which a fresh clone does not have."
                )
        if os.fspath(store.path.parent) in text:
            raise Rejection(
                "outside", f"{change.path} holds the path of a temporary tree. Use a relative path."
            )
        for kind, secret in find_secrets(f"{change.path}\n{text}"):
            if not _already_committed(store, parent, secret):
                line = text.count("\n", 0, max(0, text.find(secret))) + 1
                raise Rejection(
                    "secret",
                    f"{change.path}, line {line}, holds a secret ({kind}). Take it out, and read "
                    "it from the environment. In a test, use a placeholder that looks like no key.",
                )


def refuse_private_text(
    store: GitStore, private: PrivateText, old: str, new: str, only: Collection[str] | None = None
) -> None:
    if found := find_private_text(store.git, private, old, new, only):
        raise Rejection("private", f"{found} Use your own words, and make up other data.")


def _already_committed(store: GitStore, parent: str, secret: str) -> bool:
    """A dummy key that the project's tests already hold may be moved or used again."""
    telling = max(secret.splitlines(), key=len).encode(errors="replace") + b"\n"
    return store.git.ask("grep", "-qF", "-f", "-", parent, stdin=telling) is not None
