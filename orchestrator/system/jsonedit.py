"""Changes one member of a JSON text and leaves every other character as it was."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    key: str | int
    space_before: str
    colon: str
    start: int
    end: int


def set_member(text: str, path: Sequence[str | int], key: str, value: object) -> str:
    """Sets `key` in the object that `path` leads to. The text must be valid JSON."""
    ((start, _),) = spans(text, [path])
    members = list(_children(text, start))
    written = json.dumps(value, ensure_ascii=False)
    if found := {member.key: member for member in members}.get(key):
        return text[: found.start] + written + text[found.end :]
    if not members:
        return f"{text[: start + 1]}{json.dumps(key)}: {written}{text[start + 1 :]}"
    last = members[-1]
    space = last.space_before or last.colon.partition(":")[2]
    added = f",{space}{json.dumps(key)}{last.colon}{written}"
    return text[: last.end] + added + text[last.end :]


def spans(text: str, paths: Iterable[Sequence[str | int]]) -> Iterator[tuple[int, int]]:
    """Where the value at each path starts and ends. Each container is scanned once."""
    scanned: dict[int, dict[str | int, _Child]] = {}
    for path in paths:
        start, end = _skip(text, 0), len(text)
        for step in path:
            if start not in scanned:
                scanned[start] = {child.key: child for child in _children(text, start)}
            child = scanned[start][step]
            start, end = child.start, child.end
        yield start, end


def line_of(text: str, path: Sequence[str | int]) -> int:
    ((start, _),) = spans(text, [path])
    return text.count("\n", 0, start) + 1


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _children(text: str, opening: int) -> Iterator[_Child]:
    after, index = opening + 1, 0
    while text[(start := _skip(text, after))] not in "]}":
        key: str | int = index
        space_before, colon = text[after:start], ""
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            start = _skip(text, _skip(text, key_end) + 1)
            colon = text[key_end:start]
        end = _DECODER.raw_decode(text, start)[1]
        yield _Child(key, space_before, colon, start, end)
        after, index = _skip(text, end), index + 1
        after += text[after] == ","
