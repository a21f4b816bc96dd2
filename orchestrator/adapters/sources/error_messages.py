"""Finds the error in a report or a log, and tells whether other output shows the same one."""

import re

from orchestrator.core.text import one_line, shorten

_ERROR = re.compile(
    r"\b((?:[A-Z]\w{0,60})?(?:Error|Exception)|panic)(?: \[\w{1,60}\])?: +([^\n`]{1,300})"
    r"|\b([A-Z]\w{1,60}(?:Error|Exception))\b"
)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")""")
_WORD = re.compile(r"(?<![\w@./-])[^\W\d_]{2,}(?![\w@/-]|\.\w)")
_LEAST_SHARE = 0.6


def error_in(text: str) -> str:
    """The last error with a message, since a traceback ends with it, or else the last name."""
    found = list(_ERROR.finditer(text))
    best = next((match for match in reversed(found) if match[2]), found[-1] if found else None)
    return shorten(one_line(best[0]), 300) if best else ""


def shows_error(output: str, error: str) -> bool:
    """The same kind of error, with most of the same words on its line or the next ones.

    Numbers, addresses and quoted values are passed over, since a test has its own.
    """
    kind, colon, message = error.partition(": ")
    if not re.fullmatch(r"[\w.:$\\]+", kind) or not (colon or _ERROR.search(kind)):
        kind, message = "", error
    kind = re.split(r"[.:$\\]", kind)[-1]
    wanted = _words(message)
    if not (kind or wanted):
        return False
    lines = output.splitlines()
    named = re.compile(rf"\b{re.escape(kind)}\b")
    return any(
        len(wanted & _words("\n".join(lines[at : at + 3]))) >= _LEAST_SHARE * len(wanted)
        for at, line in enumerate(lines)
        if named.search(line)
    )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_QUOTED.sub(" ", text[:2000]).casefold()))
