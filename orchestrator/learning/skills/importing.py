"""Takes an archive in. Doing it twice changes nothing, and a clash loses neither side."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.learning.skills.archive import Arrival, arrivals, read_archive, text_in
from orchestrator.learning.skills.changes import free_name, named
from orchestrator.learning.skills.database import Skill, SkillEvent
from orchestrator.learning.skills.folder import HINT_FILE
from orchestrator.learning.skills.home import SkillHome, read_settings
from orchestrator.learning.skills.ladder import SkillStanding, Tier
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.scan import require_clean
from orchestrator.learning.skills.store import SkillStore
from orchestrator.system.errors import BadInput
from orchestrator.system.files import to_bytes, write_text
from orchestrator.system.text import digest


@dataclass
class ImportResult:
    imported: dict[str, Tier] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    """The name in the archive, and the one that it got because that was taken."""
    merged: list[str] = field(default_factory=list)
    """They were here already, and gained history."""
    unchanged: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)
    """Files of the home."""


def import_archive(home: SkillHome, path: Path, keep_trust: bool) -> ImportResult:
    files = read_archive(path)
    found, refused = arrivals(files, path, keep_trust)
    result = ImportResult(refused=refused)
    with open_store(home, create=True) as store:
        for arrival in found:
            if arrival.skill.name in result.imported:  # compounded can hold a name in two tiers.
                store.checkpoint()
            _take(store, arrival, keep_trust, result)
        for name, take in (("USER.md", _take_user_text), ("config.json", _take_settings)):
            try:
                text = text_in(files, name).strip()
                if text and (written := take(home, text, keep_trust)):
                    result.written.append(str(written))
            except BadInput as error:
                result.refused[name] = error.problem
    return result


def _take(store: SkillStore, arrival: Arrival, keep_trust: bool, result: ImportResult) -> None:
    name, key = arrival.skill.name, f"import:{arrival.skill.name}:{arrival.skill.digest}"
    here = store.find(name)
    if here and here.digest == arrival.skill.digest:
        if keep_trust and _only_waits(store, here):
            result.imported[name] = _install(store, arrival, key, keep_trust).tier
        elif keep_trust and _merge(store, here, arrival):
            result.merged.append(name)
        else:
            result.unchanged.append(name)
    elif any(map(store.find, store.with_key(key))):
        result.unchanged.append(name)
    elif here:
        other = _under_another_name(arrival, free_name(store, f"{name[:50]}-imported"))
        result.renamed[name] = other.skill.name
        result.imported[other.skill.name] = _install(store, other, key, keep_trust).tier
    else:
        result.imported[name] = _install(store, arrival, key, keep_trust).tier


def _only_waits(store: SkillStore, skill: Skill) -> bool:
    """It came from an import without --keep-trust, and nothing has happened to it since."""
    history = store.history(skill.name)
    return bool(history) and all(event.detail.get("kept_trust") is False for event in history)


def _under_another_name(arrival: Arrival, name: str) -> Arrival:
    """As a proposal, so that two texts on one subject are not both loaded."""
    skill, content = named(arrival.skill, arrival.content, name)
    tier = Tier.REJECTED if skill.tier is Tier.REJECTED else Tier.PROPOSED
    standing = replace(
        skill.standing, tier=tier, proposed_at=0, streak=0, pinned=False, held_from=None
    )
    return replace(arrival, skill=replace(skill, standing=standing), content=content)


def _install(store: SkillStore, arrival: Arrival, key: str, keep_trust: bool) -> Skill:
    skill, sidecars = arrival.skill, arrival.sidecars
    if keep_trust:
        standing = replace(skill.standing, proposed_at=skill.standing.proposed_at or store.now)
    elif skill.tier is Tier.REJECTED:
        standing = SkillStanding(Tier.REJECTED, store.now)
    else:  # Another's counters would lift it as soon as it was approved.
        standing, sidecars = SkillStanding(proposed_at=store.now), {HINT_FILE: sidecars[HINT_FILE]}
    skill, again = replace(skill, standing=standing), skill.name in store.with_key(key)
    store.install(skill, arrival.content, sidecars)
    if keep_trust:
        _merge(store, skill, arrival)
    move = {"from": None, "to": skill.tier, "why": "it was imported", "kept_trust": keep_trust}
    store.note(skill.name, "imported", move, None if again else key)
    return skill


def _merge(store: SkillStore, skill: Skill, arrival: Arrival) -> bool:
    """Adds the history that is missing here. The tier stays what it is."""
    history = store.history(skill.name)
    known = Counter(map(_identity, history))
    news = []
    for event in arrival.events:
        known[_identity(event)] -= 1
        if known[_identity(event)] < 0:
            news.append(event)
            store.database.add_event(replace(event, name=skill.name))
    here, there = skill.standing, arrival.skill.standing
    kinds = Counter(event.kind for event in [*history, *news])
    standing = replace(
        here,
        uses=max(here.uses, there.uses, kinds["used"] + kinds["blocked"] if news else 0),
        corrections=max(here.corrections, there.corrections, kinds["corrected"] if news else 0),
    )
    store.database.save(replace(skill, standing=standing))
    store.database.merge_times(skill.name, arrival.times)
    return bool(news) or standing != here


def _identity(event: SkillEvent) -> str:
    return event.key or json.dumps([event.kind, event.at, event.detail], sort_keys=True)


def _take_user_text(home: SkillHome, text: str, keep_trust: bool) -> Path | None:
    """Every session is given USER.md, so another's text waits beside it."""
    require_clean(text, "The archive's USER.md")
    ours = home.user_text()
    lines = set(ours.splitlines())
    if not (news := [line for line in text.splitlines() if line.strip() and line not in lines]):
        return None
    if not keep_trust:
        return _write_once(home.path / f"USER.imported-{digest(text)[:8]}.md", text)
    # Appended, so that the user's own bytes stay, and so does a link to their dotfiles.
    with home.user_file.open("ab") as file:
        if ours:
            file.write(b"\n" if home.user_file.read_bytes().endswith(b"\n") else b"\n\n")
        file.write(to_bytes("\n".join(news if ours else [text]) + "\n"))
    return home.user_file


def _take_settings(home: SkillHome, text: str, keep_trust: bool) -> Path | None:
    if not keep_trust or read_settings(text, "The archive's config.json") == home.settings:
        return None
    beside = home.path / f"config.imported-{digest(text)[:8]}.json"
    return _write_once(home.config_file, text) or _write_once(beside, text)


def _write_once(path: Path, text: str) -> Path | None:
    if path.exists():
        return None
    write_text(path, text + "\n")
    return path
