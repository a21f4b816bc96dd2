"""The jobs that fail on the base branch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

from github import GithubException

from orchestrator.adapters.forge.github import GitHub
from orchestrator.adapters.forge.github_api import Json, is_refusal, seconds
from orchestrator.adapters.forge.github_checks import (
    check_from_job,
    check_from_run,
    check_from_status,
)
from orchestrator.adapters.forge.protocol import CiCheck
from orchestrator.adapters.sources.error_messages import error_in
from orchestrator.adapters.sources.protocol import ListedItem, TimeLimit, clean_text, clean_title
from orchestrator.core.checks import excerpt
from orchestrator.core.text import count
from orchestrator.state.items import Item
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.redaction import redact_output
from orchestrator.system.text import digest, slug

COMMITS_READ = 20
_MOST_RESULTS = 1000
_LOG_CHARACTERS = 3000
# A workflow that an issue, a comment or a pull request starts also stands on the base branch's
# commit, and its log may repeat what a stranger wrote.
_BUILD_EVENTS = ("push", "merge_group", "schedule", "workflow_dispatch")


@dataclass(frozen=True)
class JobResult:
    check: CiCheck
    url: str
    at: float


@dataclass(frozen=True)
class FailingJob:
    failure: JobResult
    commit: str
    also_passed: bool
    commits: int = 1
    """On how many commits in a row it has failed."""
    passed_at: float | None = None
    """When it last passed before that."""


class CiSource:
    def __init__(
        self, forge: GitHub, commits: Sequence[str], own_workflow: str, limit: TimeLimit
    ) -> None:
        """`commits` are the base branch's, newest first."""
        self._forge, self._api, self._limit = forge, forge.api, limit
        self._commits, self._own_workflow = commits, own_workflow
        self._is_refused = False

    def entries(self) -> list[ListedItem]:
        with self._api.explained():
            jobs = sorted(self._failing_jobs(), key=lambda job: (job.also_passed, -job.commits))
            # A repository that the token cannot see answers each list with 404.
            is_unseen = not jobs and (self._is_refused or not self._api.details)
        if is_unseen:
            raise BadEnvironment(
                f"The forge will not show the jobs of {self._forge.name}.",
                "Let the token read the repository's actions and statuses.",
            )
        return [ListedItem(_item(job, ""), partial(self._read, job)) for job in jobs]

    def _read(self, job: FailingJob) -> Item:
        self._limit.left()
        log = redact_output(self._forge.checks.output(job.failure.check))
        return _item(job, clean_text(excerpt(log, _LOG_CHARACTERS)))

    def _failing_jobs(self) -> list[FailingJob]:
        """A job that has no result yet on the newest commit is judged by the one before."""
        failing: dict[str, FailingJob] = {}
        undecided: set[str] = set()
        has_results = False
        for commit in self._commits:
            by_job = self._results_on(commit)
            undecided |= set() if has_results else set(by_job)
            has_results = has_results or bool(by_job)
            for name, results in by_job.items():
                failed = [result for result in results if result.check.state == "failed"]
                passes = [result.at for result in results if result.check.state == "passed"]
                if name in undecided and failed:
                    latest = max(failed, key=lambda result: result.at)
                    failing[name] = FailingJob(latest, commit, bool(passes))
                elif (job := failing.get(name)) and job.passed_at is None:
                    if passes:
                        failing[name] = replace(job, passed_at=max(passes))
                    elif failed:
                        failing[name] = replace(job, commits=job.commits + 1)
                undecided -= {name} if failed or passes else set()
            is_dated = all(job.passed_at is not None for job in failing.values())
            if has_results and is_dated and not undecided:
                break
        return list(failing.values())

    def _results_on(self, commit: str) -> dict[str, list[JobResult]]:
        runs = self._list(f"commits/{commit}/check-runs", "check_runs", filter="all")
        # No fine-grained token may read those, but it may read Actions.
        jobs = self._actions_jobs(commit) if runs is None else self._builds_among(runs, commit)
        statuses = self._list(f"commits/{commit}/statuses") or ()
        by_job = defaultdict(list)
        for result in (*jobs, *map(_status, statuses)):
            by_job[result.check.name].append(result)
        return by_job

    def _builds_among(self, runs: list[Json], commit: str) -> Iterator[JobResult]:
        @cache
        def other_suites() -> set[int]:
            listed = self._list("actions/runs", "workflow_runs", head_sha=commit) or ()
            return {run["check_suite_id"] for run in listed if not self._is_a_build(run)}

        for run in runs:
            check, suite = check_from_run(run), (run.get("check_suite") or {}).get("id")
            if run["conclusion"] != "skipped" and not (check.has_log and suite in other_suites()):
                yield _result(check, run)

    def _actions_jobs(self, commit: str) -> Iterator[JobResult]:
        runs = self._list("actions/runs", "workflow_runs", head_sha=commit)
        self._is_refused |= runs is None
        for run in filter(self._is_a_build, runs or ()):
            for job in self._list(f"actions/runs/{run['id']}/jobs", "jobs", filter="all") or ():
                if job["conclusion"] != "skipped":
                    yield _result(check_from_job(job), job)

    def _is_a_build(self, run: Json) -> bool:
        """The nightly workflow stands on that commit too, and fails on an unfinished run."""
        is_ours = run["path"].partition("@")[0] == self._own_workflow
        return run.get("event", "push") in _BUILD_EVENTS and not is_ours

    def _list(self, path: str, key: str = "", **query: str) -> list[Json] | None:
        """None if the token may not read it, and empty where the forge has no such list."""
        self._limit.left()
        try:
            return list(islice(self._api.pages(path, key, **query), _MOST_RESULTS))
        except GithubException as error:
            if not is_refusal(error) or error.status == 401:
                raise
            return [] if error.status == 404 else None


def _result(check: CiCheck, run: Json) -> JobResult:
    return JobResult(check, run.get("html_url") or "", seconds(run.get("completed_at")))


def _status(status: Json) -> JobResult:
    url, at = status.get("target_url") or "", seconds(status.get("created_at"))
    return JobResult(check_from_status(status), url, at)


def _item(job: FailingJob, log: str) -> Item:
    name = job.failure.check.name
    key = f"ci-{slug(name)}" + ("" if slug(name) == name else f"-{digest(name)[:6]}")
    also = "also passed there, so it may be flaky" if job.also_passed else "never passed there"
    # Between two failures of a flaky job there is always a pass, which does not make it new.
    renewed_at = 0 if job.also_passed else job.passed_at or 0
    return Item(
        source="ci",
        key=key,
        id=key,
        url=job.failure.url,
        title=clean_title(f'The job "{name}" fails'),
        text=f"It failed on {job.commit[:8]}, and {also}.\n\n{log}".strip(),
        count=job.commits,
        numbers=f"failed on {count(job.commits, 'commit')} in a row",
        version=f"{renewed_at}",
        renewed_at=renewed_at,
        is_fault=True,
        error=error_in(log),
    )
