"""Reads what the agent claims in its last message, and passes over what it only quotes."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, field

from orchestrator.core.text import one_line, printable, shorten

SKILL_NAME = r"[a-z][a-z0-9-]{0,63}"
_CODE = re.compile(r"^```.*?^```|`[^`\n]*`|^>[^\n]*", re.DOTALL | re.MULTILINE)
_TAG = re.compile(r"<skill-(used|corrected)>([^<]{1,400})</skill-\1>")
_NAMES = ("promise", "blocked", "changes-tests")
_PLACEHOLDERS = {"", "why", "...", "…"}
_LONGEST_REASON = 600
_READ_CHARACTERS = 200_000
_SENTENCE_GOES_ON = re.compile(r"""[`*"']*,? +[a-z]""")
_NOT_YET = re.compile(
    r"(?:\b(?:not|cannot|never|will|would|before|until)|n't|'ll)\b[^.!?:]*"
    r"\b(?:say|output|write|emit|print|give|send|use|claim)\w*\b[^.!?:]*$"
)
_WORDS_AFTER_A_FENCE = re.compile(r"\n```.*\w", re.DOTALL)


@dataclass(frozen=True)
class Claims:
    promised: bool = False
    blocked: str = ""
    changes_tests: str = ""
    only_mentioned: bool = field(default=False, compare=False)
    """The promise's tag was there, and did not count."""


def read_claims(message: str, promise: str, told: str) -> Claims:
    """`told` is what the agent was given: the prompt and the loop's rules."""
    own_words = _without_echo(printable(message[-_READ_CHARACTERS:]), printable(told))
    promises, blocked, changes_tests = (_contents(name, own_words) for name in _NAMES)
    promised = bool(promise) and promise in promises
    is_there = bool(promise) and f"<promise>{promise}</promise>" in message
    return Claims(promised, _reason(blocked), _reason(changes_tests), is_there and not promised)


def applied_skills(message: str, given: Container[str]) -> list[str]:
    return [name for name in _tagged(message, "used") if name in given]


def corrected_skills(message: str, in_use: Container[str]) -> list[str]:
    return [name for name in _tagged(message, "corrected") if name in in_use]


def _tagged(message: str, wanted: str) -> list[str]:
    """Outside code and quotations."""
    tags = _TAG.findall(_CODE.sub("", message[-_READ_CHARACTERS:]))
    text = " ".join(content for kind, content in tags if kind == wanted)
    return list(dict.fromkeys(re.findall(SKILL_NAME, text.lower())))


def _tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"<{name}>((?:(?!<{name}>).){{0,5000}}?)</{name}>", re.DOTALL)


def _without_echo(message: str, told: str) -> str:
    """Takes out each tag that comes with the instruction that stood around it in `told`."""
    any_tag = _tag(f"(?:{'|'.join(_NAMES)})")
    lines = [line.strip() for line in told.splitlines() if line.strip()]
    message = "\n".join(line.strip() for line in message.splitlines() if line.strip())
    for number, line in enumerate(lines):
        if not any_tag.search(line):
            continue
        # A line such as "STATUS: <tag>" is what the agent was asked to write, and no instruction.
        if len(re.findall(r"\w+", any_tag.sub("", line))) > 1:
            message = message.replace(line, "")
        elif number:
            start = number - 1 if lines[number - 1].endswith(":") else max(0, number - 2)
            message = message.replace("\n".join(lines[start : number + 1]), "")
    return message


def _contents(name: str, message: str) -> list[str]:
    return [one_line(tag[1]) for tag in _tag(name).finditer(message) if not _is_mention(tag)]


def _is_mention(tag: re.Match[str]) -> bool:
    """It stands in a quotation, or inside a sentence that is about it."""
    before = tag.string[max(0, tag.start() - 200) : tag.start()].rpartition("\n")[2]
    rest = tag.string[tag.end() : tag.end() + 2000]
    in_a_block = f"\n{tag.string[: tag.start()]}".count("\n```") % 2
    is_quoted = before.startswith(">") or bool(in_a_block and _WORDS_AFTER_A_FENCE.search(rest))
    return is_quoted or bool(_SENTENCE_GOES_ON.match(rest) or _NOT_YET.search(before))


def _reason(contents: list[str]) -> str:
    given = [content for content in contents if content not in _PLACEHOLDERS]
    return shorten(given[-1], _LONGEST_REASON) if given else ""
