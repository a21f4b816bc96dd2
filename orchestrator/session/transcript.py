"""Reads the end of Claude Code's transcript, at a cost that does not grow with its size."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.session.replies import Event

_Entry = dict[str, Any]
"""A line of the transcript, or a block of a message's content, as Claude Code wrote it."""

_BYTES_AT_A_TIME, _MOST_BYTES_READ = 100_000, 4_000_000
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PLANS = ("ExitPlanMode", "EnterPlanMode", "TodoWrite", "TaskCreate")
_LEAST_CALLS, _LEAST_SCORE = 5, 3
_CANCEL = r"/(?:compound:)?cancel-compound(?: |$)"
# Durations and times of day, which differ between two runs of the same command.
_TIMES = r"(?<!\d)\d+(?:(?::\d\d)+(?:\.\d+)?|(?:\.\d+)? ?(?:[mµn]?s|sec(?:ond)?s?)\b|\.\d{3,})"


class TurnActivity(NamedTuple):
    """What the agent did since the user last wrote."""

    tools: list[str]
    edited: set[str]
    recovered: bool
    """It made another call after one that failed."""

    @property
    def planned(self) -> bool:
        return any(tool in _PLANS for tool in self.tools)

    @property
    def score(self) -> int:
        strong = (len(self.tools) >= _LEAST_CALLS) + (len(self.edited) >= 2) + self.recovered
        return 2 * strong + (self.tools.count("Bash") >= 2) + self.planned

    @property
    def is_substantial(self) -> bool:
        return len(self.tools) >= _LEAST_CALLS and self.score >= _LEAST_SCORE


class SessionTranscript:
    """`since` is always an earlier value of `end`. Some sessions keep no transcript."""

    def __init__(self, event: Event) -> None:
        self._path = Path(event.get("transcript_path") or "")
        self._exists = os.access(self._path, os.R_OK) and self._path.is_file()
        self.end = self._path.stat().st_size if self._exists else 0

    def has_tool_call(self, since: int) -> bool | None:
        """None in a session that keeps no transcript."""
        if not self._exists:
            return None
        # No reply is too long to read, but the results of tools are.
        entries = self._newest_first(since)
        return self._is_too_long(since) or any(_blocks(entry, "tool_use") for entry in entries)

    def marks_of_tools(self, since: int) -> list[str]:
        """A checksum for each call of a tool and each result, to tell a new one from a repeat."""
        # What is too long to read gets the benefit of the doubt.
        marks = [f"unread to {self.end}"] if self._is_too_long(since) else []
        for entry in self._newest_first(since):
            marks += map(_mark_of, _blocks(entry, "tool_use", "tool_result"))
        return marks

    def ends_cut_off(self, since: int) -> bool:
        """By an API error, or by Esc."""
        for entry in self._newest_first(since):
            if entry.get("isApiErrorMessage") or any(
                text.startswith("[Request interrupted by user") for text in _texts(entry)
            ):
                return True
            if entry.get("type") == "assistant":
                break
        return False

    def has_queued_cancel(self, since: int) -> bool:
        queued = takewhile(lambda e: e.get("operation") != "dequeue", self._newest_first(since))
        return any(
            entry.get("operation") == "enqueue" and re.match(_CANCEL, str(entry.get("content")))
            for entry in queued
        )

    def last_reply(self) -> str | None:
        """Its text, which is empty if Esc cut it short. None if the agent has not replied yet."""
        for entry in self._without_subagents():
            if entry.get("type") == "assistant":
                return "\n".join(_texts(entry))
        return None if self._exists and not self._is_too_long(since=0) else ""

    def activity(self, turn_id: str) -> TurnActivity:
        turn = takewhile(lambda e: not _precedes_turn(e, turn_id), self._without_subagents())
        tools, edited, has_failed, recovered = [], set(), False, False
        for entry in reversed(list(turn)):
            has_failed |= any(result.get("is_error") for result in _blocks(entry, "tool_result"))
            for call in _blocks(entry, "tool_use"):
                tools.append(str(call.get("name")))
                recovered = has_failed
                if tools[-1] in _EDITS and isinstance(arguments := call.get("input"), dict):
                    edited.add(str(arguments.get("file_path") or arguments.get("notebook_path")))
        return TurnActivity(tools, edited, recovered)

    def _is_too_long(self, since: int) -> bool:
        return self.end - since > _MOST_BYTES_READ

    def _without_subagents(self) -> Iterator[_Entry]:
        return (entry for entry in self._newest_first(since=0) if not entry.get("isSidechain"))

    def _newest_first(self, since: int) -> Iterator[_Entry]:
        if not self._exists:
            return
        start = max(since if since <= self.end else 0, self.end - _MOST_BYTES_READ)
        for line in _lines_backwards(self._path, start, self.end):
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError):  # The first line and the last may be parts.
                continue
            if isinstance(entry, dict):
                yield entry


def _lines_backwards(path: Path, start: int, end: int) -> Iterator[bytes]:
    unfinished = b""
    with path.open("rb") as file:
        for stop in range(end, start, -_BYTES_AT_A_TIME):
            begin = file.seek(max(start, stop - _BYTES_AT_A_TIME))
            unfinished, *lines = (file.read(stop - begin) + unfinished).split(b"\n")
            yield from reversed(lines)
    yield unfinished


def _blocks(entry: _Entry, *types: str) -> list[_Entry]:
    message = entry.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in types]


def _texts(entry: _Entry) -> list[str]:
    return [str(block.get("text", "")) for block in _blocks(entry, "text")]


def _precedes_turn(entry: _Entry, turn_id: str) -> bool:
    """The user's message or, since the transcript is written a little late, an earlier turn."""
    if entry.get("type") != "user":
        return False
    if turn_id and (entry.get("promptId") or turn_id) != turn_id:
        return True
    is_generated = entry.get("isMeta") or entry.get("isCompactSummary")
    return not (is_generated or _blocks(entry, "tool_result"))


def _mark_of(block: _Entry) -> str:
    """Ids, and the agent's own caption for a call, do not count."""
    arguments = block.get("input")
    if isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if key != "description"}
    call = json.dumps([block.get("name"), arguments], sort_keys=True)
    result = re.sub(_TIMES, "", json.dumps(block.get("content"), ensure_ascii=False))
    return hashlib.sha256((call + result).encode(errors="replace")).hexdigest()[:16]
