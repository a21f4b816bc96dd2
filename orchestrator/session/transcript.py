"""Looks at what a turn added to the transcript, at a cost that does not grow with its size."""

from __future__ import annotations

import re
from pathlib import Path

from orchestrator.session.replies import Event

# Inside a JSON string the quotes would be escaped, so no message's text can match these.
_TOOL_CALL = re.compile(rb'"type":\s*"tool_use"')
_API_ERROR = re.compile(rb'"isApiErrorMessage":\s*true')
_MOST_BYTES_READ = 2_000_000


class Transcript:
    def __init__(self, event: Event) -> None:
        self._path = Path(event.get("transcript_path") or "")
        self._exists = self._path.is_file()
        self.end = self._path.stat().st_size if self._exists else 0

    def has_tool_call(self, since: int) -> bool | None:
        """None in a session that keeps no transcript."""
        if not self._exists:
            return None
        # No reply is that long, but the results of tools are.
        return self.end - since > _MOST_BYTES_READ or bool(_TOOL_CALL.search(self._read(since)))

    def has_api_error(self, since: int) -> bool:
        return self._exists and bool(_API_ERROR.search(self._read(since)))

    def _read(self, since: int) -> bytes:
        start = max(since if since <= self.end else 0, self.end - _MOST_BYTES_READ)
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(self.end - start)
