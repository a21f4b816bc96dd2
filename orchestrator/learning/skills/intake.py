"""How a new skill comes in."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.document import (
    completed,
    compose,
    normalised,
    parse,
    renamed,
    require_name,
)
from orchestrator.learning.skills.folder import HINT_FILE, SKILL_FILE, Content, read_folder
from orchestrator.learning.skills.ladder import Standing
from orchestrator.learning.skills.opening import described, open_store
from orchestrator.learning.skills.records import Evidence, Skill
from orchestrator.learning.skills.scan import require_clean
from orchestrator.learning.skills.selection import in_scope
from orchestrator.learning.skills.store import Change, Store
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text
from orchestrator.system.identity import Identity, first_commit_of
from orchestrator.system.text import numbered, slug


def read_proposal(path: Path) -> Content:
    """A SKILL.md brings the files beside it if it lies in a folder of its own name."""
    if path.is_dir():
        content = read_folder(path)
        return replace(content, text=completed(content.text, path.resolve().name))
    text, folder = read_text(path), path.absolute().parent
    if path.name != SKILL_FILE:
        return Content(text, {})
    finished = completed(text, folder.name)
    # A folder that lent its name may be any folder, with files that are no part of the skill.
    own_folder = finished == normalised(text) and folder.name == parse(text, path).name
    if own_folder and not (folder / ".git").exists():
        return read_folder(folder)
    return Content(finished, {})


def checked_skill(content: Content, source: object, hint: str = "") -> Skill:
    document = content.checked(source)
    require_name(document.name, source)
    require_clean(hint, f"The hint for {source}")
    return described(Skill(document.name, Standing(), content.digest), document, hint)


def propose(
    store: Store, skill: Skill, content: Content, hint: str, evidence: Evidence,
    key: str | None = None, replacing: bool = False,
) -> Change:  # fmt: skip
    """`skill` is what `checked_skill` made of the content, with its scope."""
    earlier = store.find(skill.name)
    elsewhere = earlier and earlier.project and skill.project and not _same_scope(earlier, skill)
    if earlier and earlier.digest == skill.digest and not elsewhere:
        return Change(earlier, earlier.tier, recorded=False)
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
    return Change(skill, before, why)


def propose_lesson(
    lesson: str, *, here: Identity, key: str, evidence: Evidence, body: str = "", hint: str = ""
) -> str | None:
    """From an unattended run. Returns the new skill's name, or None if there is no new one."""
    lesson, hint = one_line(lesson), shorten(one_line(hint), 300)
    name = slug(lesson)
    name = name if name[0].isalpha() else f"lesson-{name}"
    text = compose(name, shorten(lesson, 300), body or f"## Procedure\n\n{lesson}")
    try:
        skill = checked_skill(Content(text, {}), "The lesson", hint)
    except BadInput:
        return None
    key = f"lesson:{first_commit_of(here.project)}:{key}"
    with open_store(create=True) as store:
        alike = store.skills("description = ?", skill.description)
        names = store.with_key(key)
        alike += filter(None, found := list(map(store.find, names)))
        if None in found or in_scope(store, alike, lambda: here):  # One was deleted, or is here.
            return None
        skill = replace(skill, project=here.label, confined=True)
        skill, content = named(skill, Content(text, {}), free_name(store, name))
        propose(store, skill, content, hint, {"why": "a run learned it", **evidence}, key)
    return skill.name


def named(skill: Skill, content: Content, name: str) -> tuple[Skill, Content]:
    if name != skill.name:
        content = replace(content, text=renamed(content.text, name))
    return replace(skill, name=name, digest=content.digest), content


def beside_namesakes(store: Store, skill: Skill, content: Content) -> tuple[Skill, Content]:
    """Under the first name that is free, or that this text has already in this scope."""

    def fits(candidate: Skill) -> bool:
        there = store.find(candidate.name)
        return not there or (there.digest == candidate.digest and _same_scope(there, candidate))

    names = chain([skill.name], numbered(skill.name[:60]))
    return next(pair for name in names if fits((pair := named(skill, content, name))[0]))


def _same_scope(one: Skill, other: Skill) -> bool:
    if not (one.project and other.project):
        return one.project == other.project
    project_of = Identity.named("").project_of
    return project_of(one.project) == project_of(other.project)


def free_name(store: Store, name: str) -> str:
    """One that no skill has, and that no deleted skill left its history under."""
    return next(each for each in numbered(name) if not store.find(each) and not store.history(each))
