"""Which project each checkout on this machine belongs to now.

The stores label what they keep with the checkout that stored it. So when a remote changes, the
checkout takes its own along, and leaves the rest with the clones that stay.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.core.places import store_home
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import write_text
from orchestrator.system.text import digest

CHECKOUTS_VERSION = 1
_TOKEN_FILE = "compound-checkout"
_WAIT_SECONDS = 10


@dataclass(frozen=True)
class Checkout:
    first: str
    """Its first commit, or what stands in for it."""
    repository: str
    """Its remote's, or else its own place. A place starts with a slash."""
    git_dir: str = ""
    token: str = ""

    @property
    def project(self) -> str:
        return f"{self.first}@{digest(self.repository)}"

    @property
    def exists(self) -> bool:
        return bool(self.token) and token_in(Path(self.git_dir)) == self.token


def token_in(git_dir: Path) -> str:
    """It tells a folder that was moved from a new clone in the place of an old one."""
    with suppress(OSError, ValueError):
        if re.fullmatch(r"[0-9a-f]{16}", token := (git_dir / _TOKEN_FILE).read_text().strip()):
            return token
    return digest(str(git_dir)) if git_dir.is_dir() and not os.access(git_dir, os.W_OK) else ""


def new_token(git_dir: Path) -> str:
    write_text(git_dir / _TOKEN_FILE, (token := os.urandom(8).hex()) + "\n")
    return token


def with_checkout(
    checkouts: Mapping[str, Checkout], label: str, now: Checkout
) -> dict[str, Checkout]:
    """The last to leave a project takes along what deleted clones and imports stored for it."""
    before, after = checkouts.get(label), {**checkouts, label: now}
    if before is None or before.project == now.project:
        return after
    left = {name: other for name, other in after.items() if other.project == before.project}
    if any(other.exists for other in left.values()):
        return after
    left.setdefault(before.project, Checkout(before.first, before.repository))
    moved = {n: replace(c, first=now.first, repository=now.repository) for n, c in left.items()}
    return after | moved


def load_checkouts() -> dict[str, Checkout]:
    """By label. If the file is lost, each checkout finds its label again when it is next used."""
    try:
        document = json.loads(_file().read_bytes())
        if document["version"] > CHECKOUTS_VERSION:
            raise BadEnvironment(f"{_file()} is from a newer compound.", "Upgrade compound.")
        return {
            label: Checkout(**{name: str(value) for name, value in fields.items()})
            for label, fields in document["checkouts"].items()
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


@contextmanager
def changing_checkouts() -> Iterator[dict[str, Checkout]]:
    from filelock import FileLock

    _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(_file().with_suffix(".lock"), _WAIT_SECONDS):
        yield (checkouts := load_checkouts())
        listed = {label: vars(checkout) for label, checkout in checkouts.items()}
        document = {"version": CHECKOUTS_VERSION, "checkouts": listed}
        write_text(_file(), json.dumps(document, indent=2) + "\n")


def _file() -> Path:
    return Path(store_home(), "projects.json")
