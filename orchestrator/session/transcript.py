"""Looks at what a turn added to the transcript, at a cost that does not grow with its size."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from orchestrator.session.novelty import mark_of
from orchestrator.session.replies import Event

# Inside a JSON string the quotes would be escaped, so no message's text can match these.
_TOOL_CALL = re.compile(rb'"type":\s*"tool_use"')
_TOOL_BLOCK = re.compile(rb'"type":\s*"tool_(?:use|result)"')
_CUT_OFF = re.compile(rb'"isApiErrorMessage":\s*true|"text":\s*"\[Request interrupted by user')
_REPLY = re.compile(rb'"type":\s*"assistant"')
_DEQUEUED = re.compile(rb'"operation":\s*"dequeue"')
_QUEUED_CANCEL = re.compile(
    rb'"operation":\s*"enqueue".*"content":\s*"/(?:compound:)?cancel-compound[ "]'
)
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

    def marks_of_tools(self, since: int) -> list[str]:
        """One for each call of a tool, and each result."""
        if not self._exists:
            return []
        # What is too long to read gets the benefit of the doubt.
        marks = [f"unread to {self.end}"] if self.end - since > _MOST_BYTES_READ else []
        for line in filter(_TOOL_BLOCK.search, self._read(since).split(b"\n")):
            with suppress(ValueError, KeyError, TypeError, RecursionError):  # It may be a part.
                blocks = json.loads(line)["message"]["content"]
                marks += [mark_of(b) for b in blocks if b["type"] in ("tool_use", "tool_result")]
        return marks

    def ends_cut_off(self, since: int) -> bool:
        """By an API error, or by Esc."""
        return self._has_last(_CUT_OFF, unless=_REPLY, since=since)

    def has_queued_cancel(self, since: int) -> bool:
        return self._has_last(_QUEUED_CANCEL, unless=_DEQUEUED, since=since)

    def _has_last(self, wanted: re.Pattern[bytes], unless: re.Pattern[bytes], since: int) -> bool:
        for line in reversed(self._read(since).split(b"\n") if self._exists else []):
            if wanted.search(line) or unless.search(line):
                return bool(wanted.search(line))
        return False

    def _read(self, since: int) -> bytes:
        start = max(since if since <= self.end else 0, self.end - _MOST_BYTES_READ)
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(self.end - start)
