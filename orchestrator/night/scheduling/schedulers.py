"""The two schedulers: a launchd agent on macOS, and a systemd user timer on Linux."""

import os
import plistlib
import re
import shutil
from pathlib import Path
from typing import Protocol
from xml.parsers.expat import ExpatError

from orchestrator.core.text import one_line
from orchestrator.night.scheduling.job import ScheduledJob
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import Finished

# A run that is told to end needs time to save its work and remove its trees.
_SECONDS_TO_STOP = 120

# -i holds off idle sleep, and -s all sleep while on mains power.
_AWAKE = ("/usr/bin/caffeinate", "-i", "-s")
_GUARDED_FOLDERS = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents")
# systemd refuses a program whose path holds a quote or a backslash, but takes any argument.
_LAUNCHER = ("/usr/bin/env", "nice")
_NO_SYSTEMD = (
    "It needs a systemd user session: log in as this user, without su or sudo. With no systemd, "
    "use `compound schedule install --github`, or have cron start `compound schedule run`."
)
_SERVICE = """\
# Written by `compound schedule install`, which replaces any change made here.
[Unit]
Description=compound's nightly run of {name}

[Service]
Type=oneshot
WorkingDirectory={root}
ExecStart={command}
{environment}
# Only compound hears of a stop, and it ends its agents itself.
KillMode=mixed
TimeoutStopSec={seconds}
# Unfinished work and a stop are no fault of the service.
SuccessExitStatus=1 130
"""
_TIMER = """\
# Written by `compound schedule install`, which replaces any change made here.
[Unit]
Description=Start compound's nightly run of {name}

[Timer]
OnCalendar=*-*-* {at}:00
# A night that the machine was off for is made up once.
Persistent=true

[Install]
WantedBy=timers.target
"""


class Scheduler(Protocol):
    name: str
    session_variables: tuple[str, ...]
    """What it hands every job from the user's login."""

    def files(self, job: ScheduledJob) -> dict[Path, str]: ...

    def switch_on(self, job: ScheduledJob) -> None:
        """The files are in place. It replaces an earlier version, and starts no run."""

    def switch_off(self, job: ScheduledJob) -> None:
        """The files are still in place. A job that is off already is no error."""

    def is_on(self, job: ScheduledJob) -> bool: ...

    def caveats(self, job: ScheduledJob) -> list[str]:
        """Why the job might not start on this machine, each with its fix."""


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
            "ExitTimeOut": _SECONDS_TO_STOP,
        }
        return {_plist(job): plistlib.dumps(agent, sort_keys=False).decode()}

    def switch_on(self, job: ScheduledJob) -> None:
        self.switch_off(job)
        _control("launchctl", "enable", _target(job))  # Else an earlier `disable` refuses it.
        _control(
            "launchctl",
            "bootstrap",
            _domain(),
            str(_plist(job)),
            fix="Run this in a terminal on the Mac itself, while you are logged in there.",
        )

    def switch_off(self, job: ScheduledJob) -> None:
        _control("launchctl", "bootout", _target(job))

    def is_on(self, job: ScheduledJob) -> bool:
        return _control("launchctl", "print", _target(job)).ok

    def caveats(self, job: ScheduledJob) -> list[str]:
        return [
            f"macOS keeps background jobs out of ~/{name}. Move the project, or give "
            f"{job.python} Full Disk Access."
            for name in _GUARDED_FOLDERS
            if Path(job.root).is_relative_to(Path.home() / name)
        ]


class Systemd:
    name = "systemd"
    session_variables: tuple[str, ...] = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")

    def files(self, job: ScheduledJob) -> dict[Path, str]:
        service = _SERVICE.format(
            name=job.name,
            # systemd reads no quotes here, so a slash guards a trailing space or backslash.
            root=job.root.replace("%", "%%") + "/" * job.root.endswith((" ", "\\")),
            command=" ".join(_word(word.replace("$", "$$")) for word in (*_LAUNCHER, *job.command)),
            environment="\n".join(
                f"Environment={_word(f'{name}={value}')}" for name, value in job.environment.items()
            ),
            seconds=_SECONDS_TO_STOP,
        )
        config = job.environment.get("XDG_CONFIG_HOME") or f"{job.environment['HOME']}/.config"
        timer = Path(config, "systemd/user", _timer(job))
        return {
            timer.with_suffix(".service"): service,
            timer: _TIMER.format(name=job.name, at=job.at),
        }

    def switch_on(self, job: ScheduledJob) -> None:
        self.switch_off(job)
        _systemctl("enable", "--now", _timer(job), fix="Mend what systemctl reports.")

    def switch_off(self, job: ScheduledJob) -> None:
        _systemctl("daemon-reload", fix=_NO_SYSTEMD)
        _systemctl("disable", "--now", _timer(job))
        # With the time of its last run kept, a timer set anew could take a night for missed.
        _systemctl("clean", "--what=state", _timer(job))

    def is_on(self, job: ScheduledJob) -> bool:
        return _systemctl("is-active", _timer(job)).ok

    def caveats(self, job: ScheduledJob) -> list[str]:
        linger = _control("loginctl", "show-user", str(os.getuid()), "--property=Linger")
        if linger.stdout.strip() == "Linger=yes":
            return []
        return ["The timer runs only while you are logged in. `loginctl enable-linger` lifts that."]


def rival_jobs(root: Path) -> list[str]:
    """A warning for each job of compound-product's that works on the same project."""
    return [
        f"compound-product's job {path} also works on this project, so a night would have two "
        f"runs. Run `launchctl bootout {_domain()}/{label}`, and delete that file."
        for path in sorted(Path.home().glob("Library/LaunchAgents/*.plist"))
        if (label := _rival_label(path, root))
    ]


def _control(*argv: str, fix: str | None = None) -> Finished:
    """Runs the scheduler's own command. With a `fix`, its failure is an error."""
    if shutil.which(argv[0]):
        finished = process.run(argv, cwd=Path("/"), env=os.environ, timeout=_SECONDS_TO_STOP + 30)
    else:
        finished = Finished(127, "", f"{argv[0]} is not on PATH", 0)
    if fix and not finished.ok:
        raise BadEnvironment(f"`{' '.join(argv)}` failed: {one_line(finished.output)}", fix)
    return finished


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


def _systemctl(*args: str, fix: str | None = None) -> Finished:
    return _control("systemctl", "--user", *args, fix=fix)


def _timer(job: ScheduledJob) -> str:
    return f"compound-{job.name}.timer"


def _word(text: str) -> str:
    if re.fullmatch(r"[\w/.:=+-]+", text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%") + '"'
