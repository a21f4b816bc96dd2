"""Which files git-crypt encrypts, and where an unlocked repository keeps its keys."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from orchestrator.system.git import Git

NAME = "git-crypt"
HEADER = b"\0GITCRYPT\0"
"""How every encrypted blob starts."""


def key_folders(git_dir: Path) -> list[Path]:
    """Each linked worktree may have its own."""
    return [keys.parent for up in ("", "worktrees/*/") for keys in git_dir.glob(f"{up}{NAME}/keys")]


def attribute_files(paths: Iterable[str]) -> set[str]:
    """The files that could say how these paths are filtered."""
    return {str(up / ".gitattributes") for path in paths for up in PurePosixPath(path).parents}


def encrypted_among(git: Git, paths: Collection[str], *options: str) -> set[str]:
    """By the attributes, so it holds for a locked repository and for a new file too."""
    listing = os.fsencode("".join(f"{path}\0" for path in paths))
    fields = git("check-attr", *options, "-z", "--stdin", "filter", stdin=listing).split("\0")
    filters = zip(fields[::3], fields[2::3], strict=False)
    return {path for path, name in filters if name.startswith(NAME)}
