"""A project's nightly job on this machine, and the run that the job starts, with their records."""

import fcntl
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, tzinfo
from datetime import time as time_of_day
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from orchestrator.system.errors import BadInput
from orchestrator.system.files import to_json, write_text
from orchestrator.system.project import state_home
from orchestrator.system.records import UnixTime, read_record

JOB_VERSION = 1
_JOB_FILE = "schedule/job.json"
_TIME = re.compile(r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)? ?(?:([ap])\.?m\.?)?", re.ASCII)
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
class ScheduledJob:
    scheduler: Annotated[str, Meta(pattern=r"^(launchd|systemd)\Z")]
    name: str
    at: Annotated[str, Meta(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]\Z")]
    """HH:MM, by the machine's clock."""
    root: str
    python: str
    top: int
    environment: Mapping[str, str]
    logs: str

    def compound(self, *args: str) -> list[str]:
        # -P, since the project may have a folder named like our package.
        return [self.python, "-P", "-m", "orchestrator", *args]

    @property
    def command(self) -> list[str]:
        return self.compound("schedule", "run", *(["--top", str(self.top)] * (self.top > 1)))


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


class _StoredJob(Struct):
    job: ScheduledJob


class _StoredNight(Struct):
    run: ScheduledNight


def parse_time(text: str) -> str:
    """00:30, 0:30, 0030, 2am or 11:30 PM, as HH:MM."""
    if match := _TIME.fullmatch(text.strip().lower()):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return f"{hour % 12 + 12 * (half == 'p') if half else hour:02}:{minute:02}"
    raise BadInput(f'--at "{text}" is not a time of day.', "Write it as 00:30, 23:15 or 2am.")


def next_time(at: str, now: float, zone: tzinfo | None = None) -> float:
    """When the clock next shows `at`. With no zone it is the machine's clock."""
    today = datetime.fromtimestamp(now, zone).date()
    moments = (
        datetime.combine(today + timedelta(days), time_of_day.fromisoformat(at), zone).timestamp()
        for days in (0, 1, 2)
    )
    return next(moment for moment in moments if moment > now)


def logs_dir(state_dir: Path) -> Path:
    return state_dir / "schedule/logs"


def load_job(state_dir: Path) -> ScheduledJob | None:
    fix = "The job itself still runs. `compound schedule install` records it again."
    return read_record(state_dir, _JOB_FILE, _decode_job, JOB_VERSION, fix)


def save_job(state_dir: Path, job: ScheduledJob) -> None:
    write_text(state_dir / _JOB_FILE, to_json({"version": JOB_VERSION, "job": asdict(job)}))


def forget_job(state_dir: Path) -> None:
    (state_dir / _JOB_FILE).unlink(missing_ok=True)


def all_jobs() -> dict[Path, ScheduledJob]:
    """The jobs of all the user's projects, by state folder."""
    folders = (path.parents[1] for path in sorted(state_home().glob(f"*/{_JOB_FILE}")))
    return {folder: job for folder in folders if (job := load_job(folder))}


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


def _decode_job(document: object) -> ScheduledJob:
    job = msgspec.convert(document, _StoredJob).job
    if not job.environment.keys() >= {"PATH", "HOME"}:
        raise ValueError("the job's environment lacks PATH or HOME")
    return job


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
