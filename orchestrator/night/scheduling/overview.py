"""What `schedule show` tells of a project, in words and as JSON."""

import shlex
from dataclasses import asdict, replace
from typing import Any

from orchestrator.night.scheduling.environment import lacking, locate_tools, only_in_the_shell
from orchestrator.night.scheduling.job import ScheduledJob, load_job
from orchestrator.night.scheduling.launchd import rival_jobs
from orchestrator.night.scheduling.local import caveats_of, fault_of, files_of
from orchestrator.night.scheduling.outlook import WORKFLOW, outlook
from orchestrator.system.project import Project


def overview(project: Project) -> tuple[dict[str, Any], list[str]]:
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
