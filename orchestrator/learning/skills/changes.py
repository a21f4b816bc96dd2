"""What can be done to a skill, and when it is refused.

First how a skill comes in, then what a person decides, then what became of work that used it.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.database import Evidence, Skill, forced_key
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    SkillContent,
    completed,
    compose,
    is_skill_file,
    normalised,
    parse,
    read_folder,
    renamed,
    require_name,
)
from orchestrator.learning.skills.ladder import ACTIVE, RANK, Cause, SkillStanding, Tier, neighbour
from orchestrator.learning.skills.opening import described, open_store
from orchestrator.learning.skills.scan import require_clean
from orchestrator.learning.skills.selection import in_scope
from orchestrator.learning.skills.store import SkillChange, SkillStore
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_prose
from orchestrator.system.identity import Identity, first_commit_of
from orchestrator.system.text import numbered, slug


def read_proposal(path: Path) -> SkillContent:
    """A SKILL.md brings the files beside it if it lies in a folder of its own name."""
    if path.is_dir():
        content = read_folder(path)
        return replace(content, text=completed(content.text, path.resolve().name))
    text, folder = read_prose(path), path.absolute().parent
    if not is_skill_file(path.name):
        return SkillContent(text, {})
    finished = completed(text, folder.name)
    # A folder that lent its name may be any folder, with files that are no part of the skill.
    own_folder = finished == normalised(text) and folder.name == parse(text, path).name
    if own_folder and not (folder / ".git").exists():
        return read_folder(folder)
    return SkillContent(finished, {})


def checked_skill(
    content: SkillContent, source: object, hint: str = "", forced: bool = False
) -> Skill:
    document = content.checked(source, forced)
    require_name(document.name, source)
    require_clean(hint, f"The hint for {source}")
    return described(Skill(document.name, SkillStanding(), content.digest), document, hint)


def propose(
    store: SkillStore,
    skill: Skill,
    content: SkillContent,
    hint: str,
    evidence: Evidence,
    key: str | None = None,
    replacing: bool = False,
) -> SkillChange:
    """`skill` is what `checked_skill` made of the content, with its scope."""
    earlier = store.find(skill.name)
    elsewhere = earlier and earlier.project and skill.project and not _same_scope(earlier, skill)
    if earlier and earlier.digest == skill.digest and not elsewhere:
        if earlier.problem:  # The scan refused it where it lies, and a person has overruled that.
            standing = replace(earlier.standing, rule=skill.standing.rule)
            sound = replace(skill, standing=standing, project=earlier.project)
            store.database.save(earlier := replace(sound, confined=earlier.confined))
            return SkillChange(earlier, earlier.tier)
        return _unchanged(earlier)
    if earlier and not replacing:
        raise BadInput(
            f"Another skill is named {skill.name}: {store.folder(earlier)}.",
            "Pass --keep-both to number this one, or --replace to put it in that one's place.",
        )
    if earlier:
        earlier.require_unpinned()
    skill = replace(skill, standing=replace(skill.standing, proposed_at=store.now))
    store.install(skill, content, {HINT_FILE: hint})
    before = earlier.tier if earlier else None
    why = evidence.get("why") or ("its text was replaced" if earlier else "it was proposed")
    store.note(
        skill.name, "proposed", {**evidence, "from": before, "to": skill.tier, "why": why}, key
    )
    return SkillChange(skill, before, why)


def note_forced(store: SkillStore, skill: Skill) -> None:
    """An archive of one's own takes the decision along, for these files alone."""
    if skill.name not in store.with_key(key := forced_key(skill.digest)):
        store.note(skill.name, "forced", {"why": "a person overruled the scan"}, key)


def propose_lesson(
    lesson: str, *, here: Identity, key: str, evidence: Evidence, body: str = ""
) -> str | None:
    """From an unattended run. Returns the new skill's name, or None if there is no new one."""
    lesson = one_line(lesson)
    name = slug(lesson)
    name = name if name[0].isalpha() else f"lesson-{name}"
    text = compose(name, shorten(lesson, 300), body or f"## Procedure\n\n{lesson}")
    content = SkillContent(text, {})
    try:
        skill = checked_skill(content, "The lesson")
    except BadInput:
        return None
    key = f"lesson:{first_commit_of(here.project)}:{key}"
    with open_store(create=True) as store:
        earlier = [store.find(each) for each in store.with_key(key)]
        alike = [*store.skills("description = ?", skill.description), *filter(None, earlier)]
        if None in earlier or in_scope(store, alike, lambda: here):
            # A person has deleted this lesson, or the project has it already.
            return None
        skill = replace(skill, project=here.label, confined=True)
        skill, content = named(skill, content, free_name(store, name))
        propose(store, skill, content, "", {"why": "a run learned it", **evidence}, key)
    return skill.name


def named(skill: Skill, content: SkillContent, name: str) -> tuple[Skill, SkillContent]:
    """Both under this name, which SKILL.md then holds too."""
    if name != skill.name:
        content = replace(content, text=renamed(content.text, name))
    return replace(skill, name=name, digest=content.digest), content


def beside_namesakes(
    store: SkillStore, skill: Skill, content: SkillContent
) -> tuple[Skill, SkillContent]:
    """Under the first name that is free, or that this text has already in this scope."""

    def fits(candidate: Skill) -> bool:
        there = store.find(candidate.name)
        return not there or (there.digest == candidate.digest and _same_scope(there, candidate))

    names = chain([skill.name], numbered(skill.name[:60]))
    candidates = (named(skill, content, name) for name in names)
    return next((each, files) for each, files in candidates if fits(each))


def free_name(store: SkillStore, name: str) -> str:
    """One that no skill has, and that no deleted skill left its history under."""
    return next(each for each in numbered(name) if not store.find(each) and not store.history(each))


def approve(
    store: SkillStore,
    skill: Skill,
    evidence: Evidence,
    project: str | None = None,
    everywhere: bool = False,
) -> SkillChange:
    skill.require_sound()
    if skill.tier not in ACTIVE:
        skill.require_unpinned()
    project = project or (None if everywhere or skill.confined else skill.project)
    scoped = replace(skill, project=project, confined=False)
    if scoped == skill and skill.tier in ACTIVE and not skill.standing.held_from:
        return _unchanged(skill)
    return store.apply(scoped, Cause.APPROVED, evidence)


def use(
    store: SkillStore, skill: Skill, evidence: Evidence, key: str | None, clean: bool
) -> SkillChange:
    skill.require_sound()
    cause = Cause.USED if clean else Cause.BLOCKED
    key = key and f"{cause}:{key}"
    if skill.tier not in ACTIVE and not (key and skill.name in store.with_key(key)):
        raise BadInput(
            f"{skill.name} is {skill.tier}, so it is never loaded and cannot be used.",
            f"If it is good, run `compound skills approve {skill.name}`.",
        )
    return store.apply(skill, cause, evidence, key)


def set_tier(store: SkillStore, skill: Skill, tier: Tier, evidence: Evidence) -> SkillChange:
    if tier is skill.tier:
        return _unchanged(skill)
    skill.require_unpinned()
    if RANK[tier] > RANK[skill.tier]:
        skill.require_sound()
    return store.apply(skill, tier, evidence)


def demote(store: SkillStore, skill: Skill, evidence: Evidence) -> SkillChange:
    if skill.tier not in ACTIVE:
        raise BadInput(
            f"{skill.name} is {skill.tier}, and so is not loaded anyway.",
            f"To reject a proposal, run `compound skills trust {skill.name} --to rejected`.",
        )
    skill.require_unpinned()
    return store.apply(skill, neighbour(skill.tier, -1), evidence)


def restore(store: SkillStore, skill: Skill, evidence: Evidence) -> SkillChange:
    if skill.tier is not Tier.REJECTED:
        raise BadInput(f"{skill.name} is {skill.tier}.", "Only a rejected skill can be restored.")
    skill.require_unpinned()
    return store.apply(skill, Cause.RESTORED, evidence)


def set_pin(store: SkillStore, skill: Skill, pinned: bool) -> SkillChange:
    if skill.standing.pinned == pinned:
        return _unchanged(skill)
    return store.apply(skill, Cause.PINNED if pinned else Cause.UNPINNED, {})


def record_merge(names: Iterable[str], key: str, evidence: Evidence) -> list[str]:
    """Returns the skills for which it was news. The uses were counted when the tasks landed."""
    key = f"merged:{key}"
    with open_store() as store:
        known = store.with_key(key)
        news = [name for name in dict.fromkeys(names) if name not in known and store.find(name)]
        for name in news:
            store.note(name, "merged", evidence, key)
    return news


def record_correction(name: str, key: str, evidence: Evidence) -> SkillChange | None:
    """None if the store has no such skill, or has this correction already."""
    with open_store() as store:
        skill = store.find(name)
        change = skill and store.apply(skill, Cause.CORRECTED, evidence, f"corrected:{key}")
    return change if change and change.recorded else None


def _same_scope(one: Skill, other: Skill) -> bool:
    if not (one.project and other.project):
        return one.project == other.project
    project_of = Identity.named("").project_of
    return project_of(one.project) == project_of(other.project)


def _unchanged(skill: Skill) -> SkillChange:
    return SkillChange(skill, skill.tier, recorded=False)
