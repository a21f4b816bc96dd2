"""What a loop asks of the project's folder, which need not be a git repository."""

from __future__ import annotations

import hashlib
import os
import stat
import subprocess
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from orchestrator.core.places import STATE_PREFIX, STATE_SUFFIX

_IGNORE_RULE = f"{STATE_PREFIX}*{STATE_SUFFIX}*"
_NOT_THE_PROJECTS = {".git", ".claude", "node_modules", ".venv", "venv", "__pycache__"}
_MOST_FILES_WITHOUT_GIT = 50_000
_MOST_FILES_READ, _MOST_BYTES_READ = 1000, 20_000_000


def repository_root(folder: Path) -> Path | None:
    found = _git(folder, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def list_files(folder: Path) -> list[str]:
    listing = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    # Empty, too, where a repository around the folder ignores it, as one of dotfiles does.
    paths = listing.split("\0") if listing else _walk(folder)
    return sorted(path for path in paths if path and _NOT_THE_PROJECTS.isdisjoint(path.split("/")))


def fingerprint(folder: Path) -> str:
    """Changes when a file does. The latest ones count by their content, so that writing the same
    again changes nothing. Reading them all would take too long."""
    facts = {}
    for path in list_files(folder):
        with suppress(OSError):
            facts[path] = (folder / path).lstat()
    states = {path: f"{fact.st_size} {fact.st_mtime_ns}" for path, fact in facts.items()}
    room = _MOST_BYTES_READ
    for path in nlargest(_MOST_FILES_READ, facts, key=lambda path: facts[path].st_mtime_ns):
        if stat.S_ISREG(facts[path].st_mode) and facts[path].st_size <= room:
            room -= facts[path].st_size
            with suppress(OSError):
                states[path] = hashlib.sha256((folder / path).read_bytes()).hexdigest()
    return hashlib.sha256(ascii(states).encode()).hexdigest()


def keep_state_out_of_git(folder: Path) -> None:
    """In a repository this changes no file that git tracks or shows."""
    if exclude := _git(folder, "rev-parse", "--git-path", "info/exclude"):
        path, rule = folder / exclude, f"**/.claude/{_IGNORE_RULE}"
    else:  # The agent may well run `git init`.
        path, rule = folder / ".claude/.gitignore", _IGNORE_RULE
    present = path.read_bytes() if path.exists() else b""
    if rule.encode() not in present.splitlines():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"{rule}\n" if present[-1:] in b"\n" else f"\n{rule}\n")


def _walk(folder: Path) -> list[str]:
    paths: list[str] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NOT_THE_PROJECTS)
        paths += [Path(parent, name).relative_to(folder).as_posix() for name in names]
        if len(paths) > _MOST_FILES_WITHOUT_GIT:
            break
    return paths


def _git(folder: Path, *arguments: str) -> str | None:
    """None outside a repository, or without git."""
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
    except FileNotFoundError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
