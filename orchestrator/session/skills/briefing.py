"""USER.md, the rules and the list of procedures, in the room that Claude Code gives a hook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.core.text import printable, utf16_length
from orchestrator.session.skills import wording
from orchestrator.session.skills.client import Context

_FOR_HEADINGS = 500


@dataclass(frozen=True)
class Briefing:
    text: str
    rules: Sequence[str]
    procedures: Sequence[str]
    is_partial: bool
    """It lacks a rule, or a procedure that loads when relevant."""


def brief(context: Context, room: int) -> Briefing:
    """Where room is short the list goes first, and USER.md last."""
    instructions = [wording.HOW_TO_REPORT, wording.HOW_TO_OFFER]
    room -= len(wording.HOW_TO_LOAD) + len("".join(instructions)) + _FOR_HEADINGS
    user = _about_the_user(context, room)
    lines = {rule.name: wording.rule(rule) for rule in context.rules}
    rules = _fitting(lines, room - utf16_length(user))
    room -= utf16_length("\n".join([user, *rules.values()]))
    loadable = [skill for skill in context.procedures if skill.tier != "verified"]
    listed = _fitting({skill.name: wording.entry(skill) for skill in loadable}, room)
    sections = [user] if user else []
    rules_left_out = context.rules_left_out + len(context.rules) - len(rules)
    if rules:
        sections.append("\n".join(["## The user's rules, which you follow", *rules.values()]))
    procedures_left_out = context.procedures_left_out + len(loadable) - len(listed)
    if listed:
        sections.append("\n".join(["## Procedures", wording.HOW_TO_LOAD, *listed.values()]))
    if rules or listed:
        sections += instructions
    return Briefing(
        "\n\n".join([wording.HEADING, *sections]) if sections else "",
        list(rules),
        list(listed),
        is_partial=rules_left_out + procedures_left_out > 0,
    )


def _about_the_user(context: Context, room: int) -> str:
    whole = printable(context.user).strip()
    text = whole[: max(0, room)]
    if utf16_length(text) > room:
        text = text[: max(0, room) // 2]
    cut_at = len(text) if text != whole else context.user_cut_at
    note = f"\n(USER.md is cut here, at {cut_at:,} characters.)" if cut_at else ""
    return f"## About the user, from USER.md\n{text}{note}" if text else ""


def _fitting(lines: dict[str, str], room: int) -> dict[str, str]:
    kept = {}
    for name, line in lines.items():
        if (size := utf16_length(line) + 1) <= room:
            kept[name], room = line, room - size
    return kept
