"""The results and logs of CI on GitHub: check runs, Actions jobs and commit statuses."""

import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import requests
from github import GithubException

from orchestrator.adapters.forge.github_api import GitHubApi, Json, is_refusal
from orchestrator.adapters.forge.protocol import CiCheck, CiKind, CiResults

# A cancelled run, or one that waits for approval, says nothing about the code.
_STATES: dict[str | None, Any] = {
    **dict.fromkeys(("failure", "timed_out", "error"), "failed"),
    **dict.fromkeys(("success", "neutral", "skipped"), "passed"),
}
_CHUNK_BYTES = 65_536
_CHUNKS_KEPT = 32
_DOWNLOAD_SECONDS = 120
_TIMESTAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")


class GitHubChecks:
    def __init__(self, api: GitHubApi) -> None:
        self._api = api

    def on(self, commit: str) -> CiResults:
        api, unseen = self._api, []
        with api.explained():
            listed = api.pages(f"commits/{commit}/check-runs", "check_runs")
            runs = _unless_forbidden(lambda: list(map(check_from_run, listed)))
            if runs is None:  # No fine-grained token may read those, but it may read Actions.
                runs = _unless_forbidden(lambda: self._actions_jobs(commit))
                if runs is None:
                    unseen.append(CiKind.ACTIONS)
                unseen.append(CiKind.OTHER_APPS)
            reported = api.pages(f"commits/{commit}/status", "statuses")
            statuses = _unless_forbidden(lambda: list(map(check_from_status, reported)))
            if statuses is None:
                unseen.append(CiKind.STATUSES)
        return CiResults((*(runs or ()), *(statuses or ())), tuple(unseen))

    def _actions_jobs(self, commit: str) -> list[CiCheck]:
        runs = self._api.pages("actions/runs", "workflow_runs", head_sha=commit)
        oldest_first = sorted(runs, key=lambda run: run["id"])
        latest = {(run["workflow_id"], run["event"]): run for run in oldest_first}
        checks = []
        for run in latest.values():
            jobs = self._api.pages(f"actions/runs/{run['id']}/jobs", "jobs")
            checks += list(map(check_from_job, jobs)) or [
                CiCheck(run["name"] or run["path"], _state(run["conclusion"]))
            ]
        return checks

    def output(self, check: CiCheck) -> str:
        with self._api.explained():
            if check.has_log and (log := self._log(check.run_id)):
                return log
            path = f"check-runs/{check.run_id}/annotations"
            notes = self._api.optional_pages(path) or [] if check.run_id else []
            lines = [f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes]
            return "\n".join([check.said, *lines]).strip()

    def _log(self, job: int | None) -> str:
        try:
            headers = self._api.request("GET", f"actions/jobs/{job}/logs")[0]
        except GithubException as error:
            if is_refusal(error):  # Logs expire.
                return ""
            raise
        chunks: deque[bytes] = deque(maxlen=_CHUNKS_KEPT)
        deadline = time.monotonic() + _DOWNLOAD_SECONDS
        # The address is signed and on another host, so the token stays behind.
        with (
            suppress(requests.RequestException),
            requests.get(headers.get("location", ""), stream=True, timeout=30) as download,
        ):
            download.raise_for_status()
            for chunk in download.iter_content(_CHUNK_BYTES):
                chunks.append(chunk)
                if time.monotonic() > deadline:
                    break
        return _failed_step(_TIMESTAMP.sub("", b"".join(chunks).decode(errors="replace")))


def _unless_forbidden(read: Callable[[], list[CiCheck]]) -> list[CiCheck] | None:
    """Empty where the forge has no such list, as Gitea has no check runs."""
    try:
        return read()
    except GithubException as error:
        if not is_refusal(error):
            raise
        return [] if error.status == 404 else None


def _state(word: str | None) -> Any:
    return _STATES.get(word, "pending")


def _failed_step(log: str) -> str:
    """Without the steps before it, and the clean-up after it."""
    if (last := log.rfind("##[error]")) < 0:
        return log
    start = max(0, log.rfind("##[group]Run ", 0, log.find("##[error]")))
    return log[start:last] + log[last:].partition("\n")[0]


def check_from_run(run: Json) -> CiCheck:
    output = run.get("output") or {}
    return CiCheck(
        name=run["name"],
        state=_state(run["conclusion"]),
        said="\n".join(filter(None, map(output.get, ("title", "summary", "text")))),
        run_id=run["id"],
        has_log=(run.get("app") or {}).get("slug") == "github-actions",
    )


def check_from_job(job: Json) -> CiCheck:
    return CiCheck(job["name"], _state(job["conclusion"]), run_id=job["id"], has_log=True)


def check_from_status(status: Json) -> CiCheck:
    state = _state(status.get("state") or status.get("status"))  # Gitea's key.
    return CiCheck(status["context"], state, status.get("description") or "")
