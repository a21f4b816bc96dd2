"""The project's folder, which need not be a git repository: its files, and running checks in it."""

from __future__ import annotations

import hashlib
import os
import signal
import stat
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path

from orchestrator.core.checks import GoalCheck, GoalResult, shell
from orchestrator.core.secrets import mask_outside_a_run
from orchestrator.core.working_time import working_time
from orchestrator.session.guard import ChangeGuard, Prints
from orchestrator.session.places import STATE_PREFIX, STATE_SUFFIX

_IGNORE_RULE = f"{STATE_PREFIX}*{STATE_SUFFIX}*"
_SKIPPED_FOLDERS = {".git", ".claude", "node_modules", ".venv", "venv", "__pycache__"}
_MOST_FILES_WITHOUT_GIT = 50_000
_MOST_FILES_READ, _MOST_BYTES_READ = 1000, 20_000_000
# Less than the hooks' own timeout, at which Claude Code would end the turn as a success.
SECONDS_FOR_ALL_CHECKS = 7000
_KEPT_PIECES_AT_EACH_END = 5000
_LONGEST_PIECE_BYTES = 4000
_CANNOT_START = 127


def repository_root(folder: Path) -> Path | None:
    found = _git(folder, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def fingerprint(folder: Path) -> str:
    """Changes when a file does. The latest ones count by their content, so that writing the same
    again changes nothing. Reading them all would take too long."""
    facts = {}
    for path in _list_files(folder):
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


@dataclass(frozen=True)
class FolderWork:
    """The agent's work, examined where the session does it."""

    project: Path
    """Where the session began, and where a `--verify` runs."""
    root: Path
    """The config's folder, where its checks run."""
    guard: ChangeGuard
    prints_at_start: Callable[[], Prints]
    check_seconds: float

    def take_prints(self) -> Prints:
        return self.guard.prints(self.root, _list_files(self.root))

    def changed_tests(self) -> dict[str, str]:
        return self.guard.changes(self.prints_at_start(), self.root, _list_files(self.root))

    def run_checks(self, checks: Sequence[GoalCheck]) -> list[GoalResult]:
        deadline = working_time() + SECONDS_FOR_ALL_CHECKS
        return [
            self._run(check, max(0, min(self.check_seconds, deadline - working_time())))
            for check in checks
        ]

    def _run(self, check: GoalCheck, seconds: float) -> GoalResult:
        try:
            child = subprocess.Popen(
                shell(check.command),
                cwd=self.project if check.required else self.root,
                env={**os.environ, "CI": "true"},  # Or a test runner might watch for ever.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return GoalResult(check, _CANNOT_START, f"It could not be started: {error}")
        output = _CheckOutput(child)
        deadline = working_time() + seconds
        try:
            while child.poll() is None and (left := deadline - working_time()) > 0:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(left)
            timed_out_after = seconds if child.returncode is None else None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        return GoalResult(
            check, child.wait(), mask_outside_a_run(output.text(), self.root), timed_out_after
        )


def _list_files(folder: Path) -> list[str]:
    listing = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    # Empty, too, where a repository around the folder ignores it, as one of dotfiles does.
    paths = listing.split("\0") if listing else _walk(folder)
    return sorted(path for path in paths if path and _SKIPPED_FOLDERS.isdisjoint(path.split("/")))


def _walk(folder: Path) -> list[str]:
    paths: list[str] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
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


class _CheckOutput:
    """The start and the end of a child's output, however much it prints."""

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self._head: list[bytes] = []
        self._tail: deque[bytes] = deque(maxlen=_KEPT_PIECES_AT_EACH_END)
        self._reader = threading.Thread(target=self._read, args=(child,), daemon=True)
        self._reader.start()

    def _read(self, child: subprocess.Popen[bytes]) -> None:
        while child.stdout and (piece := child.stdout.readline(_LONGEST_PIECE_BYTES)):
            has_room = len(self._head) < _KEPT_PIECES_AT_EACH_END
            (self._head if has_room else self._tail).append(piece)

    def text(self) -> str:
        self._reader.join(2)  # A daemon that the check started may hold the pipe open.
        return b"".join([*self._head, *self._tail.copy()]).decode(errors="replace")
