"""Where a runner can install this copy of compound from. No package index has it."""

import json
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.system.git import Git

_REMOTE = re.compile(
    r"https://(?:[^/]*@)?([\w.-]+(?::\d+)?)/([\w.~%+/-]+)"
    r"|ssh://(?:[^/]*@)?([\w.-]+)(?::\d+)?/([\w.~%+/-]+)"
    r"|[\w.-]+@([\w.-]+):([\w.~%+/-]+)",
    re.ASCII,
)


def installed_from() -> str | None:
    records = (found.read_text("direct_url.json") for found in distributions(name="compound"))
    return source_of(json.loads(next(filter(None, records), "{}")))


def source_of(record: dict[str, Any]) -> str | None:
    """An argument for pip with no login in it, from the record that the installer left."""
    match record:
        case {"url": str(url), "vcs_info": {"vcs": "git", "commit_id": str(commit)}}:
            if url.startswith("file:"):
                return _published(url, commit)
            return _pinned(url, commit)
        case {"url": str(url), "dir_info": dict()}:
            return _published(url, "HEAD")
        case {"url": str(url), "archive_info": dict()}:
            return _https(url)
    return None


def _published(clone_url: str, commit: str) -> str | None:
    """The clone's origin, at the last commit that both have."""
    clone = Path(unquote(urlsplit(clone_url).path))
    if not (clone / ".git").exists():
        return None
    git = Git(clone)
    pushed = git("for-each-ref", "--format=%(objectname)", "refs/remotes/origin").split()
    shared = git.ask("merge-base", commit, *pushed) if pushed else None
    return _pinned(git.ask("config", "remote.origin.url") or "", shared) if shared else None


def _pinned(url: str, commit: str) -> str | None:
    address = _https(url)
    return address and f"git+{address}@{commit}"


def _https(url: str) -> str | None:
    """A runner has no SSH key, so every address becomes an https one."""
    match = _REMOTE.fullmatch(url)
    return match and "https://" + "/".join(filter(None, match.groups()))
