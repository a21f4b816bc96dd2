"""Judges a check's result against how it stood before the loop. It runs nothing."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from orchestrator.session.output import failed_tests


@dataclass(frozen=True)
class Check:
    command: str
    required: bool
    """A `--verify` is the goal itself, so having failed before does not excuse it."""
    failed_before: bool = False
    tests_failed_before: Sequence[str] = ()


@dataclass(frozen=True)
class Result:
    check: Check
    status: int
    output: str
    """With secrets masked."""
    timed_out_after: float | None = None

    @property
    def ok(self) -> bool:
        return self.status == 0 and self.timed_out_after is None

    @property
    def ending(self) -> str:
        if self.timed_out_after is None:
            return f"exit {self.status}"
        return f"timed out after {self.timed_out_after:.0f} s"

    @property
    def newly_failing_tests(self) -> list[str]:
        return sorted(failed_tests(self.output).difference(self.check.tests_failed_before))

    @property
    def excused(self) -> bool:
        """It failed before the loop, and shows nothing worse now. A timeout shows nothing."""
        is_old = self.check.failed_before and not self.check.required
        return is_old and self.timed_out_after is None and not self.newly_failing_tests


def shell(line: str) -> list[str]:
    return [shutil.which("bash") or "/bin/sh", "-c", line]


def list_checks(verify: Iterable[str], quality_checks: Iterable[str]) -> list[Check]:
    required = dict.fromkeys(verify)
    commands = {**required, **dict.fromkeys(quality_checks)}
    return [Check(command, command in required) for command in commands]


def as_baseline(result: Result) -> Check:
    if result.ok:
        return result.check
    names = sorted(failed_tests(result.output))
    return replace(result.check, failed_before=True, tests_failed_before=names)
