"""Reads the output of a failed check."""

import re

from orchestrator.core.text import printable, shorten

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


def excerpt(output: str, limit: int = 6000) -> str:
    """The end, where tools sum up, and before it the first lines that name a failure."""
    text = printable(output.replace("\r\n", "\n").replace("\r", "\n"))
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
        if _TELLING.search(line) and not _PASSED.search(line)
    ] or [0]
    around = (near for number in telling[:200] for near in range(number - 2, number + 5))
    keep([near for near in around if 0 <= near < len(lines)], limit * 3 // 5)
    gap = {number: "…\n" if number and number - 1 not in kept else "" for number in kept}
    return "\n".join(gap[number] + lines[number] for number in sorted(kept))


def failed_tests(output: str) -> set[str]:
    lines = (line.strip()[:_LONGEST_LINE] for line in printable(output).splitlines())
    matches = filter(None, map(_FAILED_TEST.match, lines))
    return {"".join(match.groups("")).strip() for match in matches}
