"""Reads which tests are wanted, and writes their results. `records.py` describes both files."""

from __future__ import annotations

import io
import json
import os
import traceback
from contextlib import suppress
from typing import Any

from . import FOLDER

_INSIDE = "COMPOUND_INSIDE_RUNNER"
_LAUNCHERS = os.path.normpath(os.path.join(__file__, "../../../launchers-"))
_LONGEST_MESSAGE = 8000
_SHOWN_FRAMES = 5
# Bound now, since a test may replace json.dumps.
_encode = json.JSONEncoder(ensure_ascii=False).encode


def _read_selection() -> dict[str, set[str]] | None:
    with open(os.path.join(FOLDER, "selection.json"), encoding="utf-8") as file:
        names = json.load(file)
    return None if names is None else {path: set(names[path]) for path in names}


selection = _read_selection()


def is_selected(file: str, name: str) -> bool:
    return selection is None or not selection.get(file, set()).isdisjoint((name, ""))


def selected_files(place: str) -> list[str]:
    """That file, or those in that folder."""
    return [file for file in selection or () if (file + os.sep).startswith(place + os.sep)]


class Recorder:
    """While one is open, any other runner that starts was started by a test."""

    _is_open = False

    @classmethod
    def is_inside_runner(cls) -> bool:
        return cls._is_open or bool(os.environ.get(_INSIDE))

    def __init__(self) -> None:
        self._file: io.FileIO | None = None
        with suppress(OSError):
            self._file = io.FileIO(os.path.join(FOLDER, f"{os.getpid()}.jsonl"), "a")
        Recorder._is_open = True
        os.environ[_INSIDE] = "1"
        # A test that looks for a program finds the real one.
        self._path = os.environ.get("PATH", "")
        entries = [e for e in self._path.split(os.pathsep) if not e.startswith(_LAUNCHERS)]
        if self._path:
            os.environ["PATH"] = os.pathsep.join(entries)

    def close(self) -> None:
        Recorder._is_open = False
        os.environ[_INSIDE] = ""
        if self._path:
            os.environ["PATH"] = self._path
        if self._file:
            with suppress(OSError):
                self._file.close()

    def write(
        self, file: str, name: str, outcome: str, message: str = "", raised: str = ""
    ) -> None:
        record = {
            "file": file,
            "name": name,
            "outcome": outcome,
            "message": message[:_LONGEST_MESSAGE],
            "raised": raised[:_LONGEST_MESSAGE],
            "selectable": True,
        }
        if self._file:
            with suppress(OSError, ValueError):
                self._file.write(_encode(record).encode(errors="replace") + b"\n")

    def write_load_failure(self, file: str, error: BaseException) -> None:
        self.write(file, "", "failed", describe(error), builtin_form(error))


def builtin_form(error: BaseException) -> str:
    """The error as the built-in type that it extends, which says what kind of failure it is."""
    kind = next(each for each in type(error).__mro__ if each.__module__ == "builtins")
    return f"{kind.__name__}: {_headline(error).partition(': ')[2]}"


def describe(error: BaseException, trace: Any = None) -> str:
    """The error first, and then the innermost places that are not a runner's own."""
    places = [
        f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(trace or error.__traceback__)
        if "__unittest" not in frame.f_globals
        and not str(frame.f_globals.get("__name__")).startswith(
            ("_pytest", "pluggy", "importlib", "_frozen", __package__)
        )
    ]
    return "\n".join([_headline(error)[:1500], *reversed(places[-_SHOWN_FRAMES:])])


def describe_example(example: Any, got: str) -> str:
    return f"Expected: {example.want.strip()}\nGot: {got.strip()}\nFrom: {example.source}"


def _headline(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:
        return type(error).__name__
