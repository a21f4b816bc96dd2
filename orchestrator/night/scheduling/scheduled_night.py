"""The run that a scheduler starts, with its log and the record of how it ended."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import msgspec
from msgspec import Struct

from orchestrator.system.files import to_json, write_text
from orchestrator.system.records import UnixTime, read_record

NIGHT_VERSION = 1
KEPT_LOGS = 30
_AFTER_WAKING = ("--wait-for-network", "180")
MOST_LOG_BYTES = 1_000_000
_LAST_RUN_FILE = "schedule/last-run.json"
_GAP = b"\n[The middle of this log is left out.]\n"
_OUTCOMES = {
    0: "done",
    1: "work is unfinished",
    2: "failed on bad input",
    3: "failed on its environment",
    130: "stopped",
}


@dataclass(frozen=True)
class ScheduledNight:
    started_at: UnixTime
    log: str
    ended_at: UnixTime | None = None
    exit_status: int | None = None

    @property
    def outcome(self) -> str:
        if self.exit_status is None:
            return "running" if _is_locked(Path(self.log)) else "cut off"
        return _OUTCOMES.get(self.exit_status, "cut off")


class _StoredNight(Struct):
    run: ScheduledNight


def logs_dir(state_dir: Path) -> Path:
    return state_dir / "schedule/logs"


def last_night(state_dir: Path) -> ScheduledNight | None:
    return read_record(state_dir, _LAST_RUN_FILE, _decode_night, NIGHT_VERSION)


def run_scheduled_night(root: Path, state_dir: Path, options: Sequence[str]) -> ScheduledNight:
    """What the scheduler starts. `compound run` is a child, so even its crash is recorded."""
    logs = logs_dir(state_dir)
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    logs.mkdir(parents=True, exist_ok=True)
    path = logs / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.log"
    with path.open("ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX)  # Unlike a pid, this cannot outlast a restart.
        night = _recorded(state_dir, ScheduledNight(time.time(), str(path)))
        child = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "orchestrator", "run", *_AFTER_WAKING, *options],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # It must hear of a stop once, from us: a second signal would cut its clean-up short.
            start_new_session=True,
        )
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: child.terminate())
        try:
            status = child.wait()
        except KeyboardInterrupt:  # The terminal was closed.
            child.terminate()
            status = child.wait()
        status = status if status >= 0 else 128 - status
        night = _recorded(state_dir, replace(night, ended_at=time.time(), exit_status=status))
    bound_logs(logs)
    return night


def bound_logs(folder: Path) -> None:
    for old in sorted(folder.glob("[0-9]*.log"))[:-KEPT_LOGS]:
        old.unlink()
    for path in folder.glob("*.log"):
        if path.stat().st_size > MOST_LOG_BYTES:
            _cut_middle(path)


def _decode_night(document: object) -> ScheduledNight:
    return msgspec.convert(document, _StoredNight).run


def _cut_middle(path: Path) -> None:
    half = (MOST_LOG_BYTES - len(_GAP)) // 2
    with path.open("r+b") as log:  # In place, since launchd holds its own log open.
        log.seek(-half, os.SEEK_END)
        end = log.read(half)
        log.seek(half)
        log.write(_GAP + end)
        log.truncate()


def _recorded(state_dir: Path, night: ScheduledNight) -> ScheduledNight:
    write_text(
        state_dir / _LAST_RUN_FILE, to_json({"version": NIGHT_VERSION, "run": asdict(night)})
    )
    return night


def _is_locked(log: Path) -> bool:
    try:
        with log.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
