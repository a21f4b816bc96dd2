"""A check as a shell line, its result against how it stood before, and what its output says."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from orchestrator.core.text import printable, shorten, unix_line_ends

_LONGEST_LINE = 400
_TELLING = re.compile(r"error|fail|assert|exception|panic|expected|not ok|^E\s|[✕✖×●]", re.I)  # noqa: RUF001
_PASSED = re.compile(r"^\s*(?:[✔✓]|ok\b)|PASSED")
# How pytest, unittest, Go, TAP, Cargo, and Jest, Vitest and Node name a test that failed.
_FAILED_TEST = re.compile(
    r"(?:FAILED|ERROR) (\S+\.py\S*)|(?:FAIL|ERROR): (\w+ \(\S+\))|--- FAIL: (\S+)"
    r"|not ok \d+ (?:- )?([^#]+)|test (\S+) \.\.\. FAILED"
    r"|[\u25cf\u2715\u2716\u00d7] (?!Console$|failing tests:|\d+ problems? )"
    r"(.+?)(?: \(?[\d.]+ ?m?s\)?)?$"
)


@dataclass(frozen=True)
class GoalCheck:
    command: str
    required: bool
    """A `--verify` is the goal itself, so having failed before does not excuse it."""
    failed_before: bool = False
    tests_failed_before: Sequence[str] = ()
    status_before: int | None = None
    """None if it timed out, which says nothing of what it would have found."""


@dataclass(frozen=True)
class GoalResult:
    check: GoalCheck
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


def syntax_error(line: str) -> str | None:
    """What the shell objects to in the line, without running it."""
    if "\0" in line:
        return "it holds a NUL character"
    program, *arguments = shell(line)
    try:
        parsed = subprocess.run(
            [program, "-n", *arguments], cwd="/", env={}, capture_output=True, errors="replace"
        )
    except (OSError, ValueError) as error:  # It is too long for an argument, or cannot be encoded.
        return str(error)
    return parsed.stderr if parsed.returncode else None


def list_checks(verify: Iterable[str], quality_checks: Iterable[str]) -> list[GoalCheck]:
    required = dict.fromkeys(verify)
    commands = {**required, **dict.fromkeys(quality_checks)}
    return [GoalCheck(command, command in required) for command in commands]


def as_baseline(result: GoalResult) -> GoalCheck:
    if result.ok:
        return result.check
    names = sorted(failed_tests(result.output))
    status = result.status if result.timed_out_after is None else None
    return replace(
        result.check, failed_before=True, tests_failed_before=names, status_before=status
    )


def excerpt(output: str, limit: int = 6000) -> str:
    """The end, where tools sum up, and before it the first lines that name a failure."""
    text = printable(unix_line_ends(output))
    lines = [shorten(line.rstrip(), _LONGEST_LINE) for line in text.strip().split("\n")]
    if sum(len(line) + 1 for line in lines) <= limit:
        return "\n".join(lines)
    kept: set[int] = set()

    def keep(numbers: list[int], room: int) -> None:
        for number in (number for number in numbers if number not in kept):
            if (room := room - len(lines[number]) - 3) < 0:
                return
            kept.add(number)

    keep(list(range(len(lines) - 1, -1, -1)), limit * 2 // 5)
    telling = [
        number
        for number, line in enumerate(lines)
        if _TELLING.search(line) and not reports_a_pass(line)
    ] or [0]
    around = (near for number in telling[:200] for near in range(number - 2, number + 5))
    keep([near for near in around if 0 <= near < len(lines)], limit * 3 // 5)
    gap = {number: "…\n" if number and number - 1 not in kept else "" for number in kept}
    return "\n".join(gap[number] + lines[number] for number in sorted(kept))


def reports_a_pass(line: str) -> bool:
    """Such a line may still hold a word such as "error", in the name of its test."""
    return bool(_PASSED.search(line))


def failed_tests(output: str) -> set[str]:
    lines = (line.strip()[:_LONGEST_LINE] for line in printable(output).splitlines())
    matches = filter(None, map(_FAILED_TEST.match, lines))
    return {"".join(match.groups("")).strip() for match in matches}
