"""Starts a command under a set of rules, and proves that such rules hold on this machine."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.sandbox.rules import Rules
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment

if sys.platform == "darwin":
    from orchestrator.adapters.sandbox import seatbelt

    MEANS = "Seatbelt"
else:
    from orchestrator.adapters.sandbox import landlock

    MEANS = "Landlock"

# Opening a file to append tests the right to write, and changes nothing.
_PROBE = """
(: >> "$1") || echo "its own folder cannot be written"
(: < "$2") 2>/dev/null && echo "a hidden file can be read"
shift 2
for path; do (: >> "$path") 2>/dev/null && echo "$path can be written"; done
exit 0
"""


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    before_exec: Callable[[], None] | None = None


def obstacle() -> str | None:
    """Why this machine cannot confine a command, if it cannot."""
    if sys.platform == "darwin":
        return seatbelt.obstacle()
    return landlock.obstacle()


@contextmanager
def confined(
    argv: Sequence[str], rules: Rules | None, closed_ports: frozenset[int] = frozenset()
) -> Iterator[Launch]:
    """With no rules, the command is left as it is."""
    if rules is None:
        yield Launch(argv)
    elif sys.platform == "darwin":
        yield Launch(seatbelt.wrapped(argv, rules, closed_ports))
    else:
        with landlock.ruleset(rules, closed_ports) as enter:
            yield Launch(argv, enter)


def prove(rules: Rules, writable: Path, hidden: Path, read_only: Sequence[Path]) -> None:
    """Tries each of these files from inside, and raises unless all are as they should be."""
    if why := obstacle():
        raise _cannot_confine(why)
    argv = ["/bin/sh", "-c", _PROBE, "probe", *map(str, (writable, hidden, *read_only))]
    with confined(argv, rules) as launch:
        try:
            finished = process.run(
                launch.argv, cwd=Path("/"), env={}, timeout=60, before_exec=launch.before_exec
            )
        except BadEnvironment as error:
            raise _cannot_confine(error.problem) from error
    if finished.output or not finished.ok:
        raise _cannot_confine("; ".join(finished.output.splitlines()) or "the probe did not end")


def _cannot_confine(why: str) -> BadEnvironment:
    return BadEnvironment(
        f"This machine cannot confine the agent with {MEANS}: {why.rstrip('.')}.",
        'Use one that can, from outside any other sandbox. Or set "sandbox": false in the config, '
        "and the agent and the checks can read and change all that you can.",
    )
