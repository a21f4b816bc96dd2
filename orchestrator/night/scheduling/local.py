"""Installs, removes, describes and tries out a project's job on this machine."""

import json
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from orchestrator.adapters.agents.logins import login_variables
from orchestrator.core.text import one_line
from orchestrator.night.scheduling.environment import (
    job_environment,
    lacking,
    locate_tools,
    only_in_the_shell,
)
from orchestrator.night.scheduling.job import ScheduledJob, forget_job, load_job, save_job
from orchestrator.night.scheduling.outlook import WORKFLOW, outlook
from orchestrator.night.scheduling.scheduled_night import last_night, logs_dir
from orchestrator.night.scheduling.schedulers import Launchd, Scheduler, Systemd, rival_jobs
from orchestrator.system import process
from orchestrator.system.config import AGENT_CLIS, program_of
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.files import write_text
from orchestrator.system.project import Project
from orchestrator.system.text import slug

SCHEDULERS: dict[str, Scheduler] = {"launchd": Launchd(), "systemd": Systemd()}
REINSTALL = "Run `compound schedule install` again, from a shell in which `compound doctor` passes."
_MOST_SECONDS = 3 * 3600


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
        environment=job_environment(os.environ, login_variables(project)),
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
    found = locate_tools(project, job.environment["PATH"])
    agents = (each.config.tool for each in project.with_each_agent)
    for tool in (program_of(agent) for agent in agents if agent in AGENT_CLIS):
        if not found[tool]:
            raise BadEnvironment(
                f"The agent `{tool}` is not on PATH, so the job would fail every night.",
                f"Install the schedule from a shell in which `command -v {tool}` prints a full "
                "path.",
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


def overview(project: Project) -> tuple[dict[str, Any], list[str]]:
    """What `schedule show` prints: as JSON, and as lines."""
    job, runs = load_job(project.state_dir), outlook(project)
    workflow = WORKFLOW if (project.root / WORKFLOW).exists() else None
    described, lines = None, []
    if job:
        tools = locate_tools(project, job.environment["PATH"])
        described = job_to_json(job) | {"tools": tools}
        lines += [job_line(described), f"Command: {shlex.join(job.command)}"]
        lines += [f"File: {path}" for path in described["files"]]
        lines += [f"Found: {path}" for path in tools.values() if path]
        lines += [f"Logs: {job.logs}"]
        warnings = _warnings(project, job, [name for name, path in tools.items() if not path])
        if described["fault"] and runs.next and runs.next.scheduler == job.scheduler:
            runs = replace(runs, next=None)
    else:
        warnings = rival_jobs(project.root)
    if workflow:
        lines.append(f"Workflow: {workflow}")
    if not lines:
        lines.append("Nothing is scheduled. `compound schedule install` runs it every night.")
    lines += [*runs.lines(), *(f"Warning: {warning}" for warning in warnings)]
    return {"job": described, "workflow": workflow, **runs.to_json(), "warnings": warnings}, lines


def job_to_json(job: ScheduledJob) -> dict[str, Any]:
    files = list(map(str, files_of(job)))
    return asdict(job) | {"command": job.command, "files": files, "fault": fault_of(job)}


def job_line(job: dict[str, Any]) -> str:
    line = f"{job['name']}: every day at {job['at']}, by {job['scheduler']}, in {job['root']}"
    return line + (f"\n  It will not start: {job['fault']}." if job["fault"] else "")


def rehearse(job: ScheduledJob, quick: bool) -> list[dict[str, str]]:
    """What `doctor` finds with the job's Python and environment, as its scheduler sets them."""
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


def _warnings(project: Project, job: ScheduledJob, missing_tools: list[str]) -> list[str]:
    warnings = caveats_of(project, job)
    if names := only_in_the_shell(project, job.environment):
        warnings.append(" ".join(lacking(names)))
    if missing_tools:
        warnings.append(
            f"Not on the job's PATH: {', '.join(missing_tools)}. "
            "That is fine only for what setup installs into each tree."
        )
    return warnings
