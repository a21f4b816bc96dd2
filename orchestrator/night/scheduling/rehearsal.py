"""Tries an installed job's Python and environment, as its scheduler would supply them."""

import json
import os
from pathlib import Path

from orchestrator.core.text import one_line
from orchestrator.night.scheduling.job import ScheduledJob
from orchestrator.night.scheduling.local import SCHEDULERS, fault_of
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment

REINSTALL = "Run `compound schedule install` again, from a shell in which `compound doctor` passes."
_MOST_SECONDS = 3 * 3600


def rehearse(job: ScheduledJob, quick: bool) -> list[dict[str, str]]:
    """What `doctor` finds there."""
    if fault := fault_of(job):
        raise BadEnvironment(f"The nightly job will not start: {fault}.", REINSTALL)
    names = SCHEDULERS[job.scheduler].session_variables
    session = {name: os.environ[name] for name in names if name in os.environ}
    finished = process.run(
        job.compound("schedule", "examine", *["--quick"] * quick),
        cwd=Path(job.root),
        env=session | dict(job.environment),
        timeout=_MOST_SECONDS,
    )
    if not finished.ok:
        said = one_line(finished.stderr[-500:])
        raise BadEnvironment(f"compound fails in the job's environment: {said}", REINSTALL)
    findings: list[dict[str, str]] = json.loads(finished.stdout)
    return findings
