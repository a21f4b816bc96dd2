"""Examines the work where the session does it: in the user's own folder."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from orchestrator.core.checks import Check, Result, shell
from orchestrator.core.secrets import redact
from orchestrator.core.working_time import working_time
from orchestrator.session.folder import list_files
from orchestrator.session.protected import Prints, Protected
from orchestrator.session.store import Loop, Store

# Less than the hooks' own timeout, at which Claude Code would end the turn as a success.
SECONDS_FOR_ALL_CHECKS = 7000
_KEPT_PIECES_AT_EACH_END = 5000
_LONGEST_PIECE_BYTES = 4000
_CANNOT_START = 127


class InPlace:
    def __init__(self, store: Store, loop: Loop) -> None:
        self._store = store
        self._loop = loop
        self._root = Path(loop.checks_root)

    def take_prints(self) -> Prints:
        return self._protected().prints(self._root, list_files(self._root))

    def changed_tests(self) -> dict[str, str]:
        return self._protected().changes(self._store.prints(), self._root, list_files(self._root))

    def _protected(self) -> Protected:
        commands = [check.command for check in self._loop.goal.checks]
        folder = os.path.relpath(self._loop.project, self._root)
        return Protected(commands, self._loop.protected_paths, folder)

    def run_checks(self, checks: Sequence[Check]) -> list[Result]:
        deadline = working_time() + SECONDS_FOR_ALL_CHECKS
        return [
            self._run(check, max(0, min(self._loop.check_seconds, deadline - working_time())))
            for check in checks
        ]

    def _run(self, check: Check, seconds: float) -> Result:
        try:
            child = subprocess.Popen(
                shell(check.command),
                cwd=self._loop.project if check.required else self._root,
                env={**os.environ, "CI": "true"},  # Or a test runner might watch for ever.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Result(check, _CANNOT_START, f"It could not be started: {error}")
        output = _Output(child)
        deadline = working_time() + seconds
        try:
            while child.poll() is None and (left := deadline - working_time()) > 0:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(left)
            timed_out_after = seconds if child.returncode is None else None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        return Result(check, child.wait(), redact(output.text(), self._root), timed_out_after)


class _Output:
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
