"""Installs and removes a project's job on this machine."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from orchestrator.adapters.agents.logins import login_of
from orchestrator.night.scheduling.environment import job_environment, locate_tools
from orchestrator.night.scheduling.job import ScheduledJob, forget_job, load_job, logs_dir, save_job
from orchestrator.night.scheduling.launchd import Launchd, rival_jobs
from orchestrator.night.scheduling.night import last_night
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.night.scheduling.scheduler import Scheduler
from orchestrator.night.scheduling.systemd import Systemd
from orchestrator.system.config import AGENT_CLIS
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.files import write_text
from orchestrator.system.project import Project
from orchestrator.system.text import slug

SCHEDULERS: dict[str, Scheduler] = {"launchd": Launchd(), "systemd": Systemd()}


def native_scheduler() -> str:
    return "launchd" if sys.platform == "darwin" else "systemd"


def plan_job(project: Project, scheduler: str, at: str, top: int) -> ScheduledJob:
    job = ScheduledJob(
        scheduler=scheduler,
        name=f"{slug(project.root.name)}-{project.key[:8]}",
        at=at,
        root=str(project.root),
        python=sys.executable,
        top=top,
        environment=job_environment(os.environ, login_of(project).variables),
        logs=str(logs_dir(project.state_dir)),
    )
    for path in (job.root, job.python, job.logs):
        if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in path):
            raise BadInput(
                f"A job's file cannot hold {path!r}: it has a control character, or is not UTF-8.",
                "Rename that folder.",
            )
    return job


def files_of(job: ScheduledJob) -> dict[Path, str]:
    return SCHEDULERS[job.scheduler].files(job)


def install_job(project: Project, job: ScheduledJob) -> None:
    """If the scheduler refuses it, what was there before is put back."""
    tool = project.config.tool
    if tool in AGENT_CLIS and not locate_tools(project, job.environment["PATH"])[tool]:
        raise BadEnvironment(
            f"The agent `{tool}` is not on PATH, so the job would fail every night.",
            f"Install the schedule from a shell in which `command -v {tool}` prints a full path.",
        )
    if (night := last_night(project.state_dir)) and night.outcome == "running":
        raise BadEnvironment(
            "The job is running now.", "Wait for it, or end it with `compound stop`."
        )
    project.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    Path(job.logs).mkdir(parents=True, exist_ok=True)
    if earlier := load_job(project.state_dir):
        remove_job(project.state_dir, earlier)  # Another worktree's has another name.
    try:
        _put_in_place(project.state_dir, job)
    except (BadEnvironment, OSError):
        _discard(project.state_dir, job)
        if earlier:
            with suppress(BadEnvironment):
                _put_in_place(project.state_dir, earlier)
        raise


def remove_job(state_dir: Path, job: ScheduledJob) -> None:
    scheduler = SCHEDULERS[job.scheduler]
    scheduler.switch_off(job)
    if scheduler.is_on(job):
        raise BadEnvironment(
            f"{scheduler.name} has not let go of {job.name}.",
            "If a run is still ending, wait for it and try again.",
        )
    _discard(state_dir, job)


def _put_in_place(state_dir: Path, job: ScheduledJob) -> None:
    save_job(state_dir, job)  # First, so that `remove` finds whatever a crash leaves.
    for path, text in files_of(job).items():
        write_text(path, text)
        path.chmod(0o644)  # launchd refuses a file that the group may write.
    SCHEDULERS[job.scheduler].switch_on(job)


def _discard(state_dir: Path, job: ScheduledJob) -> None:
    for path in files_of(job):
        path.unlink(missing_ok=True)
    forget_job(state_dir)


def fault_of(job: ScheduledJob) -> str | None:
    """Why an installed job will not start."""
    for path in (Path(job.root), Path(job.python), *files_of(job)):
        if not path.exists():
            return f"{path} is gone"
    return None if SCHEDULERS[job.scheduler].is_on(job) else f"{job.scheduler} has it switched off"


def caveats_of(project: Project, job: ScheduledJob) -> list[str]:
    caveats = [*SCHEDULERS[job.scheduler].caveats(job), *rival_jobs(project.root)]
    if (project.root / WORKFLOW).exists():
        caveats.append(f"{WORKFLOW} runs every night too. Keep one of the two.")
    return caveats
