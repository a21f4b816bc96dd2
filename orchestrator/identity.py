"""What a project is called in the stores: the same in every clone, worktree and machine."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from orchestrator.files import write_text
from orchestrator.git import GIT, NO_PROMPTS
from orchestrator.text import digest

_GIT_SECONDS = 30
_RETRY_SECONDS = 86400
_FIRST_COMMIT = ("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")


@cache
def project_id(root: Path) -> str:
    """The first commit of the repository at or around `root`. Without one, its place stands in."""
    first = _git(root, *_FIRST_COMMIT)
    if first and _git(root, "rev-parse", "--is-shallow-repository") == "true":
        remotes = _git(root, "remote").split()
        if remotes:
            remote = "origin" if "origin" in remotes else remotes[0]
            return _beyond_shallow_history(root, _git(root, "remote", "get-url", "--", remote))
    top = first or _git(root, "rev-parse", "--show-toplevel")
    return first or f"folder-{digest(str(Path(top or root).resolve()))}"


def _beyond_shallow_history(root: Path, url: str) -> str:
    """A shallow clone's first commit moves, so the remote is asked once for the real one."""
    from platformdirs import user_state_path

    stand_in = f"remote-{digest(_without_login(url))}"
    known = user_state_path("compound") / "projects" / stand_in
    with suppress(OSError):
        answer = known.read_text().strip()
        if answer != stand_in or time.time() - known.stat().st_mtime < _RETRY_SECONDS:
            return answer
    with tempfile.TemporaryDirectory(prefix="compound-") as folder:
        only_commits = ("--bare", "--single-branch", "--no-tags", "--filter=tree:0")
        _git(root, "clone", "-q", *only_commits, "--", url, folder)
        answer = _git(root, "--git-dir", folder, *_FIRST_COMMIT) or stand_in
    with suppress(OSError):
        write_text(known, answer + "\n")
    return answer


def _without_login(url: str) -> str:
    place = re.sub(r"^(?:\w+://)?(?:[^@/]*@)?", "", url).replace(":", "/")
    return place.rstrip("/").removesuffix(".git").lower()


def _git(root: Path, *args: str) -> str:
    """Unlike `Git`, it never raises, and cuts a clone off from the terminal."""
    try:
        finished = subprocess.run(
            [*GIT, *args],
            cwd=root,
            env={**os.environ, **NO_PROMPTS},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=_GIT_SECONDS,
            start_new_session=True,  # Without a terminal, ssh cannot ask for a passphrase.
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(finished.stdout).strip()
