"""One run at a time for each repository."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import write_text
from orchestrator.system.project import Project
from orchestrator.system.records import UnixTime, parse_record


@dataclass(frozen=True)
class Holder:
    pid: Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
    born: UnixTime
    """Tells the process from a later one that got the same pid."""
    command: str
    directory: str
    born_after_boot: float = -1
    """On Linux `born` is worked out from this and the clock, so it moves when the clock is set."""

    def __str__(self) -> str:
        since = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.born))
        return f"`{self.command}` (pid {self.pid}, in {self.directory}, since {since})"


@contextmanager
def run_lock(project: Project) -> Iterator[None]:
    import psutil
    from filelock import FileLock, Timeout

    project.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(project.state_dir / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise BadEnvironment(
            f"Another run holds the lock on this repository: {holder(project) or 'just started'}.",
            "Wait for it, or end it with `compound stop`.",
        ) from error
    record = project.state_dir / "holder.json"
    try:
        command = " ".join(["compound", *sys.argv[1:2]])
        born = psutil.Process().create_time()
        me = Holder(os.getpid(), born, command, str(project.root), born - psutil.boot_time())
        write_text(record, json.dumps(vars(me)))
        yield
    finally:
        record.unlink(missing_ok=True)
        lock.release()


def holder(project: Project) -> Holder | None:
    """Who is running now. It asks without touching the lock, which would disturb a start."""
    return holder_in(project.state_dir)


def holder_in(state_dir: Path) -> Holder | None:
    try:
        found = msgspec.convert(parse_record((state_dir / "holder.json").read_bytes()), Holder)
    except (FileNotFoundError, ValueError):  # The next run writes a damaged one anew.
        return None
    import psutil

    try:
        process = psutil.Process(found.pid)
        alive = process.status() != psutil.STATUS_ZOMBIE
        born = process.create_time()
        after_boot = born - psutil.boot_time()
        is_same = abs(born - found.born) < 2 or abs(after_boot - found.born_after_boot) < 0.005
        return found if alive and is_same else None
    except psutil.NoSuchProcess:
        return None


def held_since(state_dir: Path) -> float:
    """By the clock of file times, to which it can be compared."""
    return (state_dir / "holder.json").stat().st_mtime


def stop_holder(project: Project, seconds: float) -> bool:
    """Asks the run to end, and returns whether it did in time."""
    deadline = time.monotonic() + seconds
    if running := holder(project):
        with suppress(ProcessLookupError):
            os.kill(running.pid, signal.SIGTERM)
    while running and holder(project) == running:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
