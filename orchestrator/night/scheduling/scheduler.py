"""What launchd and systemd both offer."""

import os
import shutil
from pathlib import Path
from typing import Protocol

from orchestrator.core.text import one_line
from orchestrator.night.scheduling.job import ScheduledJob
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import Finished

SECONDS_TO_STOP = 120
"""For a run to save its work and remove its trees, once it is told to end."""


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


def control(*argv: str, fix: str | None = None) -> Finished:
    """Runs the scheduler's own command. With a `fix`, its failure is an error."""
    if shutil.which(argv[0]):
        finished = process.run(argv, cwd=Path("/"), env=os.environ, timeout=SECONDS_TO_STOP + 30)
    else:
        finished = Finished(127, "", f"{argv[0]} is not on PATH", 0)
    if fix and not finished.ok:
        raise BadEnvironment(f"`{' '.join(argv)}` failed: {one_line(finished.output)}", fix)
    return finished
