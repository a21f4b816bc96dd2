"""Runs pytest or Vitest in a plain checkout and reads its JUnit report, without the gate."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from xml.etree import ElementTree

from orchestrator.system.git import Git

REPORT_OPTIONS = {
    "pytest": "--continue-on-collection-errors --junitxml=",
    "vitest": "--reporter=junit --outputFile=",
}
_MOST_SECONDS = 300
_TIMED_OUT = 124
_ASSERTION = re.compile(r"AssertionError|assert |Failed: |Error: Snapshot ")
_MISSING_NAME = re.compile(
    r"(Import|ModuleNotFound|Name|Reference)Error|AttributeError: (?!'NoneType')"
    r"|.*(unexpected keyword argument|is not a (function|constructor)|Cannot find module"
    r"|Failed to load url)"
)


class Failure(StrEnum):
    ASSERTION = "assertion"
    MISSING_NAME = "missing name"
    CRASH = "crash"


@dataclass(frozen=True)
class Seconds:
    clock: float = 0
    processor: float = 0
    """Of this process and its ended children. Other work on the machine changes it less."""

    @classmethod
    def now(cls) -> "Seconds":
        return cls(time.perf_counter(), sum(os.times()[:4]))

    def __sub__(self, start: "Seconds") -> "Seconds":
        return Seconds(self.clock - start.clock, self.processor - start.processor)


@dataclass(frozen=True)
class PlainRun:
    passed: frozenset[str]
    failed: Mapping[str, Failure]
    """Tests, and files that did not load."""
    seconds: Seconds

    def failures_beyond(self, other: "PlainRun") -> set[Failure]:
        return {failure for test, failure in self.failed.items() if test not in other.failed}


class PlainCheckout:
    def __init__(self, root: Path, check: str, setup: Sequence[str]) -> None:
        """Options are added to the end of `check`. Setup runs once, for the first commit."""
        self._root = root
        self._report = root.with_suffix(".xml")
        options = next(option for name, option in REPORT_OPTIONS.items() if name in check)
        self._line = f"{check} {options}{shlex.quote(str(self._report))}"
        self._setup = list(setup)

    def run(self, commit: str, files: Mapping[str, bytes | None]) -> PlainRun:
        """With `files` laid over the commit, where None deletes one."""
        git = Git(self._root)
        git("read-tree", "--reset", "-u", commit)
        git("clean", "-fdxq", "-e", "node_modules", "-e", ".venv")
        for name, content in files.items():
            path = self._root / name
            path.unlink(missing_ok=True)
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        while self._setup:
            subprocess.run(self._setup.pop(0), shell=True, cwd=self._root, check=True)
        self._report.unlink(missing_ok=True)
        started = Seconds.now()
        ended = subprocess.run(
            ["timeout", str(_MOST_SECONDS), "sh", "-c", self._line],
            cwd=self._root,
            env=os.environ | {"CI": "true"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        seconds = Seconds.now() - started
        if ended.returncode == _TIMED_OUT or not self._report.exists():
            return PlainRun(frozenset(), {"the whole suite": Failure.CRASH}, seconds)
        return self._read(seconds)

    def _read(self, seconds: Seconds) -> PlainRun:
        passed, failed = set(), {}
        for case in ElementTree.parse(self._report).iter("testcase"):
            name = f"{case.get('classname')}::{case.get('name')}"
            if problems := [*case.iter("failure"), *case.iter("error")]:
                failed[name] = _failure(problems[0])
            elif case.find("skipped") is None:
                passed.add(name)
        return PlainRun(frozenset(passed), failed, seconds)


def _failure(problem: ElementTree.Element) -> Failure:
    """Vitest gives the exception's type apart. pytest puts it first, unless a file did not load."""
    said = ": ".join(filter(None, (problem.get("type"), problem.get("message"))))
    if said == "collection failure":
        said = "".join(re.findall(r"(?m)^E +(\w+Error.*)", problem.text or "")[-1:])
    if _ASSERTION.match(said):
        return Failure.ASSERTION
    return Failure.MISSING_NAME if _MISSING_NAME.match(said) else Failure.CRASH
