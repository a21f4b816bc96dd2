"""The agent's tool calls: loading a procedure as its tier allows, and raising trust."""

from __future__ import annotations

import re

from orchestrator.core import places
from orchestrator.core.errors import StoreRefused
from orchestrator.core.tags import SKILL_NAME
from orchestrator.core.text import one_line, shorten
from orchestrator.session.replies import Event, Reply, permission
from orchestrator.session.skills import client, rules, wording
from orchestrator.session.skills.conversation import Conversation
from orchestrator.session.skills.notes import read_notes
from orchestrator.session.store import Store

LOAD_COMMAND = re.compile(r"/?(?:compound:)?compound-load-skill")


def before_tool(event: Event) -> Reply | None:
    """It changes nothing, so it waits for no lock."""
    call = event.get("tool_input") or {}
    if not _is_load(event):
        if not any(rules.may_raise_trust(str(call.get(key))) for key in ("command", "prompt")):
            return None
        return permission("ask", "This can raise a skill's trust, which is yours to decide.")
    try:
        skill = loadable_skill(str(call.get("args") or ""))
    except StoreRefused as refusal:
        return permission("deny", str(refusal))
    given, loop = read_notes(event["session_id"]).given, Store(event["session_id"]).peek()
    is_looping = bool(loop and not loop.is_paused)
    decision = rules.permission_to_load(skill.tier, skill.name in given, is_looping)
    if decision == "deny":
        return permission(decision, "It needs the user's yes, and a loop is running. Do without.")
    about = shorten(one_line(skill.description), 200)
    return permission(decision, f"Apply the {skill.tier} skill {skill.name}? {about}")


def after_tool(talk: Conversation, is_looping: bool) -> None:
    if _is_load(talk.event):
        with talk.trying("load a skill"):
            skill = loadable_skill(str(talk.event["tool_input"].get("args") or ""))
            talk.put_in_use(given := talk.give([skill]))
            if given and is_looping:
                talk.to_user.append(wording.given_to_the_loop(given))


def loadable_skill(arguments: str) -> client.Skill:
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


def _is_load(event: Event) -> bool:
    name = str((event.get("tool_input") or {}).get("skill"))
    return event.get("tool_name") == "Skill" and bool(LOAD_COMMAND.fullmatch(name.strip()))
