"""What people made of our pull requests. It is filed beside the index, so no lock can stop it."""

import time
from collections.abc import Iterable
from pathlib import Path

from orchestrator.learning.memory.archive import Archive, memory_folder
from orchestrator.learning.memory.domains import domain_of_work
from orchestrator.learning.memory.entries import Entry, made_safe
from orchestrator.system.errors import CompoundError
from orchestrator.system.identity import identify


def store_objection(root: Path, key: str, text: str, url: str, at: float, about: str = "") -> bool:
    """A reviewer's rejection or requested change. `about` is the pull request's title."""
    day = time.strftime("%Y-%m-%d", time.localtime(at))
    entry = made_safe(Entry("lesson", text, domain_of_work(text), "negative", 4, day, url, about))
    return bool(entry.text) and _mark("review", root, key, url=url, entry=vars(entry))


def credit_lessons(root: Path, key: str, ids: Iterable[str]) -> bool:
    """They were in the prompts behind a pull request that was merged."""
    listed = sorted(set(ids))
    return bool(listed) and _mark("credit", root, key, ids=listed)


def _mark(kind: str, root: Path, key: str, **details: object) -> bool:
    """False if the key was filed before, or nothing can be written."""
    try:
        here = identify(root)
        return Archive(memory_folder(), here).mark(kind, here.project, key, **details)
    except (OSError, CompoundError):
        return False
