"""Reads the tags in an agent's message, and passes over those that it only quotes or talks about.

A tag is a claim. Whoever reads one still has to check it.
"""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, field

from orchestrator.core.text import one_line, printable, shorten

SKILL_NAME = r"[a-z][a-z0-9-]{0,63}"
LONGEST_REASON = 600
LONGEST_RULE = 400
_READ_CHARACTERS = 200_000
_TAG = re.compile(
    r"<(promise|blocked|changes-tests|no-change|learning|skill-used|skill-corrected)>"
    r"((?:(?!<\1>).){0,5000}?)</\1>",
    re.DOTALL,
)
_RULE_OFFER = re.compile(
    r"^[ \t]*<rule-offer ([^<>\n]{1,200})>(.{1,2000}?)</rule-offer>", re.DOTALL | re.MULTILINE
)
# What the prompts' own examples hold, for an agent that repeats them.
_PLACEHOLDERS = {"", "why", "...", "…", "one sentence"}

_NOT = r"\b(?:not|cannot|never|almost|nearly)|n't"
_NOT_YET = rf"{_NOT}|\b(?:will|would|before|until)|'ll"
_SAY = r"\b(?:say|said|output|writ|wrote|emit|print|giv|send|sent|use|using|claim)\w*"
_SAY_THE_TAG = rf"""(?: \w+){{0,3}} {_SAY}(?: (?:the|a|any|this|tag))*[ `*"']*$"""
# "I am not using <tag>"
_DENIES = re.compile(rf"(?:{_NOT}){_SAY_THE_TAG}")
# "If I get stuck I will write <tag>", but not "I cannot use the API, so <tag>"
_PUTS_OFF = re.compile(rf"(?:{_NOT_YET}){_SAY_THE_TAG}")
# The same, however long the sentence is.
_PUTS_OFF_AT_LENGTH = re.compile(rf"(?:{_NOT_YET})\b[^.!?:]*{_SAY}\b[^.!?:]*$")
_SENTENCE_GOES_ON = re.compile(r"""[`*"']*,? +[a-z]""")
_FENCE = re.compile(r"```\w*")


@dataclass(frozen=True)
class Tags:
    """What the agent's own tags hold, each on one line and without repeats."""

    promises: tuple[str, ...]
    blocked: str
    changes_tests: str
    no_change: str
    learnings: tuple[str, ...]
    skills_used: tuple[str, ...]
    skills_corrected: tuple[str, ...]


@dataclass(frozen=True)
class Claims:
    """What a message means for a loop that waits for one promise."""

    promised: bool = False
    blocked: str = ""
    changes_tests: str = ""
    only_mentioned: bool = field(default=False, compare=False)
    """The promise's tag was there, and did not count."""


@dataclass(frozen=True)
class RuleOffer:
    name: str
    text: str
    scope: str
    """`user` or `project`."""


def read_tags(message: str, told: str = "") -> Tags:
    """`told` is what the agent was given. A tag does not count with that text around it."""
    own_words = _without_echo(printable(message[-_READ_CHARACTERS:]), printable(told))
    tags = [(tag[1], one_line(tag[2])) for tag in _TAG.finditer(own_words) if _is_meant(tag)]

    def contents(wanted: str) -> list[str]:
        return [text for name, text in tags if name == wanted and text not in _PLACEHOLDERS]

    def last(wanted: str) -> str:
        return next(reversed(contents(wanted)), "")

    def skills(wanted: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(re.findall(SKILL_NAME, " ".join(contents(wanted)).lower())))

    return Tags(
        # The user chooses the phrase, so no phrase is a placeholder.
        promises=tuple(dict.fromkeys(text for name, text in tags if name == "promise")),
        blocked=last("blocked"),
        changes_tests=last("changes-tests"),
        no_change=last("no-change"),
        learnings=tuple(dict.fromkeys(contents("learning"))),
        skills_used=skills("skill-used"),
        skills_corrected=skills("skill-corrected"),
    )


def read_claims(message: str, promise: str, told: str) -> Claims:
    tags = read_tags(message, told)
    promised = bool(promise) and promise in tags.promises
    is_there = bool(promise) and f"<promise>{promise}</promise>" in message
    return Claims(
        promised,
        shorten(tags.blocked, LONGEST_REASON),
        shorten(tags.changes_tests, LONGEST_REASON),
        only_mentioned=is_there and not promised,
    )


def applied_skills(message: str, given: Container[str]) -> list[str]:
    return [name for name in read_tags(message).skills_used if name in given]


def corrected_skills(message: str, in_use: Container[str]) -> list[str]:
    return [name for name in read_tags(message).skills_corrected if name in in_use]


def read_rule_offer(message: str) -> RuleOffer | None:
    """The last one. It has to start a line, outside a block of code."""
    tags = list(_RULE_OFFER.finditer(message[-_READ_CHARACTERS:]))
    if not tags or _is_in_a_code_block(tags[-1]):
        return None
    attributes = dict(re.findall(r"""(\w+)=["']([^"']*)["']""", tags[-1][1]))
    name, rule = attributes.get("name", ""), one_line(tags[-1][2])
    if not re.fullmatch(SKILL_NAME, name) or not 0 < len(rule) <= LONGEST_RULE:
        return None
    return RuleOffer(name, rule, "project" if attributes.get("scope") == "project" else "user")


def without_tags(message: str) -> str:
    return _TAG.sub("", message)


def _without_echo(message: str, told: str) -> str:
    """Takes out each tag that comes with the instruction that stood around it in `told`."""
    lines = [line.strip() for line in told.splitlines() if line.strip()]
    message = "\n".join(line.strip() for line in message.splitlines() if line.strip())
    for number, line in enumerate(lines):
        if not _TAG.search(line):
            continue
        # A line such as "STATUS: <tag>" is what the agent was asked to write, and no instruction.
        if len(re.findall(r"\w+", without_tags(line))) > 1:
            message = message.replace(line, "")
        elif number:
            start = number - 1 if lines[number - 1].endswith(":") else max(0, number - 2)
            message = message.replace("\n".join(lines[start : number + 1]), "")
    return message


def _is_meant(tag: re.Match[str]) -> bool:
    """The more a tag decides, the more clearly it has to stand apart from the words around it."""
    name, message = tag[1], tag.string
    line = message[max(0, tag.start() - 200) : tag.start()].rpartition("\n")[2]
    after = message[tag.end() : tag.end() + 2000]
    if line.startswith(">") or _is_in_quoted_code(tag, after):
        return False
    # The words of an earlier tag are not about this one.
    before = re.split(r"</[a-z-]+>", line)[-1]
    goes_on = _SENTENCE_GOES_ON.match(after)
    if name == "promise":
        return not (goes_on or _PUTS_OFF_AT_LENGTH.search(before))
    if name in ("blocked", "no-change"):
        return not (goes_on or _PUTS_OFF.search(before))
    is_code_in_a_sentence = before.endswith("`") and (goes_on or re.search(r"\w `$", before))
    starts_a_list_item = before in ("- `", "* `")
    if name.startswith("skill-") and is_code_in_a_sentence and not starts_a_list_item:
        return False
    return not _DENIES.search(before)


def _is_in_quoted_code(tag: re.Match[str], after: str) -> bool:
    """Some agents set off their own tags in blocks of code, which only more tags follow."""
    rest = _FENCE.sub("", after.partition("\n```")[2])
    # A claim that earns something has to be in the very last block.
    words = rest if tag[1] in ("promise", "skill-used") else without_tags(rest)
    return bool(re.search(r"\w", words)) and _is_in_a_code_block(tag)


def _is_in_a_code_block(tag: re.Match[str]) -> bool:
    return f"\n{tag.string[: tag.start()]}".count("\n```") % 2 == 1
