"""Reads what the agent claims in its last message, and passes over what it only quotes."""

from __future__ import annotations

import re
from dataclasses import dataclass

from orchestrator.session.text import one_line, printable, shorten

_NAMES = ("promise", "blocked", "changes-tests")
_PLACEHOLDERS = {"", "why", "...", "…"}
_LONGEST_REASON = 600
_READ_CHARACTERS = 200_000


@dataclass(frozen=True)
class Claims:
    promised: bool = False
    blocked: str = ""
    changes_tests: str = ""


def read_claims(message: str, promise: str, told: str) -> Claims:
    """`told` is what the agent was given: the prompt and the loop's rules."""
    own_words = _without_echo(printable(message[-_READ_CHARACTERS:]), printable(told))
    promises, blocked, changes_tests = (_contents(name, own_words) for name in _NAMES)
    return Claims(bool(promise) and promise in promises, _reason(blocked), _reason(changes_tests))


def _tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"<{name}>((?:(?!<{name}>).){{0,5000}}?)</{name}>", re.DOTALL)


def _without_echo(message: str, told: str) -> str:
    """Takes out each tag that comes with the words that stood around it in `told`."""
    any_tag = _tag(f"(?:{'|'.join(_NAMES)})")
    lines = [line.strip() for line in told.splitlines() if line.strip()]
    message = "\n".join(line.strip() for line in message.splitlines() if line.strip())
    for number, line in enumerate(lines):
        if not any_tag.search(line):
            continue
        if re.search(r"\w", any_tag.sub("", line)):
            message = message.replace(line, "")
        elif number and re.search(r"\w", lines[number - 1]):
            message = message.replace(f"{lines[number - 1]}\n{line}", "")
    return message


def _contents(name: str, message: str) -> list[str]:
    return [one_line(tag[1]) for tag in _tag(name).finditer(message) if not _is_mention(tag)]


def _is_mention(tag: re.Match[str]) -> bool:
    """A code span within a sentence, as in: I will say `<promise>DONE</promise>` later."""
    before = tag.string[max(0, tag.start() - 200) : tag.start()].rpartition("\n")[2]
    after = tag.string[tag.end() : tag.end() + 200].partition("\n")[0]
    return before.endswith("`") and after.startswith("`") and bool(re.search(r"\w", before + after))


def _reason(contents: list[str]) -> str:
    given = [content for content in contents if content not in _PLACEHOLDERS]
    return shorten(given[-1], _LONGEST_REASON) if given else ""
