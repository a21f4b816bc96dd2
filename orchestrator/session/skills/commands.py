"""The user's slash commands for the store, and the agent's calls that load or promote a skill."""

from __future__ import annotations

import os
import re
import shlex

from orchestrator.core.tags import SKILL_NAME
from orchestrator.core.text import one_line, shorten
from orchestrator.session import places
from orchestrator.session.record import LoopStore
from orchestrator.session.replies import Event, Reply, instead_of_command, permission
from orchestrator.session.skills import client, decisions, wording
from orchestrator.session.skills.client import StoreRefused
from orchestrator.session.skills.conversation import Conversation, Notes, read_notes
from orchestrator.session.triage import LOAD_COMMAND, call_may_raise_trust, loads_a_skill

COMMANDS = (
    "status", "trust-status", "propose", "approve", "verify", "use", "correct", "trust", "demote",
    "pin", "unpin", "restore", "export", "import",
)  # fmt: skip
STORE_COMMAND = re.compile(rf"(?:compound:)?({'|'.join(COMMANDS)})(?!\S)")
_ONLY_READ = ("status", "trust-status", "export")
_JUDGE_A_USE = ("use", "correct", "demote")
# `verify` waits for a model.
_SECONDS = 1800
_LONGEST_ARGUMENTS, _LONGEST_OUTPUT = 30_000, 20_000


def on_command(event: Event, notes: Notes) -> Reply | None:
    """Only a person can type one, and no model or shell sees it."""
    name, arguments = event["command_name"], event.get("command_args") or ""
    try:
        if re.fullmatch(LOAD_COMMAND, name):
            talk = Conversation(event, notes, {})
            talk.put_in_use(talk.give([_loadable_skill(arguments)]))
            return talk.reply()
        if command := STORE_COMMAND.fullmatch(name):
            return instead_of_command(_run(command[1], split_arguments(arguments), notes))
    except StoreRefused as refusal:
        return instead_of_command(str(refusal))
    return None


def split_arguments(text: str) -> list[str]:
    """Quotes and a leading ~ mean what they do in a shell, and nothing else does."""
    if len(text) > _LONGEST_ARGUMENTS:
        raise StoreRefused(f"That is over {_LONGEST_ARGUMENTS:,} characters. Give a file's path.")
    try:
        words = shlex.split(text.translate({0x201C: '"', 0x201D: '"'}))
    except ValueError as error:
        raise StoreRefused(
            f'The arguments cannot be read: {error}. Put one that has a \' in "double quotes".'
        ) from error
    # Claude Code completes a file's name after an @.
    paths = (word.removeprefix("@") for word in words)
    return [os.path.expanduser(path) for path in paths]  # noqa: PTH111 - Path would rewrite it


def before_tool(event: Event) -> Reply | None:
    """Decides whether the agent may make a call. It changes nothing, so it waits for no lock."""
    call = event.get("tool_input") or {}
    if not loads_a_skill(event):
        if not call_may_raise_trust(event):
            return None
        return permission("ask", "This can raise a skill's trust, which is yours to decide.")
    try:
        skill = _loadable_skill(str(call.get("args") or ""))
    except StoreRefused as refusal:
        return permission("deny", str(refusal))
    given, loop = read_notes(event["session_id"]).given, LoopStore(event["session_id"]).peek()
    is_looping = bool(loop and not loop.is_paused)
    decision = decisions.permission_to_load(skill.tier, skill.name in given, is_looping)
    if decision == "deny":
        return permission(decision, "It needs the user's yes, and a loop is running. Do without.")
    about = shorten(one_line(skill.description), 200)
    return permission(decision, f"Apply the {skill.tier} skill {skill.name}? {about}")


def after_tool(talk: Conversation, is_looping: bool) -> None:
    if loads_a_skill(talk.event):
        with talk.trying("load a skill"):
            skill = _loadable_skill(str(talk.event["tool_input"].get("args") or ""))
            talk.put_in_use(given := talk.give([skill]))
            if given and is_looping:
                talk.to_user.append(wording.given_to_the_loop(given))


def _run(command: str, arguments: list[str], notes: Notes) -> str:
    if not places.compound_command():
        return wording.how_to_install()
    done = client.run(command, *arguments, seconds=_SECONDS)
    if command not in _ONLY_READ:
        notes.is_stale = True
    if command in _JUDGE_A_USE and not done.returncode:
        for word in arguments:
            notes.forget(word)
    return shorten(f"{done.stdout}{done.stderr}".strip(), _LONGEST_OUTPUT) or "Done."


def _loadable_skill(arguments: str) -> client.StoredSkill:
    name = next(iter(arguments.split()), "").strip("`'\",.:").lower()
    if not places.compound_command():
        raise StoreRefused(wording.how_to_install())
    if not re.fullmatch(SKILL_NAME, name):
        raise StoreRefused(f"Give a skill's name. {wording.command('status')} lists them.")
    skill = client.show(name)
    if skill.tier not in places.ACTIVE_TIERS:
        step = wording.command("approve" if skill.tier == "proposed" else "restore", name)
        raise StoreRefused(f"{name} is {skill.tier}, so it is not loaded. The user can: {step}")
    if not skill.loadable:
        raise StoreRefused(f"{name} belongs to another project, so it is not loaded here.")
    return skill
