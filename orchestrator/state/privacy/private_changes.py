"""Looks for private text in what a change adds: its files' contents and their names."""

from collections.abc import Collection

from orchestrator.state.privacy.private_text import PrivateText
from orchestrator.system.git import Git


def find_private_text(
    git: Git, private: PrivateText, old: str, new: str, only: Collection[str] | None = None
) -> str | None:
    """A sentence on the first find between two trees, in words that may be published."""
    listed = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", old, new)
    for path in git.fields(*listed) if private else ():
        if only is not None and path not in only:
            continue
        before = git.read(old, path)
        if before is None and (leaks := private.leaks(path)):
            return f"The name {private.mask(path)} holds {leaks[0].kind} from a private report."
        text = git.read(new, path) or ""
        if leaks := private.leaks(text, known=before or ""):
            line = text.count("\n", 0, leaks[0].start) + 1
            return f"{path}, line {line}, holds {leaks[0].kind} from a private report."
    return None
