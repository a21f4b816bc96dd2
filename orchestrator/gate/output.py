"""Reads the output of a failed command."""

import re

from orchestrator.redaction import redact_output
from orchestrator.text import printable, shorten

_LONGEST_LINE = 400
_TELLING = re.compile(r"error|fail|assert|exception|panic|expected|not ok|^E\s|[✕✖×●]", re.I)  # noqa: RUF001
_PASSED = re.compile(r"^\s*(?:[✔✓]|ok\b)|PASSED")
_BROKEN_EXPECTATION = re.compile(
    r"AssertionError|^E\s+assert |^\s*(?:--- FAIL|not ok)|Expected.*:|panicked at|DID NOT RAISE"
)
_TEST_NOT_FOUND = re.compile(
    r"ERROR: .*not found|Could not find|(?:No module named|has no attribute) '(?i:[\w.]*test)"
    r"|(?:type object|module) '(?i:[\w.]*test)[\w.]*' has no attribute"
)
_IMPORT_FAILED = re.compile(r"ImportError|ModuleNotFoundError|Cannot find module|Failed to load")
_FAILED_TEST = re.compile(
    r"\b[1-9]\d* (?:failed|failing|errors?\b)|FAIL|[#ℹ] fail [1-9]|Traceback|✕"  # noqa: RUF001
)
_COVERAGE_SHORTFALL = re.compile(
    r"cover.*(?:threshold|required|not reached|less than|fail.under|below|under|minimum|<)"
    r"|(?:threshold|required|insufficient).*cover",
    re.IGNORECASE,
)


def useful_part(output: str, limit: int = 6000) -> str:
    """The end, where tools sum up, and before it the first lines that name a failure."""
    text = redact_output(printable(output.replace("\r\n", "\n").replace("\r", "\n")))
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


def shows_broken_expectation(output: str) -> bool:
    """A test ran and disagreed, as opposed to not being found."""
    return any(map(_BROKEN_EXPECTATION.search, _short_lines(output)))


def shows_failed_test(output: str) -> bool:
    lines = [line for line in _short_lines(output) if not _COVERAGE_SHORTFALL.search(line)]
    return shows_broken_expectation(output) or any(map(_FAILED_TEST.search, lines))


def shows_missing_test(output: str) -> bool:
    return any(map(_TEST_NOT_FOUND.search, _short_lines(output)))


def failed_imports(output: str) -> str:
    return "\n".join(filter(_IMPORT_FAILED.search, _short_lines(output)))


def shows_coverage_shortfall(output: str) -> bool:
    return any(map(_COVERAGE_SHORTFALL.search, _short_lines(output)))


def _short_lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in printable(output).splitlines()]
