"""Reads the tags in an agent's answer. They are claims: none of them decides anything."""

from msgspec.structs import replace

from orchestrator.core.tags import LONGEST_REASON, read_tags, without_tags
from orchestrator.core.text import abridge, printable, shorten
from orchestrator.state.events import Answer
from orchestrator.system.redaction import without_secrets

_MOST_LEARNINGS = 8
_MOST_SKILLS = 50
_LONGEST_SUMMARY = 3000
_READ_CHARACTERS = 100_000


def carried_on(first: Answer, second: Answer) -> Answer:
    """Joins the answer of a try for stronger tests to the first one, which describes the work."""
    return replace(
        second,
        summary=abridge(f"{first.summary}\n\n{second.summary}".strip(), _LONGEST_SUMMARY),
        changes_tests=second.changes_tests or first.changes_tests,
        learnings=tuple(dict.fromkeys((*first.learnings, *second.learnings)))[:_MOST_LEARNINGS],
        skills_used=tuple(dict.fromkeys((*first.skills_used, *second.skills_used))),
    )


def parse_answer(text: str, told: str = "") -> Answer:
    """`told` is the agent's prompt. A tag that the answer repeats from it does not count."""
    half = _READ_CHARACTERS // 2
    text = printable(text if len(text) <= _READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}")
    tags = read_tags(text, told)

    def safe(content: str) -> str:
        return shorten(without_secrets(content), LONGEST_REASON)

    return Answer(
        summary=abridge(without_secrets(without_tags(text)).strip(), _LONGEST_SUMMARY),
        promised="COMPLETE" in tags.promises,
        blocked=safe(tags.blocked),
        changes_tests=safe(tags.changes_tests),
        no_change=safe(tags.no_change),
        learnings=tuple(dict.fromkeys(map(safe, tags.learnings)))[:_MOST_LEARNINGS],
        skills_used=tuple(map(safe, tags.skills_used[:_MOST_SKILLS])),
    )
