"""What CI made of a commit: check runs, commit statuses, and the logs of Actions."""

import re
import time
from collections import deque
from contextlib import suppress
from typing import Any

import requests
from github import GithubException

from orchestrator.adapters.forge.github_api import Api, Json, is_refusal
from orchestrator.adapters.forge.protocol import Check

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
    def __init__(self, api: Api) -> None:
        self._api = api

    def on(self, commit: str) -> list[Check]:
        with self._api.explained():
            runs = self._api.optional_pages(f"commits/{commit}/check-runs", "check_runs") or []
            statuses = self._api.optional_pages(f"commits/{commit}/status", "statuses") or []
            return [*map(_from_run, runs), *map(_from_status, statuses)]

    def output(self, check: Check) -> str:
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


def _failed_step(log: str) -> str:
    """Without the steps before it, and the clean-up after it."""
    if (last := log.rfind("##[error]")) < 0:
        return log
    start = max(0, log.rfind("##[group]Run ", 0, log.find("##[error]")))
    return log[start:last] + log[last:].partition("\n")[0]


def _from_run(run: Json) -> Check:
    output = run.get("output") or {}
    return Check(
        name=run["name"],
        state=_STATES.get(run["conclusion"], "pending"),
        said="\n".join(filter(None, map(output.get, ("title", "summary", "text")))),
        run_id=run["id"],
        has_log=(run.get("app") or {}).get("slug") == "github-actions",
    )


def _from_status(status: Json) -> Check:
    state = _STATES.get(status.get("state") or status.get("status"), "pending")  # Gitea's key.
    return Check(status["context"], state, status.get("description") or "")
