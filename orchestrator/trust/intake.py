"""How a new skill comes in."""

from dataclasses import replace
from pathlib import Path

from orchestrator.errors import BadInput
from orchestrator.files import read_text
from orchestrator.text import numbered, one_line, shorten, slug
from orchestrator.trust.document import compose, parse, renamed, require_name
from orchestrator.trust.folder import HINT_FILE, SKILL_FILE, Content, read_folder
from orchestrator.trust.ladder import Standing
from orchestrator.trust.opening import described, open_store
from orchestrator.trust.records import Evidence, Skill
from orchestrator.trust.scan import require_clean
from orchestrator.trust.store import Change, Store


def read_proposal(path: Path) -> Content:
    """A SKILL.md brings the files beside it if it lies in a folder of its own name."""
    if path.is_dir():
        return read_folder(path)
    text, folder = read_text(path), path.absolute().parent
    own_folder = path.name == SKILL_FILE and folder.name == parse(text, path).name
    return (
        read_folder(folder) if own_folder and not (folder / ".git").exists() else Content(text, {})
    )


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
    if earlier and earlier.digest == skill.digest:
        return Change(earlier, earlier.tier, recorded=False)
    if earlier and not replacing:
        raise BadInput(
            f"Another skill is named {skill.name}: {store.folder(earlier)}.",
            "Give this one another name, or pass --replace to put it in that one's place.",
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
    lesson: str, *, project: str, key: str, evidence: Evidence, body: str = "", hint: str = ""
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
    key = f"lesson:{project}:{key}"
    with open_store(create=True) as store:
        alike = store.skills(
            "description = ? AND ifnull(project, ?) = ?", skill.description, project, project
        )
        if alike or store.with_key(key):
            return None
        name = free_name(store, name)
        content = Content(renamed(text, name), {})
        skill = replace(skill, name=name, digest=content.digest, project=project, confined=True)
        propose(store, skill, content, hint, {"why": "a run learned it", **evidence}, key)
    return name


def free_name(store: Store, name: str) -> str:
    """One that no skill has, and that no deleted skill left its history under."""
    return next(each for each in numbered(name) if not store.find(each) and not store.history(each))
