"""Tells a turn that did or saw something new from one that repeats the turns before it."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MOST_REMEMBERED = 2000
# Durations and times of day, which differ between two runs of the same command.
_TIMES = re.compile(
    r"(?<!\d)\d+(?:(?::\d\d)+(?:\.\d+)?|(?:\.\d+)? ?(?:[mµn]?s|sec(?:ond)?s?)\b|\.\d{3,})"
)


def mark_of(block: Mapping[str, Any]) -> str:
    """Of a tool's call or its result. Ids, and the agent's own caption, do not count."""
    arguments = block.get("input")
    if isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if key != "description"}
    call = json.dumps([block.get("name"), arguments], sort_keys=True)
    result = _TIMES.sub("", json.dumps(block.get("content"), ensure_ascii=False))
    return hashlib.sha256((call + result).encode(errors="replace")).hexdigest()[:16]


def remembering(seen: Sequence[str], marks: Iterable[str]) -> list[str]:
    """What was seen longest ago is forgotten first."""
    newest_first = dict.fromkeys([*marks, *seen])
    return list(newest_first)[:_MOST_REMEMBERED]
