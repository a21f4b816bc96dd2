"""A project's last scheduled run and its next. It starts no program, so `status` can afford it."""

import re
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from orchestrator.night.scheduling.job import load_job, next_time
from orchestrator.night.scheduling.scheduled_night import ScheduledNight, last_night
from orchestrator.system.project import Project

WORKFLOW = ".github/workflows/compound.yml"
_DAILY = re.compile(
    r"""(?m)^ *- cron: *["']?(\d\d?) (\d\d?) \* \* \*["']? *(?:#.*)?$"""
    r"""(?:\n *timezone: *["']?([\w/+-]+))?"""
)


@dataclass(frozen=True)
class Upcoming:
    scheduler: str
    """`launchd`, `systemd` or `github`."""
    starts_at: float


@dataclass(frozen=True)
class Outlook:
    last: ScheduledNight | None
    next: Upcoming | None

    def to_json(self) -> dict[str, Any]:
        return {
            "last_run": self.last and asdict(self.last) | {"outcome": self.last.outcome},
            "next_run": self.next and asdict(self.next),
        }

    def lines(self) -> list[str]:
        """Empty for a project that was never scheduled."""
        lines = []
        if last := self.last:
            lines += [f"Last run: {_clock(last.started_at)}, {last.outcome}. Log: {last.log}"]
        if self.next:
            lines += [f"Next run: {_clock(self.next.starts_at)}, by {self.next.scheduler}"]
        return lines


def outlook(project: Project) -> Outlook:
    now = time.time()
    upcoming = _on_github(project.root, now)
    if job := load_job(project.state_dir):
        upcoming.append(Upcoming(job.scheduler, next_time(job.at, now)))
    soonest = min(upcoming, key=lambda run: run.starts_at, default=None)
    return Outlook(last_night(project.state_dir), soonest)


def _on_github(root: Path, now: float) -> list[Upcoming]:
    """The time is read from the workflow, since a person may edit it and every clone has it."""
    if not (root / WORKFLOW).exists():
        return []
    try:
        return [
            Upcoming("github", next_time(f"{hour:0>2}:{minute:0>2}", now, ZoneInfo(zone or "UTC")))
            for minute, hour, zone in _DAILY.findall((root / WORKFLOW).read_text("utf-8"))
        ]
    except (OSError, ValueError, KeyError):
        return []


def _clock(moment: float) -> str:
    return time.strftime("%a %Y-%m-%d %H:%M", time.localtime(moment))
