"""Turns down what must reach no commit: private text, secrets, and paths of this machine."""

import os
import posixpath
import re

from orchestrator.gate.trees.store import LINK_MODE, FileChange, GitStore
from orchestrator.gate.verdict import Rejection, Submission
from orchestrator.state.privacy.masking import find_private_text
from orchestrator.system.git import words_in
from orchestrator.system.redaction import find_secrets


def screen(store: GitStore, submission: Submission, work: str) -> Rejection | None:
    """`work` is the submission's tree, or that tree as a check rewrote it."""
    parent, private = submission.parent, submission.private
    if private and (found := find_private_text(store.git, private, parent, work)):
        return Rejection("private", f"{found} Use your own words, and make up other data.")
    for change in store.changes(parent, work):
        if rejection := _leads_outside(store, change) or _holds_a_secret(store, parent, change):
            return rejection
    return None


def _leads_outside(store: GitStore, change: FileChange) -> Rejection | None:
    if change.new is None:
        return None
    path, text = change.path, store.text(change.new)
    if change.new.mode == LINK_MODE:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
        if target.startswith(("/", "../")) or target == "..":
            return Rejection(
                "outside", f"{path} links to {text}, which a fresh clone does not have."
            )
    if os.fspath(store.path.parent) in text:
        return Rejection(
            "outside", f"{path} holds the path of a temporary tree. Use a relative path."
        )
    return None


def _holds_a_secret(store: GitStore, parent: str, change: FileChange) -> Rejection | None:
    if change.new is None:
        return None
    text = store.text(change.new)
    for kind, secret in find_secrets(f"{change.path}\n{text}"):
        # A dummy key that the project's tests already hold may be moved or used again.
        if not words_in(store.git, parent, [_whole_word(secret, text)]):
            line = text.count("\n", 0, max(0, text.find(secret))) + 1
            return Rejection(
                "secret",
                f"{change.path}, line {line}, holds a secret ({kind}). Take it out, and read it "
                "from the environment. In a test, use a placeholder that looks like no key.",
            )
    return None


def _whole_word(secret: str, text: str) -> str:
    """A pattern may match only part of a token, or the many lines of a key."""
    part = max(secret.splitlines(), key=len).strip()
    found = re.search(rf"\b\w*{re.escape(part)}\w*", text)
    return found[0] if found else part
