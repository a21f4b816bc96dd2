"""A project's nightly job on this machine, its record, and its time of day."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta, tzinfo
from datetime import time as time_of_day
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from orchestrator.system.errors import BadInput
from orchestrator.system.files import to_json, write_text
from orchestrator.system.project import state_home
from orchestrator.system.records import read_record

JOB_VERSION = 1
_JOB_FILE = "schedule/job.json"
_TIME = re.compile(r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)? ?(?:([ap])\.?m\.?)?", re.ASCII)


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


class _StoredJob(Struct):
    job: ScheduledJob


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


def _decode_job(document: object) -> ScheduledJob:
    job = msgspec.convert(document, _StoredJob).job
    if not job.environment.keys() >= {"PATH", "HOME"}:
        raise ValueError("the job's environment lacks PATH or HOME")
    return job
