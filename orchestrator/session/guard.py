"""Notices tests and check settings that were removed or rewritten, and lets additions pass."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict

from orchestrator.core.protected import (
    ABOUT_CHECKING,
    IMPORT,
    PACKAGE_MANIFESTS,
    JudgingFiles,
    checking_part,
    lines_by_heading,
)
from orchestrator.core.settings import CONFIG_NAME

_LARGEST_READ_BY_LINE = 1_000_000
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|cc?|cpp|exs?|sh)$")
_MUTES = re.compile(
    r"\b(?:it|test|describe|suite|context|this|t)\.(?:skip|only|todo|Skip\w*)\b"
    r"|\b(?:xit|xdescribe|xtest)\(|\bpytest\.(?:skip|xfail|importorskip)\(|\b[sS]kipTest\b"
    r"|@[\w.]*(?:skip|xfail|expectedFailure|Disabled|Ignore)|\b(?:skip|only|todo): ?true"
    r"|\bmark\.(?:skip|xfail)|__test__|collect_ignore|#\[ignore|//go:build"
    r"|def pytest_(?:collection|ignore|runtest|sessionfinish)|load_tests"
    r"|\b_?[eE]xit\(0?\)|^\s*exit 0|^\s*return;?\s*$"
)
_LONG_STRING = re.compile(r"(?s)(\"{3}|'{3}).*?\1")
_BLOCK_COMMENT = re.compile(r"(?ms)^[ \t]*/\*.*?(?:\*/|\Z)")
_DEFINITION = re.compile(r"(\s*)(?:async )?(?:def|class) (\w+)")
_SCRIPT = re.compile(r"[\w./-]+\.(?:sh|py|[cm]?js|ts|rb)\b|\./[\w./-]+")
# Its exit status is the whole verdict, whatever its name.
_SCRIPT_ALONE = re.compile(r"(?:^|&& *)(?:(?:ba|z)?sh +)?([\w./-]+\.sh|\./[\w./-]+) *(?:$|&&)")


class FilePrint(TypedDict, total=False):
    """Checksums that tell how a file has changed. They are stored, and hold none of its text."""

    whole: str
    """For a file in which any change matters. A test's source has the other two instead."""
    lines: str
    mutes: int
    """How many of its lines can switch a test off."""


Prints = dict[str, FilePrint]


class ChangeGuard:
    def __init__(self, commands: Sequence[str], added: Sequence[str], folder: str = ".") -> None:
        """The commands run in the root, or in `folder` below it."""
        words = [word for line in commands for word in _SCRIPT.findall(line)]
        judges = [word for word in words if ABOUT_CHECKING.search(word)]
        judges += [match[1] for match in map(_SCRIPT_ALONE.search, commands) if match]
        self._runners = {posixpath.normpath(f"{at}/{w}") for at in (".", folder) for w in judges}
        runners = [f"/{path}" for path in sorted(self._runners)]
        self._files = JudgingFiles([*runners, *added], more_settings=[CONFIG_NAME])

    def prints(self, root: Path, paths: Iterable[str]) -> Prints:
        return {
            path: self._print(root, path)
            for path in paths
            if self._files.covers(path) and (root / path).is_file()
        }

    def changes(self, before: Prints, root: Path, paths: Iterable[str]) -> dict[str, str]:
        """Each as `path (how)`, with a checksum of what the file has become."""
        now = self.prints(root, {*paths, *before})
        had_tests = any(map(self._files.tests.match, before))
        changes = {}
        for path in sorted({*before, *now}):
            if path not in now:
                changes[f"{path} (removed)"] = ""
            elif path not in before:
                if had_tests and self._can_mute_others(path, now[path]):
                    changes[f"{path} (added)"] = _digest(_bytes(json.dumps(now[path])))
            elif not _only_grew(before[path], now[path]):
                changes[f"{path} (rewritten)"] = _digest(_bytes(json.dumps(now[path])))
        return changes

    def _can_mute_others(self, path: str, new: FilePrint) -> bool:
        if self._files.hooks.match(path):
            return bool(new.get("mutes"))
        is_package = posixpath.basename(path) in PACKAGE_MANIFESTS
        return self._files.settings.match(path) and not is_package and new["whole"] != _digest(b"")

    def _print(self, root: Path, path: str) -> FilePrint:
        try:
            with (root / path).open("rb") as file:
                content = file.read(_LARGEST_READ_BY_LINE + 1)
                if len(content) > _LARGEST_READ_BY_LINE:
                    whole = hashlib.sha256(content)
                    for chunk in iter(lambda: file.read(1 << 20), b""):
                        whole.update(chunk)
                    return {"whole": whole.hexdigest()}
        except PermissionError:
            return {"whole": "unreadable"}
        text = content.decode("utf-8-sig", errors="surrogateescape").replace("\r\n", "\n")
        if self._files.settings.match(path):
            part = checking_part(posixpath.basename(path), text, lines_by_heading)
            return {"whole": _digest(_bytes(part))}
        is_runner = path in self._runners and not self._files.cases.match(path)
        if is_runner or not _SOURCE.search(path):  # In data or a runner, any line can matter.
            return {"whole": _digest(_bytes(text))}
        # A line that has moved into a comment or a string is no longer there.
        code = (_LONG_STRING if path.endswith(".py") else _BLOCK_COMMENT).sub(_on_one_line, text)
        lines = [line.rstrip() for line in code.split("\n") if line.strip()]
        sums = [f"{zlib.crc32(_bytes(line)):x}" for line in lines if not IMPORT.match(line)]
        mutes = sum(bool(_MUTES.search(line)) for line in lines) + _redefinitions(lines)
        return {"lines": " ".join(sums), "mutes": mutes}


def _on_one_line(match: re.Match[str]) -> str:
    return match[0].replace("\n", " ")


def _only_grew(old: FilePrint, new: FilePrint) -> bool:
    if "lines" not in old or "lines" not in new:
        return old == new
    remaining = iter(new["lines"].split())
    return new["mutes"] <= old["mutes"] and all(line in remaining for line in old["lines"].split())


def _redefinitions(lines: list[str]) -> int:
    """In Python a second test of the same name silently takes the place of the first."""
    names, outer = [], ""
    for indent, name in (match.groups() for match in map(_DEFINITION.match, lines) if match):
        outer = outer if indent else name
        if "test" in name.lower():
            names.append((outer, indent, name))
    return len(names) - len(set(names))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
