"""Keeps secrets out of logs, commits, prompts and pull requests, by the rules in `core.secrets`.

The values that are known to be secret are held for the whole process, on purpose. That fails
safe: whatever prints a text masks all of them, and no caller can forget to pass one along.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from orchestrator.core.secrets import (
    find_by_shape,
    mask_code,
    mask_output,
    mask_prose,
    pattern_for,
    secrets_in,
)
from orchestrator.core.text import printable

_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z]{2})[\w+/=]{16,}")
_SETTING = re.compile(r"""[^=:]+[=:]\s*["']?(.*?)["']?[,;]?""")
_SHORTEST_LINE = 8

_known: dict[str, str] = {}
"""Each secret value, with words for where it came from."""
_dummy_tests: list[Callable[[str], bool]] = []


def remember_secrets(variables: Mapping[str, str], passed: bool = False) -> None:
    """From here on the credentials in these variables count as secrets, in any shape.

    One that the user had to pass on purpose is a credential under any name, if it looks random.
    """
    for name, value in variables.items():
        is_random = passed and _RANDOM.fullmatch(value)
        for secret in secrets_in("SECRET" if is_random else name, value):
            _known[secret] = f"{'value of' if secret == value else 'password in'} {name}"


def remember_values(origins: Mapping[str, str]) -> None:
    """Secrets that no variable holds, each with words for where it came from."""
    _known.update(origins)


def telling_parts(text: str) -> Iterator[str]:
    """Of a file that is secret as a whole: each line that says something, and each value."""
    for line in map(str.strip, text.splitlines()):
        if len(line) >= _SHORTEST_LINE and re.search(r"\w", line) and line[-1] not in ":{[(":
            yield line
        if setting := _SETTING.fullmatch(line):
            yield from secrets_in("SECRET", setting[1])


def pass_over_dummies(is_committed: Callable[[str], bool]) -> None:
    """A value that the project itself has committed is a dummy, whatever variable holds it too."""
    _dummy_tests.append(cache(is_committed))


def find_secrets(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each secret."""
    for value in _known_in(text):
        if re.search(pattern_for(value), text):
            yield _known[value], value
    yield from find_by_shape(text)


def redact(text: str) -> str:
    return mask_code(text, _known_in(text))


def redact_output(text: str) -> str:
    """Also masks every password in a URL. In a plan or in code, a made-up one has to stay."""
    return mask_output(text, _known_in(text))


def without_secrets(text: str) -> str:
    """For prose. A colour code inside a key would hide it, so those go first. The lines stay."""
    text = printable(text)
    return mask_prose(text, _known_in(text))


def _known_in(text: str) -> list[str]:
    found = (value for value in list(_known) if value in text)
    return [value for value in found if not any(is_dummy(value) for is_dummy in _dummy_tests)]
