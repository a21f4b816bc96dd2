"""What a project is called in the stores: its first commit, and its remote's repository.

The stores label what they keep with the checkout that stored it, and `projects.json` says which
project each checkout belongs to. So when a checkout's remote changes, it takes its own things
along, and leaves the rest with the clones that stay.
"""

import json
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from orchestrator.core.settings import store_home
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import write_text
from orchestrator.system.git import Git
from orchestrator.system.project import key_of, state_home
from orchestrator.system.records import FromNewerRelease
from orchestrator.system.remotes import (
    local_path,
    own_remote,
    parse_address,
    real_host,
    repository_name,
)
from orchestrator.system.text import digest

_CHECKOUTS_VERSION = 1
_TOKEN_FILE = "compound-checkout"
_WAIT_SECONDS = 10
_GIT_SECONDS = 30
_RETRY_SECONDS = 86400
_LIST_FIRST_COMMIT = ("rev-list", "--max-parents=0", "--first-parent")
_STAND_INS = ("folder-", "remote-")
_MOST_CLONES_OF_CLONES = 5


@dataclass(frozen=True)
class Checkout:
    first: str
    """Its first commit, or what stands in for it."""
    repository: str
    """The name of its remote's repository, or else its own path, which starts with a slash."""
    git_dir: str = ""
    token: str = ""

    @property
    def project(self) -> str:
        return f"{self.first}@{digest(self.repository)}"

    @property
    def exists(self) -> bool:
        return bool(self.token) and _token_in(Path(self.git_dir)) == self.token


@dataclass(frozen=True)
class Identity:
    project: str
    """The same in every clone, worktree and machine."""
    label: str
    """What this checkout stores things under."""
    checkouts: Mapping[str, Checkout] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> "Identity":
        """For a folder that is in no repository."""
        return cls(name, name, load_checkouts())

    @property
    def checkout(self) -> Checkout | None:
        return self.checkouts.get(self.label)

    def project_of(self, label: str) -> str:
        return self.checkouts[label].project if label in self.checkouts else label

    def owns(self, label: str) -> bool:
        return label == self.label or self.project_of(label) == self.project

    @property
    def labels(self) -> list[str]:
        """All that the project's things are stored under, this checkout's first."""
        return list(dict.fromkeys([self.label, *filter(self.owns, self.checkouts)]))


def identify(folder: Path, may_mark: bool = True) -> Identity:
    """The identity of the repository at or around `folder`, or else of the folder's path.

    With `may_mark`, a token is written into a repository that has none.
    """
    if (git_dir := _git_dir(folder)) is None:
        return Identity.named(_by_place(folder))
    checkouts, token = load_checkouts(), _token_in(git_dir)
    known = {label: each for label, each in checkouts.items() if token and each.token == token}
    now = Checkout(_first_commit(folder, known), _repository(git_dir), str(git_dir), token)
    if owner := _owner_of_tree(checkouts, now):
        return Identity(checkouts[owner].project, owner, checkouts)
    if not (token or may_mark):
        return Identity(now.project, now.project, checkouts)
    label = _label(checkouts, now)
    if checkouts.get(label) != now:
        try:
            with _changing_checkouts() as checkouts:
                label, now = _register(checkouts, now)
        except OSError:  # Where it may not write, it can still read what the project has.
            return Identity(now.project, now.project, load_checkouts())
    return Identity(now.project, label, checkouts)


def first_commit_of(project: str) -> str:
    return project.partition("@")[0]


def portable(label: str, checkouts: Mapping[str, Checkout]) -> str:
    """What another machine can know the label's project by."""
    if (checkout := checkouts.get(label)) is None:
        return label
    return checkout.first if checkout.repository.startswith("/") else checkout.project


def load_checkouts() -> dict[str, Checkout]:
    """By label. If the file is lost, each checkout finds its label again when it is next used."""
    try:
        document = json.loads(_checkouts_file().read_bytes())
        if document["version"] > _CHECKOUTS_VERSION:
            raise FromNewerRelease(_checkouts_file())
        return {
            label: Checkout(**{name: str(value) for name, value in fields.items()})
            for label, fields in document["checkouts"].items()
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


@contextmanager
def _changing_checkouts() -> Iterator[dict[str, Checkout]]:
    from filelock import FileLock

    _checkouts_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(_checkouts_file().with_suffix(".lock"), _WAIT_SECONDS):
        yield (checkouts := load_checkouts())
        listed = {label: vars(checkout) for label, checkout in checkouts.items()}
        document = {"version": _CHECKOUTS_VERSION, "checkouts": listed}
        write_text(_checkouts_file(), json.dumps(document, indent=2) + "\n")


def _checkouts_file() -> Path:
    return Path(store_home(), "projects.json")


def _register(checkouts: dict[str, Checkout], now: Checkout) -> tuple[str, Checkout]:
    git_dir = Path(now.git_dir)
    token = _token_in(git_dir)
    is_a_copy = any(
        other.token == token and other.exists and not git_dir.samefile(other.git_dir)
        for other in checkouts.values()
    )
    now = replace(now, token=token if token and not is_a_copy else _new_token(git_dir))
    label = _label(checkouts, now)
    checkouts |= _with_checkout(checkouts, label, now)
    # The other clones may have had their remotes changed too, and not been used since.
    for name, other in list(checkouts.items()):
        if name != label and other.first == now.first and other.exists:
            current = replace(other, repository=_repository(Path(other.git_dir)))
            checkouts |= _with_checkout(checkouts, name, current)
    return label, now


def _with_checkout(
    checkouts: Mapping[str, Checkout], label: str, now: Checkout
) -> dict[str, Checkout]:
    """The checkouts with this one's entry replaced. The last checkout to leave a project takes
    along what deleted clones and imports stored for that project."""
    before, after = checkouts.get(label), {**checkouts, label: now}
    if before is None or before.project == now.project:
        return after
    left = {name: other for name, other in after.items() if other.project == before.project}
    if any(other.exists for other in left.values()):
        return after
    left.setdefault(before.project, Checkout(before.first, before.repository))
    moved = {n: replace(c, first=now.first, repository=now.repository) for n, c in left.items()}
    return after | moved


def _token_in(git_dir: Path) -> str:
    """The token tells a checkout that was moved apart from a new clone at an old one's path."""
    with suppress(OSError, ValueError):
        if re.fullmatch(r"[0-9a-f]{16}", token := (git_dir / _TOKEN_FILE).read_text().strip()):
            return token
    return digest(str(git_dir)) if git_dir.is_dir() and not os.access(git_dir, os.W_OK) else ""


def _new_token(git_dir: Path) -> str:
    write_text(git_dir / _TOKEN_FILE, (token := os.urandom(8).hex()) + "\n")
    return token


def _label(checkouts: Mapping[str, Checkout], now: Checkout) -> str:
    """A checkout keeps its label when its real first commit takes the place of a stand-in."""
    own = [(label, each.first) for label, each in checkouts.items() if each.token == now.token]
    same = [label for label, first in own if first == now.first]
    standing_in = [label for label, first in own if first.startswith(_STAND_INS)]
    return next(iter(same + standing_in), f"{now.first}:{now.token}")


def _owner_of_tree(checkouts: Mapping[str, Checkout], tree: Checkout) -> str | None:
    """An agent's tree is a clone with no remote, below a folder named by its checkout's key."""
    folders = Path(tree.git_dir).parts
    owners = [
        name for name, c in checkouts.items() if key_of(Path(c.git_dir)) in folders and c.exists
    ]
    return max(owners, key=lambda name: checkouts[name].first == tree.first, default=None)


def _git_dir(folder: Path) -> Path | None:
    found = _git(folder, "rev-parse", "--git-common-dir")
    return (folder / found).resolve() if found else None


def _repository(git_dir: Path, steps: int = _MOST_CLONES_OF_CLONES) -> str:
    place, url = git_dir, _remote_url(git_dir)
    if address := parse_address(url):
        return repository_name(real_host(address), address.path)
    if url:
        place = local_path(url, git_dir.parent if git_dir.name == ".git" else git_dir)
        checkout = place.parent if place.name == ".git" else place
        # A clone of a checkout belongs where that belongs. A bare repository is its own.
        if steps and (checkout / ".git").exists() and (other := _git_dir(checkout)):
            return _repository(other, steps - 1)
    return str(place).removesuffix(".git").rstrip("/") or "/"


def _remote_url(folder: Path) -> str:
    """With `insteadOf` applied."""
    with suppress(BadEnvironment, OSError):
        if name := own_remote(Git(folder, timeout=_GIT_SECONDS)):
            return _git(folder, "remote", "get-url", "--", name)
    return ""


def _first_commit(folder: Path, known: Mapping[str, Checkout]) -> str:
    if not (head := _git(folder, "rev-parse", "-q", "--verify", "HEAD")):
        return _by_place(Path(_git(folder, "rev-parse", "--show-toplevel") or folder))
    if _git(folder, "rev-parse", "--is-shallow-repository") == "true":
        found = (each.first for each in known.values() if not each.first.startswith(_STAND_INS))
        if first := next(found, None):  # Its new remote may have nothing to tell yet.
            return first
        if url := _remote_url(folder):
            return _beyond_shallow_history(folder, url)
    return _oldest_ancestor(folder, head)


@cache
def _oldest_ancestor(folder: Path, head: str) -> str:
    """Cached, since git walks the whole history for it, which can take seconds."""
    return _git(folder, *_LIST_FIRST_COMMIT, head, "--") or head


def _by_place(folder: Path) -> str:
    return f"folder-{digest(str(folder.resolve()))}"


def _beyond_shallow_history(root: Path, url: str) -> str:
    """A shallow clone's first commit moves, so the remote is asked once for the real one."""
    stand_in = f"remote-{digest(_without_login(url))}"
    known = state_home() / "projects" / stand_in
    with suppress(OSError):
        answer = known.read_text().strip()
        if answer != stand_in or time.time() - known.stat().st_mtime < _RETRY_SECONDS:
            return answer
    top = Path(_git(root, "rev-parse", "--show-toplevel") or root)  # For a relative address.
    with tempfile.TemporaryDirectory(prefix="compound-") as folder:
        only_commits = ("--bare", "--single-branch", "--no-tags", "--filter=tree:0")
        Git(top, timeout=_GIT_SECONDS).contact_remote(
            "clone", "-q", *only_commits, "--", url, folder
        )
        answer = _git(top, "--git-dir", folder, *_LIST_FIRST_COMMIT, "HEAD", "--") or stand_in
    with suppress(OSError):
        write_text(known, answer + "\n")
    return answer


def _without_login(url: str) -> str:
    """Stored identities were made from this, so it must not change or become `repository_name`."""
    place = re.sub(r"^(?:\w+://)?(?:[^@/]*@)?", "", url).replace(":", "/")
    return place.rstrip("/").removesuffix(".git").lower()


def _git(folder: Path, *args: str) -> str:
    """Empty on any failure: the stores also serve a folder with no repository, or with no git."""
    with suppress(BadEnvironment, OSError):
        return Git(folder, timeout=_GIT_SECONDS)(*args).strip()
    return ""
