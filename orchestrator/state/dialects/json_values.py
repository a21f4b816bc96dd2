"""JSON objects whose keys are looked up however they are spelled."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from orchestrator.core.text import one_line, shorten

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_SEPARATORS = re.compile(r"[\s_-]+")


class Unreadable(Exception):
    """What cannot be read without guessing."""

    def __init__(self, place: Place, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.place, self.cause, self.fix = place, cause, fix


def spelling(key: str) -> str:
    return _SEPARATORS.sub("", key).lower()


class JsonObject:
    """Its methods take keys as `spelling` gives them."""

    def __init__(self, members: Sequence[tuple[str, Any]]) -> None:
        self.values = dict(members)
        self.keys: dict[str, str] = {}
        for key in self.values:
            self.keys.setdefault(spelling(key), key)
        self.overwritten: list[tuple[str, Any]] = []
        """Members that are lost to a later one with the same key."""
        if len(self.values) < len(members):
            self.overwritten = [(key, old) for key, old in members if old != self.values[key]]

    def get(self, name: str) -> Any:
        return self.values[self.keys[name]] if name in self.keys else None

    def among(self, names: Iterable[str]) -> list[str]:
        """Those that it has, in the order of `names`."""
        return [name for name in names if name in self.keys]

    def first_text(self, names: Iterable[str]) -> tuple[str, str]:
        """The first of these keys that says anything, and what it says."""
        for name in self.among(names):
            if (text := as_text(self.get(name))).strip():
                return name, text
        return "", ""


def as_text(value: Any) -> str:
    return "\n".join(as_lines(value)) if isinstance(value, list | JsonObject) else _as_line(value)


def as_lines(value: Any) -> list[str]:
    if isinstance(value, list):
        return [line for item in value if (line := _as_line(item)).strip()]
    if isinstance(value, JsonObject):
        said = ((key, _as_line(item)) for key, item in value.values.items())
        return [f"{key}: {line}" for key, line in said if line.strip()]
    return [line for line in _as_line(value).splitlines() if line.strip()]


def _as_line(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | JsonObject):
        return "; ".join(as_lines(value))
    return "" if value is None else str(value).lower()


def quoted(value: Any) -> str:
    if isinstance(value, list | JsonObject):
        return "a list" if isinstance(value, list) else "an object"
    return shorten(one_line(json.dumps(value, ensure_ascii=False)), 60)


def describe(place: Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return shorten(one_line("".join(steps)).removeprefix("."), 120) or "the top level"
