"""Judges a check's result against how it stood before the loop. It runs nothing."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from orchestrator.core.output import failed_tests


@dataclass(frozen=True)
class Check:
    command: str
    required: bool
    """A `--verify` is the goal itself, so having failed before does not excuse it."""
    failed_before: bool = False
    tests_failed_before: Sequence[str] = ()
    status_before: int | None = None
    """None if it timed out, which says nothing of what it would have found."""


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
        check = self.check
        if check.required or check.status_before is None or self.timed_out_after is not None:
            return False
        if check.tests_failed_before:  # With no test named now, it did not get as far as them.
            return bool(failed_tests(self.output)) and not self.newly_failing_tests
        return self.status == check.status_before and not self.newly_failing_tests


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
    status = result.status if result.timed_out_after is None else None
    return replace(
        result.check, failed_before=True, tests_failed_before=names, status_before=status
    )
