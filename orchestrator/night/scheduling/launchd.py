"""A launchd agent, on macOS."""

import os
import plistlib
from pathlib import Path
from xml.parsers.expat import ExpatError

from orchestrator.night.scheduling.job import ScheduledJob
from orchestrator.night.scheduling.scheduler import SECONDS_TO_STOP, control

# -i holds off idle sleep, and -s all sleep while on mains power.
_AWAKE = ("/usr/bin/caffeinate", "-i", "-s")
_GUARDED_FOLDERS = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents")


class Launchd:
    name = "launchd"
    session_variables: tuple[str, ...] = ("SSH_AUTH_SOCK", "TMPDIR")

    def files(self, job: ScheduledJob) -> dict[Path, str]:
        hour, minute = map(int, job.at.split(":"))
        agent = {
            "Label": _label(job),
            "ProgramArguments": [*_AWAKE, *job.command],
            "WorkingDirectory": job.root,
            "EnvironmentVariables": dict(job.environment),
            "StartCalendarInterval": {"Hour": hour, "Minute": minute},
            "StandardOutPath": f"{job.logs}/launchd.log",
            "StandardErrorPath": f"{job.logs}/launchd.log",
            "ExitTimeOut": SECONDS_TO_STOP,
        }
        return {_plist(job): plistlib.dumps(agent, sort_keys=False).decode()}

    def switch_on(self, job: ScheduledJob) -> None:
        self.switch_off(job)
        control("launchctl", "enable", _target(job))  # Else an earlier `disable` refuses it.
        control(
            "launchctl", "bootstrap", _domain(), str(_plist(job)),
            fix="Run this in a terminal on the Mac itself, while you are logged in there.",
        )  # fmt: skip

    def switch_off(self, job: ScheduledJob) -> None:
        control("launchctl", "bootout", _target(job))

    def is_on(self, job: ScheduledJob) -> bool:
        return control("launchctl", "print", _target(job)).ok

    def caveats(self, job: ScheduledJob) -> list[str]:
        return [
            f"macOS keeps background jobs out of ~/{name}. Move the project, or give "
            f"{job.python} Full Disk Access."
            for name in _GUARDED_FOLDERS
            if Path(job.root).is_relative_to(Path.home() / name)
        ]


def rival_jobs(root: Path) -> list[str]:
    """A warning for each job of compound-product's that works on the same project."""
    return [
        f"compound-product's job {path} also works on this project, so a night would have two "
        f"runs. Run `launchctl bootout {_domain()}/{label}`, and delete that file."
        for path in sorted(Path.home().glob("Library/LaunchAgents/*.plist"))
        if (label := _rival_label(path, root))
    ]


def _rival_label(path: Path, root: Path) -> str | None:
    try:
        agent = plistlib.loads(path.read_bytes())
    except (OSError, ValueError, ExpatError):
        return None
    match agent:
        case {"Label": str(label), "ProgramArguments": list(arguments)}:
            line = " ".join(map(str, arguments))
            theirs = "auto-compound" in line or label.startswith("com.compound.")
            folder = Path(str(agent.get("WorkingDirectory", "/"))).resolve()
            if theirs and "-m orchestrator" not in line and (folder == root or f"{root}/" in line):
                return label
    return None


def _label(job: ScheduledJob) -> str:
    return f"com.compound.{job.name}"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target(job: ScheduledJob) -> str:
    return f"{_domain()}/{_label(job)}"


def _plist(job: ScheduledJob) -> Path:
    return Path(job.environment["HOME"], "Library/LaunchAgents", f"{_label(job)}.plist")
