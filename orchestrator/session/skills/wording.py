"""What is said about skills, to the agent and to the user."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from orchestrator.core.tags import LONGEST_RULE, RuleOffer
from orchestrator.core.text import one_line, printable, shorten, utf16_length
from orchestrator.session import places
from orchestrator.session.skills.client import StoreContents, StoredSkill, TierChange

HEADING = "[compound skills]"
HOW_TO_REPORT = (
    "If a rule or procedure from here changed what you did, end that reply with "
    "<skill-used>its-name</skill-used> on a line of its own. Having read it is no use of it. If "
    "the user's next message says that what it led you to do was wrong, end your answer with "
    "<skill-corrected>its-name</skill-corrected>."
)
HOW_TO_LOAD = (
    "When one of these procedures fits the task, load it with the Skill tool: compound-load-skill, "
    "with its name as the argument. Claude Code asks the user before a trusted one loads. Apply an "
    "autonomous one without asking."
)
HOW_TO_OFFER = (
    "When a correction from the user would hold for later tasks too, end your reply with "
    '<rule-offer name="short-name">the general rule</rule-offer> on a line of its own, in at most '
    f'{LONGEST_RULE} characters. Add scope="project" if it is about this project alone. The user '
    "is then asked whether to save it, so ask nothing else and save nothing yourself. For a "
    "one-off, or a rule that you already have, offer nothing and do not mention this."
)
CORRECTED = f"{HEADING} This message may correct you. Attend to it first. {HOW_TO_OFFER}"
_FOR_HEADINGS = 500


def command(name: str, arguments: str = "") -> str:
    """Only the plugin has the slash commands."""
    start = "/compound:" if os.environ.get("CLAUDE_PLUGIN_ROOT") else "compound skills "
    return f"{start}{name} {arguments}".rstrip()


def how_to_install() -> str:
    script = shlex.quote(str(places.source_folder() / "install.py"))
    return (
        "Skills need the `compound` command, which is not installed. Install it with Python 3.11 "
        f"or newer: python3 {script}\n/compound-loop works without it."
    )


def nudge(turn: str = "That turn") -> str:
    propose = f"{shlex.quote(places.compound_command())} skills propose PATH"
    return (
        f"{HEADING} {turn} took real work. If it followed steps that would serve again on a "
        "different task, and that were not obvious, write them down as the compound-write-skill "
        f"skill says, and run `{propose}`. That only proposes it, so tell the user that "
        f"`{command('approve', 'NAME')}` puts it to use. Most turns have no such steps. In that "
        'case say "No skill to propose." and do no more about it.'
    )


def rule(skill: StoredSkill) -> str:
    return f"- {skill.name}: {one_line(skill.text)}"


def entry(skill: StoredSkill) -> str:
    return f"- {skill.name} ({skill.tier}): {shorten(one_line(skill.description), 200)}"


def procedure(skill: StoredSkill, room: int) -> str:
    start = f"## Procedure {skill.name} ({skill.tier})\n"
    start += f"Its file, with any others that it names: {skill.path}\n\n" if skill.path else "\n"
    text = printable(skill.text).strip()
    if len(start) + len(text) > room:
        text = shorten(text, max(1, room - len(start) - 50)) + "\n\nRead the rest in its file."
    return start + text


def given_to_the_loop(names: Sequence[str]) -> str:
    return f"Skills given to the loop: {', '.join(names)}."


def moves(moved: Iterable[TierChange]) -> list[str]:
    return [f"The skill {m.name} is now {m.tier}." for m in moved if m.tier != m.was]


def demoted(move: TierChange) -> str:
    if move.tier == move.was:
        return f"Noted a correction of the skill {move.name}, which stays {move.tier}."
    undo = command("trust", f"{move.name} --to {move.was}")
    return (
        f"Taken as a correction: the skill {move.name} goes from {move.was} to {move.tier}. "
        f"If it was not at fault: {undo}"
    )


def undecided(names: Sequence[str]) -> str:
    correct = command("correct", "NAME")
    return f"Several skills were in use: {', '.join(names)}. If one was at fault: {correct}"


def offered(offer: RuleOffer) -> str:
    other = ', or "yes, here" for this project alone' if offer.scope == "user" else ""
    return (
        f"Save this rule for {place(offer.scope)}?\n  {offer.name}: {offer.text}\n"
        f'Answer "yes" to save it{other}. Any other message drops it.'
    )


def place(scope: str) -> str:
    return "this project" if scope == "project" else "all your projects"


@dataclass(frozen=True)
class SkillBriefing:
    text: str
    rules: Sequence[str]
    procedures: Sequence[str]
    is_partial: bool
    """It lacks a rule, or a procedure that loads when relevant."""


def brief(context: StoreContents, room: int) -> SkillBriefing:
    """USER.md, the rules and the list of procedures. Where room is short, the last is cut first."""
    instructions = [HOW_TO_REPORT, HOW_TO_OFFER]
    room -= len(HOW_TO_LOAD) + len("".join(instructions)) + _FOR_HEADINGS
    user = _about_the_user(context, room)
    lines = {skill.name: rule(skill) for skill in context.rules}
    rules = _fitting(lines, room - utf16_length(user))
    room -= utf16_length("\n".join([user, *rules.values()]))
    loadable = [skill for skill in context.procedures if skill.tier != "verified"]
    listed = _fitting({skill.name: entry(skill) for skill in loadable}, room)
    sections = [user] if user else []
    rules_left_out = context.rules_left_out + len(context.rules) - len(rules)
    if rules:
        sections.append("\n".join(["## The user's rules, which you follow", *rules.values()]))
    procedures_left_out = context.procedures_left_out + len(loadable) - len(listed)
    if listed:
        sections.append("\n".join(["## Procedures", HOW_TO_LOAD, *listed.values()]))
    if rules or listed:
        sections += instructions
    return SkillBriefing(
        "\n\n".join([HEADING, *sections]) if sections else "",
        list(rules),
        list(listed),
        is_partial=rules_left_out + procedures_left_out > 0,
    )


def _about_the_user(context: StoreContents, room: int) -> str:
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
