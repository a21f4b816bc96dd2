"""Asks git whether the project's committed files hold a word."""

import os
from collections.abc import Collection

from orchestrator.system.git import Git

_NEAREST_PUSHED = ("@{upstream}", "refs/remotes/origin/HEAD", "--remotes", "HEAD")


def words_in(git: Git, revision: str, words: Collection[str]) -> set[str]:
    """Those that some text file there holds, and not as part of a longer word."""
    listing = os.fsencode("".join(f"{word}\n" for word in words if word and word.isprintable()))
    found = git.ask("grep", "-IFwoh", "-f", "-", revision, stdin=listing) if listing else None
    return set((found or "").split("\n")).intersection(words)


def is_shared(git: Git, value: str) -> bool:
    """Not by a commit that only this machine has, which may hold a real password by mistake."""
    commits = (git.ask("rev-list", "-1", name, "--") for name in _NEAREST_PUSHED)
    commit = next(filter(None, commits), None)
    return bool(commit and words_in(git, commit, [value]))
