"""What the store says of itself, as the JSON of the commands."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from orchestrator.core.secrets import redact
from orchestrator.core.text import count
from orchestrator.learning.skills import ladder, selection
from orchestrator.learning.skills.database import Skill, SkillEvent
from orchestrator.learning.skills.folder import REASON_FILE, SKILL_FILE, sidecar
from orchestrator.learning.skills.home import Home
from orchestrator.learning.skills.ladder import ACTIVE, Tier
from orchestrator.learning.skills.store import Change, Store
from orchestrator.system.errors import BadInput

Json = dict[str, Any]
_RECENT = 10


def of_skill(home: Home, skill: Skill) -> Json:
    standing = skill.standing
    return {
        "name": skill.name,
        "tier": skill.tier,
        "uses": standing.uses,
        "pinned": standing.pinned,
        "kind": "rule" if skill.rule else "procedure",
        "description": skill.description,
        "streak": standing.streak,
        "corrections": standing.corrections,
        "project": skill.project,
        "confined": skill.confined,
        "changed": standing.held_from is not None,
        "path": f"{home.path}/skills/.{skill.tier}/{skill.name}/{SKILL_FILE}",
    }


def of_change(home: Home, change: Change) -> Json:
    facts = {"from": change.before, "why": change.why or None, "recorded": change.recorded}
    return of_skill(home, change.skill) | facts


def of_event(event: SkillEvent) -> Json:
    return {"event": event.kind, "at": event.at, "evidence": event.detail}


def of_move(event: SkillEvent) -> Json:
    """compounded's own events may lack any of the details."""
    detail = event.detail
    tier = detail.get("to") or (event.kind if event.kind in ladder.RANK else None)
    why = detail.get("why") or detail.get("reason") or detail.get("reason_text") or event.kind
    return {"name": event.name, "at": event.at, "from": detail.get("from"), "to": tier, "why": why}


def broken(store: Store) -> list[Json]:
    problems = {store.folder(skill): skill.problem for skill in store.skills("problem != ''")}
    strays = {path: f"{path}: {why}" for path, why in store.strays.items()}
    return [
        {"name": path.name, "path": str(path), "problem": problem}
        for path, problem in sorted((problems | strays).items())
    ]


def user_md(home: Home) -> Json:
    limit = home.settings.user_char_limit
    try:
        text, problem = redact(home.user_text(), home.path), None
    except BadInput as error:
        text, problem = "", f"{error.problem} {error.fix}"
    facts = {"characters": len(text), "limit": limit, "cut": len(text) > limit, "problem": problem}
    return {"text": text[:limit], "path": str(home.user_file), **facts}


def status(store: Store) -> Json:
    home, skills = store.home, store.skills("problem = ''")
    tiers = Counter(skill.tier for skill in skills)
    rejected = {skill.name: skill for skill in skills if skill.tier is Tier.REJECTED}
    query = "SELECT skill_name, max(timestamp) FROM events WHERE event_type = 'rejected' GROUP BY 1"
    when = dict(store.database.execute(query).fetchall())
    latest = sorted(rejected, key=lambda name: -when.get(name, 0))[:_RECENT]
    return {
        "skills": [of_skill(home, skill) for skill in skills],
        "counts": {tier: tiers[tier] for tier in Tier},
        "home": str(home.path),
        "user_md": {key: value for key, value in user_md(home).items() if key != "text"},
        "moves": [of_move(event) for event in reversed(store.moves(last=_RECENT))],
        "rejections": [
            {
                "name": name,
                "at": when.get(name),
                "why": sidecar(store.folder(rejected[name]), REASON_FILE),
            }
            for name in latest
        ],
        "broken": broken(store),
    }


def trust_status(store: Store) -> Json:
    skills = sorted(store.skills("problem = ''"), key=lambda skill: -ladder.RANK[skill.tier])
    listed = [of_skill(store.home, skill) | _outlook(store, skill) for skill in skills]
    return {"skills": listed, "broken": broken(store)}


def _outlook(store: Store, skill: Skill) -> Json:
    """What would move it next, and whether that is near."""
    standing = (store.with_corrections(skill) if skill.standing.corrections else skill).standing
    lacking = ladder.uses_to_climb(standing)
    end = ladder.expires_at(standing, store.home.settings.proposal_ttl_days)
    notes, near = [], False
    if standing.held_from:
        notes.append(f"changed outside the store; `approve` returns it to {standing.held_from}")
    if skill.confined and skill.tier in ACTIVE:
        notes.append("only where it was verified, until `approve`")
    if standing.pinned:
        notes.append("pinned")
    if lacking is not None:
        lacking, near = max(1, lacking), lacking <= 1
        notes.append(f"{ladder.neighbour(skill.tier, 1)} after {count(lacking, 'more clean use')}")
    if skill.tier is Tier.PROPOSED and not standing.pinned:
        notes.append("waits for `approve` or `verify`")
    if end is not None:
        days = math.ceil((end - store.now) / ladder.DAY)
        near = days <= 7
        notes.append(f"rejected in {count(days, 'day')}")
    recent = ladder.recent_corrections(standing, store.now)
    if skill.tier in ACTIVE and not standing.pinned and recent >= ladder.MOST_CORRECTIONS - 1:
        near = True
        notes.append("one more correction sends it to proposed")
    return {
        "next": "; ".join(notes),
        "about_to_move": near,
        "uses_to_climb": lacking,
        "expires_at": end,
    }


def at_start(store: Store, skills: Sequence[Skill]) -> Json:
    home, rules = store.home, selection.rules(skills)
    procedures = selection.ranked([skill for skill in skills if not skill.rule], "", False)
    listed = selection.listing(procedures)
    names = {each.skill.name for each in listed}
    left_out = [skill for skill in procedures if skill.name not in names]
    return {
        "user_md": user_md(home),
        "rules": [of_skill(home, rule.skill) | {"text": rule.text} for rule in rules],
        "rules_left_out": len(skills) - len(procedures) - len(rules),
        "procedures": [of_skill(home, each.skill) | {"description": each.text} for each in listed],
        "procedures_left_out": len(left_out),
        "unasked_left_out": sum(skill.tier is not Tier.VERIFIED for skill in left_out),
        "changed": [skill.name for skill in skills if skill.standing.held_from][:10],
        "broken": broken(store)[:10],
    }


def for_prompt(store: Store, skills: Sequence[Skill], prompt: str) -> Json:
    named = selection.names_in(prompt)
    excerpts = selection.bodies(store, selection.procedures(skills, prompt, named))
    fitting_rules = selection.ranked([skill for skill in skills if skill.rule], prompt)
    return {
        "skills": [
            of_skill(store.home, each.skill)
            | {"text": each.text, "cut": each.cut, "named": each.skill.name in named}
            for each in excerpts
        ],
        "rules": [
            of_skill(store.home, rule.skill) | {"text": rule.text}
            for rule in selection.rules(fitting_rules[: selection.MOST_RELEVANT], prompt)
        ],
    }
