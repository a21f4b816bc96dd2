"""What detection found, and where."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Sourced:
    text: str
    """A shell line, or a variable's value."""
    source: str
    """A file, and for CI the job in it."""


@dataclass(frozen=True)
class LeftOut:
    text: str
    """A command, an action or a variable's name."""
    source: str
    reason: str


@dataclass(frozen=True)
class Detection:
    checks: tuple[Sourced, ...]
    setup: tuple[Sourced, ...]
    teardown: tuple[Sourced, ...]
    env: Mapping[str, Sourced]
    left_out: tuple[LeftOut, ...]
    warnings: tuple[str, ...]


def texts(lines: Iterable[Sourced]) -> list[str]:
    return [line.text for line in lines]


def without_repeats(lines: Iterable[Sourced]) -> tuple[Sourced, ...]:
    first: dict[str, Sourced] = {}
    for line in lines:
        first.setdefault(line.text, line)
    return tuple(first.values())
