"""macOS's Seatbelt, through the system's `sandbox-exec`. Never run on a Mac."""

import os
from collections.abc import Iterable, Sequence

from orchestrator.adapters.sandbox.rules import ROOT, Access, Rules, access_at

_PROGRAM = "/usr/bin/sandbox-exec"
# Only files are confined, as on Linux. A profile that denied all else would have to foresee every
# service that a browser, a database or a compiler asks for.
_OPENING = (
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    "(deny appleevent-send lsopen job-creation)",  # Each would have a program outside do the work.
    '(allow process-exec (with no-sandbox) (literal "/bin/ps"))',  # It is setuid.
)
_LINES = {
    Access.HIDDEN: (
        "(deny file-read-data (require-all {} (vnode-type REGULAR-FILE)))",
        "(deny file-write* {})",
    ),
    Access.READ: ("(allow file-read-data {})", "(deny file-write* {})"),
    Access.WRITE: ("(allow file-read-data {})", "(allow file-write* {})"),
}


def obstacle() -> str | None:
    return None if os.access(_PROGRAM, os.X_OK) else f"{_PROGRAM} is missing"


def wrapped(argv: Sequence[str], rules: Rules, closed_ports: Iterable[int] = ()) -> list[str]:
    """The last line that matches decides, so deeper paths come later. Paths are parameters, and
    never part of the profile's text."""
    lines, parameters = list(_OPENING), []
    for number, path in enumerate(sorted(rules, key=lambda path: len(path.parts))):
        if path != ROOT or rules[path] is not Access.READ:
            parameters.append(f"-DP{number}={path}")
            lines += [line.format(f'(subpath (param "P{number}"))') for line in _LINES[rules[path]]]
    # A folder that was moved would carry a protected place out from under its rule.
    above = {up for path in rules if rules[path] < Access.WRITE for up in path.parents}
    for number, path in enumerate(sorted(above)):
        if access_at(rules, path) is Access.WRITE:
            parameters.append(f"-DA{number}={path}")
            lines.append(f'(deny file-write-unlink (literal (param "A{number}")))')
    lines += [f'(deny network-outbound (remote tcp "localhost:{port}"))' for port in closed_ports]
    return [_PROGRAM, "-p", "\n".join(lines), *parameters, "--", *argv]
