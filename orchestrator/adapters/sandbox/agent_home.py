"""Lets an agent's CLI keep its state and renew its login, but not change its settings.

The CLIs keep all three in one folder. Seatbelt can tell the files in a folder apart, so on macOS
the CLI uses its own, and finds its login in the keychain under that folder's name. Landlock cannot,
so there the CLI gets a private folder, with links to the settings and a copy of the login.
"""

import json
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.sandbox.rules import Access, Rules, granting
from orchestrator.core.files import OWNER_ONLY, replace_file
from orchestrator.system.files import remove
from orchestrator.system.redaction import remember_secrets

_SECONDS_BETWEEN_LOOKS = 0.1


@dataclass(frozen=True)
class AgentHome:
    folder: Path
    variable: str
    """It names another folder to the CLI."""
    login: str | None
    """The file in the folder that it renews."""
    settings: tuple[str, ...]
    """Names or globs in the folder."""
    copied: tuple[Path, ...] = ()
    """Files that mix settings with state. What the CLI writes to them is dropped."""
    secrets: tuple[Path, ...] = ()
    """Those of the copied files that may hold a login."""
    inner: str = ""
    """The folder's own name, where the variable names the one above it."""

    @property
    def login_files(self) -> list[Path]:
        return [self.folder / self.login] if self.login else []

    def settings_in(self, folder: Path) -> set[str]:
        """A file that is not there counts too, so that the agent cannot bring it into being."""
        absent = {name for name in self.settings if "." in name and "*" not in name}
        return absent | {path.name for name in self.settings for path in folder.glob(name)}


def home_in_use(home: AgentHome, private: Path) -> "OwnHome | PrivateHome":
    return OwnHome(home) if sys.platform == "darwin" else PrivateHome(home, private)


class OwnHome:
    def __init__(self, home: AgentHome) -> None:
        self._home = home
        self.variables: dict[str, str] = {}

    @contextmanager
    def opened(self) -> Iterator[Rules]:
        home, folder = self._home, self._home.folder
        named = {name for name in home.settings if "*" not in name} | home.settings_in(folder)
        lock = folder.with_name(f"{folder.name}.lock")
        yield {
            **granting(Access.WRITE, [folder, *home.login_files, lock]),
            **granting(Access.READ, [*(folder / name for name in named), *home.copied]),
        }


class PrivateHome:
    """Jobs that work at once share it, so that the CLI's own lock lets only one renew the login."""

    def __init__(self, home: AgentHome, folder: Path) -> None:
        self._home = home
        self._top = folder / home.variable.lower()
        self._folder = self._top / home.inner
        self.variables = {home.variable: str(self._top)}
        self._lock = threading.Lock()
        self._users = 0
        self._login = b""
        """As both copies last had it."""

    @contextmanager
    def opened(self) -> Iterator[Rules]:
        with self._lock:
            if not self._users:
                self._make()
            self._link_settings()
            self._users += 1
        ended = threading.Event()
        watcher = threading.Thread(target=self._follow_login, args=(ended,), daemon=True)
        watcher.start()
        try:
            yield granting(Access.WRITE, [self._top])
        finally:
            ended.set()
            watcher.join()
            with self._lock:
                self._share_login()
                self._users -= 1
                if not self._users:
                    remove(self._top)

    def _make(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for source in filter(Path.is_file, self._home.copied):
            shutil.copy(source, self._folder)
        self._login = b""
        self._share_login()

    def _link_settings(self) -> None:
        home = self._home
        theirs = home.settings_in(home.folder)
        for name in theirs:
            link, target = self._folder / name, home.folder / name
            if not (link.is_symlink() and link.readlink() == target):
                remove(link)
                link.symlink_to(target)

    def _follow_login(self, ended: threading.Event) -> None:
        """A renewal uses up the old login, so the user's copy cannot wait for the call's end."""
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            with self._lock, suppress(OSError):
                self._share_login()

    def _share_login(self) -> None:
        if self._home.login is None:
            return
        theirs = Path(os.path.realpath(self._home.folder / self._home.login))
        ours = self._folder / self._home.login
        if (login := _read(theirs)) != self._login:
            target = ours if _fields(login) else None
        else:
            login = _read(ours)
            is_renewal = login != self._login and _fields(login) >= _fields(self._login) > set()
            target = theirs if is_renewal else None
        if target:
            remember_secrets(dict(re.findall(r'"(\w+)":\s*"([^"]+)"', login.decode("latin-1"))))
            replace_file(target, login, OWNER_ONLY)
            self._login = login


def _read(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            return path.read_bytes()
    return b""


def _fields(login: bytes) -> set[str]:
    """Empty for a file that is half written."""
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(login), dict):
            return set(document)
    return set()
