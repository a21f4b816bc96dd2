"""Ends orphans: processes that left their process group, and our children if we are killed.

Every child carries a marker variable, which its descendants inherit. The watchdog is a shell that
waits for its stdin to close, as it does however the orchestrator ends, and then runs this module.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_MOST_SWEEPS = 5
_WHEN_STDIN_CLOSES = ("/bin/sh", "-c", 'read -r _; exec "$@"', "compound-watchdog")


def end_strays(
    marker: str, value: str, places: Sequence[Path], spared: frozenset[int] = frozenset()
) -> None:
    """Kills each process whose marker starts with `value`, with its descendants.

    A daemon may clear its environment, and macOS shows none for Apple's own programs. So one that
    works in one of `places` and has no terminal goes too. `spared` holds the processes that ran
    before the command in question.
    """
    for _ in range(_MOST_SWEEPS):  # An orphan may fork while we look.
        orphans = []
        for pid in set(psutil.pids()) - spared - {os.getpid()}:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE and _is_orphan(
                    process, marker, value, places
                ):
                    orphans += [process, *process.children(recursive=True)]
        if not orphans:
            return
        for process in orphans:
            with suppress(psutil.Error):
                process.kill()


def _is_orphan(process: psutil.Process, marker: str, value: str, places: Sequence[Path]) -> bool:
    # On macOS psutil 7.2.2 raises SystemError where it means AccessDenied.
    with suppress(psutil.AccessDenied, SystemError):
        if (found := process.environ().get(marker)) is not None:
            return found.startswith(value)
    if not _works_in(process, places) or process.terminal():
        return False
    # The worker of a database that setup started has its parent there too.
    parent = process.parent()
    try:
        return parent is None or not _works_in(parent, places)
    except psutil.Error:  # The parent is init, which we may not inspect.
        return True


def _works_in(process: psutil.Process, places: Sequence[Path]) -> bool:
    return any(map(Path(process.cwd()).is_relative_to, places))


def running_now() -> frozenset[int]:
    return frozenset(psutil.pids())


@contextmanager
def watchdog(marker: str, value: str, places: Sequence[Path]) -> Iterator[None]:
    """An agent must not go on spending after a `kill -9` of the orchestrator."""
    guard = subprocess.Popen(
        [*_WHEN_STDIN_CLOSES, sys.executable, "-P", "-m", __name__, marker, value, *places],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )
    try:
        yield
    finally:
        end_strays(marker, value, places)
        guard.kill()
        guard.communicate()


if __name__ == "__main__":
    end_strays(sys.argv[1], sys.argv[2], [*map(Path, sys.argv[3:])])
