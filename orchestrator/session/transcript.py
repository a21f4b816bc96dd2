"""Finds out whether a turn called a tool, at a cost that does not grow with the transcript."""

from __future__ import annotations

import os
import re
from pathlib import Path

# Inside a JSON string the quotes would be escaped, so no message's text can match.
_TOOL_CALL = re.compile(rb'"type":\s*"tool_use"')
_MOST_BYTES_READ = 2_000_000


def tool_calls_since(path: str, offset: int) -> tuple[bool | None, int]:
    """Also returns the next turn's offset. A session may keep no transcript: that gives None."""
    try:
        with Path(path).open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            start = offset if offset <= end else 0
            if end - start > _MOST_BYTES_READ:  # No reply is that long, but a tool's result is.
                return True, end
            file.seek(start)
            return bool(_TOOL_CALL.search(file.read(end - start))), end
    except OSError:
        return None, offset


def end_of(path: str) -> int:
    return Path(path).stat().st_size if Path(path).is_file() else 0
