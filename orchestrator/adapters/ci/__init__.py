"""Reads the jobs that a project's CI runs for a pull request. It runs nothing."""

from pathlib import Path

from orchestrator.adapters.ci import github, gitlab
from orchestrator.adapters.ci.jobs import PullRequestJobs


def has_ci(root: Path) -> bool:
    return (root / ".github/workflows").is_dir() or (root / gitlab.FILE).is_file()


def pull_request_jobs(root: Path) -> PullRequestJobs:
    found = (github.read_jobs(root), gitlab.read_jobs(root))
    return PullRequestJobs(
        tuple(job for each in found for job in each.jobs),
        tuple(dict.fromkeys(problem for each in found for problem in each.problems)),
    )
