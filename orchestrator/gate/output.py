"""Reads the output of a failed command. The patterns serve runners that report no tests."""

import re
from collections.abc import Sequence

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.core.checks import excerpt
from orchestrator.core.text import printable, shorten, unix_line_ends
from orchestrator.system.redaction import redact_output

_LONGEST_LINE = 400
_MOST_FAILURES_SHOWN = 5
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
    return excerpt(redact_output(printable(unix_line_ends(output))), limit)


def failed_tests_in_words(tests: Sequence[CaseResult], limit: int = 6000) -> str:
    """Each with its assertion, and without the tests that passed."""
    shown = tests[:_MOST_FAILURES_SHOWN]
    texts = (redact_output(printable(f"FAILED {test.id}\n{test.message}")) for test in shown)
    more = [f"And {len(tests) - len(shown)} more."] if len(tests) > len(shown) else []
    return "\n\n".join([*(shorten(text.strip(), limit // len(shown)) for text in texts), *more])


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
