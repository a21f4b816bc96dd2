"""What a person can decide about a skill, and the reasons for which it is refused."""

from dataclasses import replace

from orchestrator.learning.skills.ladder import ACTIVE, RANK, Cause, Tier, neighbour
from orchestrator.learning.skills.records import Evidence, Skill
from orchestrator.learning.skills.store import Change, Store
from orchestrator.system.errors import BadInput


def approve(
    store: Store,
    skill: Skill,
    evidence: Evidence,
    project: str | None = None,
    everywhere: bool = False,
) -> Change:
    skill.require_sound()
    if skill.tier not in ACTIVE:
        skill.require_unpinned()
    project = project or (None if everywhere or skill.confined else skill.project)
    scoped = replace(skill, project=project, confined=False)
    if scoped == skill and skill.tier in ACTIVE and not skill.standing.held_from:
        return _nothing(skill)
    return store.apply(scoped, Cause.APPROVED, evidence)


def use(store: Store, skill: Skill, evidence: Evidence, key: str | None, clean: bool) -> Change:
    skill.require_sound()
    cause = Cause.USED if clean else Cause.BLOCKED
    key = key and f"{cause}:{key}"
    if skill.tier not in ACTIVE and not (key and skill.name in store.with_key(key)):
        raise BadInput(
            f"{skill.name} is {skill.tier}, so it is never loaded and cannot be used.",
            f"If it is good, run `compound skills approve {skill.name}`.",
        )
    return store.apply(skill, cause, evidence, key)


def set_tier(store: Store, skill: Skill, tier: Tier, evidence: Evidence) -> Change:
    if tier is skill.tier:
        return _nothing(skill)
    skill.require_unpinned()
    if RANK[tier] > RANK[skill.tier]:
        skill.require_sound()
    return store.apply(skill, tier, evidence)


def demote(store: Store, skill: Skill, evidence: Evidence) -> Change:
    if skill.tier not in ACTIVE:
        raise BadInput(
            f"{skill.name} is {skill.tier}, and so is not loaded anyway.",
            f"To reject a proposal, run `compound skills trust {skill.name} --to rejected`.",
        )
    skill.require_unpinned()
    return store.apply(skill, neighbour(skill.tier, -1), evidence)


def restore(store: Store, skill: Skill, evidence: Evidence) -> Change:
    if skill.tier is not Tier.REJECTED:
        raise BadInput(f"{skill.name} is {skill.tier}.", "Only a rejected skill can be restored.")
    skill.require_unpinned()
    return store.apply(skill, Cause.RESTORED, evidence)


def set_pin(store: Store, skill: Skill, pinned: bool) -> Change:
    if skill.standing.pinned == pinned:
        return _nothing(skill)
    return store.apply(skill, Cause.PINNED if pinned else Cause.UNPINNED, {})


def _nothing(skill: Skill) -> Change:
    return Change(skill, skill.tier, recorded=False)
