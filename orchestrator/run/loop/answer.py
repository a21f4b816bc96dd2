"""Reads the tags in an agent's answer. They are claims: none of them decides anything."""

import re
from dataclasses import dataclass

from orchestrator.core.text import one_line, printable, shorten
from orchestrator.learning.memory.secrets import without_secrets

_TAG = re.compile(
    r"<(promise|blocked|changes-tests|learning|skill-used)>((?:(?!<\1>).){0,5000}?)</\1>", re.DOTALL
)
# What the prompt's own examples hold, for an agent that echoes them.
_PLACEHOLDERS = {"", "why", "...", "…", "one sentence"}
_LONGEST_TAG = 600
_MOST_LEARNINGS = 8
_MOST_SKILLS = 50
_LONGEST_SUMMARY = 3000
_READ_CHARACTERS = 100_000


@dataclass(frozen=True)
class Answer:
    summary: str = ""
    promised: bool = False
    blocked: str = ""
    changes_tests: str = ""
    learnings: tuple[str, ...] = ()
    skills_used: tuple[str, ...] = ()


def parse_answer(text: str) -> Answer:
    half = _READ_CHARACTERS // 2
    text = printable(text if len(text) <= _READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}")
    found: dict[str, list[str]] = {}
    for name, content in _TAG.findall(text):
        if (line := one_line(content)) not in _PLACEHOLDERS:
            found.setdefault(name, []).append(shorten(without_secrets(line), _LONGEST_TAG))
    return Answer(
        summary=shorten(without_secrets(_TAG.sub("", text)).strip(), _LONGEST_SUMMARY),
        promised="COMPLETE" in found.get("promise", ()),
        blocked=found.get("blocked", [""])[-1],
        changes_tests=found.get("changes-tests", [""])[-1],
        learnings=tuple(dict.fromkeys(found.get("learning", ())))[:_MOST_LEARNINGS],
        skills_used=tuple(dict.fromkeys(found.get("skill-used", ())))[:_MOST_SKILLS],
    )
