"""What is said about skills, to the agent and to the user."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Sequence

from orchestrator.core import places
from orchestrator.core.tags import LONGEST_RULE, RuleOffer
from orchestrator.core.text import one_line, printable, shorten
from orchestrator.session.skills.client import Move, Skill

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


def command(name: str, arguments: str = "") -> str:
    """Only the plugin has the slash commands."""
    start = "/compound:" if os.environ.get("CLAUDE_PLUGIN_ROOT") else "compound skills "
    return f"{start}{name} {arguments}".rstrip()


def how_to_install() -> str:
    script = shlex.quote(os.path.join(places.source_folder(), "install.py"))  # noqa: PTH118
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


def rule(skill: Skill) -> str:
    return f"- {skill.name}: {one_line(skill.text)}"


def entry(skill: Skill) -> str:
    return f"- {skill.name} ({skill.tier}): {shorten(one_line(skill.description), 200)}"


def procedure(skill: Skill, room: int) -> str:
    start = f"## Procedure {skill.name} ({skill.tier})\n"
    start += f"Its file, with any others that it names: {skill.path}\n\n" if skill.path else "\n"
    text = printable(skill.text).strip()
    if len(start) + len(text) > room:
        text = shorten(text, max(1, room - len(start) - 50)) + "\n\nRead the rest in its file."
    return start + text


def given_to_the_loop(names: Sequence[str]) -> str:
    return f"Skills given to the loop: {', '.join(names)}."


def moves(moved: Iterable[Move]) -> list[str]:
    return [f"The skill {m.name} is now {m.tier}." for m in moved if m.tier != m.was]


def demoted(move: Move) -> str:
    if move.tier == move.was:
        return f"Noted a correction of the skill {move.name}, which stays {move.tier}."
    undo = command("trust", f"{move.name} --to {move.was}")
    return (
        f"Taken as a correction: the skill {move.name} goes from {move.was} to {move.tier}. "
        f"If it was not at fault: {undo}"
    )


def undecided(names: Sequence[str]) -> str:
    return f"Several skills were in use: {', '.join(names)}. If one was at fault: " + command(
        "correct", "NAME"
    )


def offered(offer: RuleOffer) -> str:
    other = ', or "yes, here" for this project alone' if offer.scope == "user" else ""
    return (
        f"Save this rule for {place(offer.scope)}?\n  {offer.name}: {offer.text}\n"
        f'Answer "yes" to save it{other}. Any other message drops it.'
    )


def place(scope: str) -> str:
    return "this project" if scope == "project" else "all your projects"
