"""A systemd user timer and its service, on Linux."""

import os
import re
from pathlib import Path

from orchestrator.night.scheduling.job import ScheduledJob
from orchestrator.night.scheduling.scheduler import SECONDS_TO_STOP, control
from orchestrator.system.process import Finished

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


class Systemd:
    name = "systemd"
    session_variables: tuple[str, ...] = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")

    def files(self, job: ScheduledJob) -> dict[Path, str]:
        service = _SERVICE.format(
            name=job.name,
            # No quotes are read here. A last space would be dropped, a last backslash join lines.
            root=job.root.replace("%", "%%") + "/" * job.root.endswith((" ", "\\")),
            command=" ".join(_word(word.replace("$", "$$")) for word in (*_LAUNCHER, *job.command)),
            environment="\n".join(
                f"Environment={_word(f'{name}={value}')}" for name, value in job.environment.items()
            ),
            seconds=SECONDS_TO_STOP,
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
        linger = control("loginctl", "show-user", str(os.getuid()), "--property=Linger")
        if linger.stdout.strip() == "Linger=yes":
            return []
        return ["The timer runs only while you are logged in. `loginctl enable-linger` lifts that."]


def _systemctl(*args: str, fix: str | None = None) -> Finished:
    return control("systemctl", "--user", *args, fix=fix)


def _timer(job: ScheduledJob) -> str:
    return f"compound-{job.name}.timer"


def _word(text: str) -> str:
    if re.fullmatch(r"[\w/.:=+-]+", text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%") + '"'
