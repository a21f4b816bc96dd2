"""Reads the output of a failed command."""

import re

from orchestrator.core.checks import excerpt
from orchestrator.core.text import printable
from orchestrator.system.redaction import redact_output

_LONGEST_LINE = 400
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
_RUNNERS_WORDS = re.compile(
    r"^(?:Ran \d+ tests? in|FAILED |FAIL:?\s|AssertionError|E\s+assert |test result:)"
    r"|^\s*(?:--- FAIL|not ok|Tests?:? +\d+ failed|\d+ failing|[#ℹ] fail [1-9])"  # noqa: RUF001
    r"|\b\d+ (?:failed|errors?)\b.* in [\d.]+s|^\d+ examples?, [1-9]|^Tests: \d+, Assertions"
)
_COVERAGE_SHORTFALL = re.compile(
    r"cover.*(?:threshold|required|not reached|less than|fail.under|below|under|minimum|<)"
    r"|(?:threshold|required|insufficient).*cover",
    re.IGNORECASE,
)


def useful_part(output: str, limit: int = 6000) -> str:
    """The end, where tools sum up, and before it the first lines that name a failure."""
    lines = output.replace("\r\n", "\n").replace("\r", "\n")
    return excerpt(redact_output(printable(lines)), limit)


def shows_broken_expectation(output: str) -> bool:
    """A test ran and disagreed, as opposed to not being found."""
    return any(map(_BROKEN_EXPECTATION.search, _short_lines(output)))


def shows_failed_test(output: str) -> bool:
    lines = [line for line in _short_lines(output) if not _COVERAGE_SHORTFALL.search(line)]
    return shows_broken_expectation(output) or any(map(_FAILED_TEST.search, lines))


def shows_that_tests_ran(output: str) -> bool:
    """By a test runner's own words. A linter too may say "error" or quote an assertion."""
    return any(map(_RUNNERS_WORDS.search, _short_lines(output)))


def shows_missing_test(output: str) -> bool:
    return any(map(_TEST_NOT_FOUND.search, _short_lines(output)))


def failed_imports(output: str) -> str:
    return "\n".join(filter(_IMPORT_FAILED.search, _short_lines(output)))


def shows_coverage_shortfall(output: str) -> bool:
    return any(map(_COVERAGE_SHORTFALL.search, _short_lines(output)))


def _short_lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in printable(output).splitlines()]
