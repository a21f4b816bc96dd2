"""Tells from its words what kind of failure a test or a command had."""

import re
from collections.abc import Iterator, Sequence

from orchestrator.adapters.runners.results import FailureCause
from orchestrator.core.text import printable

_LONGEST_LINE = 400
_MISSING_NAME = (
    # Python. An attribute of None is a wrong value, and no missing name.
    r"\b(?:ModuleNotFound|Import|Name)Error\b(?! while importing|: Failed to import test)",
    r"\bAttributeError: (?!'NoneType').*(?:has no|does not have the) attribute",
    r"\bTypeError: .* got an unexpected keyword argument",
    # JavaScript and TypeScript.
    r"Cannot find (?:module|package|name)|ERR_MODULE_NOT_FOUND|ReferenceError: .* is not defined",
    r"is not a (?:function|constructor)\b|does not provide an export named|[Ee]xport named .* not",
    r"Named export .* not found|Failed to (?:resolve import|load url)|has no exported member",
    r"\bTS(?:2304|2305|2307|2339|2551|2552|2724)\b",
    # Go.
    r"\.go:\d+:\d+: (?:undefined: |.* undefined \(|unknown field |no required module provides)",
    r"\.go:\d+:\d+: package .* is not in |no non-test Go files",
    # Rust.
    r"error\[E0(?:405|412|422|425|432|433|531|560|583|599|609)\]",
    # Ruby and PHP.
    r"\bLoadError\b|cannot load such file|uninitialized constant",
    r"undefined (?:local variable or )?method (?!.* for nil\b)",
    r"ArgumentError: unknown keywords?: |Unknown named parameter",
    r"Call to undefined (?:function|method)|(?:Class|Interface|Trait) .* not found",
    r"Undefined constant|Failed opening required|Failed to open stream: No such file",
    # Java and Kotlin.
    r"cannot find symbol|package \S+ does not exist|Unresolved reference",
    r"\b(?:NoClassDefFound|NoSuchMethod|NoSuchField)Error|ClassNotFoundException",
)
_BUILD = (
    r"\b(?:Syntax|Indentation|Tab|Parse)Error\b(?!.*JSON)",
    r"PARSE_ERROR|(?i:parse error|syntax error,)",
    r"\berror TS\d+|Transform failed|^BuildMessage",
    r"invalid JS syntax|Jest encountered an unexpected token",
    r"\.go:\d+:\d+: |\[(?:build|setup) failed\]",
    r"^error\[E\d+\]|could not compile|Couldn't compile the test",
    r"Compilation (?:failed|error)|\.java:(?:\d+: error|\[\d+,\d+\] )",
)
_ASSERTION = (
    r"Assertion(?:Failed)?Error|ERR_ASSERTION|^(?:E\s+)?assert |DID NOT RAISE|^Failed example:",
    r"\bexpect\(.*\)\.|\bexpect\.(?:assertions|hasAssertions)|Snapshot .* mismatched",
    r"^\s*\w+_test\.go:\d+: ",
    r"assertion (?:`.*` )?failed|did not panic as expected|did not contain expected string",
    r"Expectation(?:NotMet|Failed)|MockExpectationError|Failed asserting that|ComparisonFailure",
    r"^\s*[Ee]xpected:? ",
)
_CRASH = (r"^(?:E\s+)?[\w.]*(?:Error|Exception): (?!Failed to import test)|^panic: ",)
_PATTERNS: dict[FailureCause, re.Pattern[str]] = {
    "assertion": re.compile("|".join(_ASSERTION)),
    "missing name": re.compile("|".join(_MISSING_NAME)),
    "build": re.compile("|".join(_BUILD)),
    "crash": re.compile("|".join(_CRASH)),
}
# A traceback quotes the source, which may name any error.
_QUOTED_SOURCE = re.compile(r"\s*(?:>|\d+ ?\||raise |except |with |self\.assert|throw |assert\.)")


def cause_of(text: str) -> FailureCause:
    """The first line that tells decides, since what follows an assertion may quote anything."""
    return next((cause for _, cause in _causes(printable(text).splitlines())), "crash")


def telling_line(lines: Sequence[str]) -> int | None:
    """The index of the first line that says what went wrong."""
    return next((at for at, _ in _causes(lines)), None)


def _causes(lines: Sequence[str]) -> Iterator[tuple[int, FailureCause]]:
    for at, line in enumerate(lines):
        if not _QUOTED_SOURCE.match(line):
            for cause, pattern in _PATTERNS.items():
                if pattern.search(line[:_LONGEST_LINE]):
                    yield at, cause
