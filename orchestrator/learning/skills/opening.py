"""Opens the store, and first brings it up to date with its folders and with the calendar."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.database import (
    UNPLACED,
    Evidence,
    Skill,
    SkillDatabase,
    explain,
)
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    SKILL_FILE,
    SkillDocument,
    is_name,
    parse,
    read_folder,
    saved_verdict,
    sidecar,
)
from orchestrator.learning.skills.home import SkillHome, find_home
from orchestrator.learning.skills.ladder import ACTIVE, RANK, Cause, SkillStanding, Tier, expires_at
from orchestrator.learning.skills.selection import index
from orchestrator.learning.skills.store import SkillStore
from orchestrator.learning.skills.verifier import doubt_about, verdict_from
from orchestrator.system.errors import BadInput, InvalidAnswer

# Of two folders with one name, compounded takes the first in this order.
_LOOKUP_ORDER = (Tier.PROPOSED, Tier.VERIFIED, Tier.TRUSTED, Tier.AUTONOMOUS, Tier.REJECTED)
# A hook's time can run out while a large home is first scanned. The next goes on from the save.
_SECONDS_BETWEEN_SAVES = 3
# A pass that `record_verdict` checked has its confidence among its evidence.
_UNCHECKED_PASS = """
    name IN (SELECT skill_name FROM events AS pass WHERE event_type = 'passed'
        AND ifnull(detail, '') NOT LIKE '%"confidence":%' AND NOT EXISTS (
            SELECT 1 FROM events WHERE skill_name = pass.skill_name AND timestamp >= pass.timestamp
            AND id > pass.id AND event_type IN ('approved', 'passed', 'proposed')))
"""


@contextmanager
def open_store(
    home: SkillHome | None = None, *, create: bool = False, evidence: Evidence | None = None
) -> Iterator[SkillStore]:
    """All that the block does is kept, or none of it. `evidence` goes into each of its events."""
    home = home or find_home()
    file = home.path / "trust.db"
    if create:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    on_disk = create or file.exists() or not home.is_empty()
    try:
        with closing(SkillDatabase(file if on_disk else None, home.skills)) as database:
            database.begin()
            store = SkillStore(home, database, evidence or {})
            if on_disk:
                _clear_staged(home)
                while not _survey(store):
                    store.commit_and_go_on()
                store.checkpoint()
                _review_unchecked_passes(store)
                store.checkpoint()
                _expire(store)
                store.checkpoint()
            yield store
            store.commit()
    except sqlite3.Error as error:
        raise explain(error, file) from error


def described(skill: Skill, document: SkillDocument, hint: str) -> Skill:
    """The skill with what its SKILL.md says, once that has passed the scan."""
    return replace(
        skill,
        standing=replace(skill.standing, rule=bool(document.rule)),
        description=shorten(document.description, 1024),
        rule=document.rule,
        keywords=index(skill.name, document.description, document.occasion, hint),
        problem="",
    )


def _clear_staged(home: SkillHome) -> None:
    """What is still there was never committed: it is a copy of what somebody meant to add."""
    shutil.rmtree(home.skills / ".staged", ignore_errors=True)


def _survey(store: SkillStore) -> bool:
    """Compares every folder with what the database knows of it. False if it stops to save."""
    save_at = time.monotonic() + _SECONDS_BETWEEN_SAVES
    adopting = store.database.is_adopting
    present = {skill.name for skill in store.skills()}
    known = {skill.name: skill for skill in store.database.skills(store.pins, "1")}
    places = _places(store)
    for name, tiers in places.items():
        earlier = known.get(name)
        tier = earlier.tier if earlier and earlier.tier in tiers else tiers[0]
        for other in tiers:
            if other is not tier:
                store.strays[store.home.folder(other, name)] = (
                    f"The copy in .{tier} is the one in use. Rename or delete one of them."
                )
        if earlier:
            _follow_known(store, earlier, tier, name in present)
        else:
            _take_in_new(store, name, tier, adopting)
            if time.monotonic() >= save_at:
                return False
    for name in present - places.keys():
        store.database.mark_deleted(name)
    if adopting:
        store.database.is_adopting = False
    return True


def _places(store: SkillStore) -> dict[str, list[Tier]]:
    places: dict[str, list[Tier]] = {}
    for tier in _LOOKUP_ORDER:
        for name in store.home.names(tier):
            if is_name(name):
                places.setdefault(name, []).append(tier)
            else:
                store.strays[store.home.folder(tier, name)] = (
                    "Rename it, with lowercase letters, digits and hyphens only."
                )
    return places


def _follow_known(store: SkillStore, earlier: Skill, tier: Tier, was_present: bool) -> None:
    folder, skill = store.home.folder(tier, earlier.name), earlier
    if tier is not earlier.tier:
        moved = replace(skill.standing, tier=tier, proposed_at=store.now, held_from=None)
        skill = replace(skill, standing=moved, keywords="")
        store.note_move(skill, earlier.tier, "its folder was moved by hand", {})
    skill = _as_in_folder(skill, folder)
    if skill != earlier or not was_present:
        store.database.save(skill)
    if skill.digest != earlier.digest or RANK[tier] > RANK[earlier.tier]:
        store.apply(skill, Cause.EDITED, {"digest": skill.digest[:16]})


def _take_in_new(store: SkillStore, name: str, tier: Tier, adopting: bool) -> None:
    """A folder that the database does not know: from compounded, by hand, or after its loss."""
    folder = store.home.folder(tier, name)
    skill = Skill(name, replace(_inherited_standing(store, name, folder), tier=tier))
    if isinstance(project := saved_verdict(folder).get("project"), str):
        skill = replace(skill, project=project, confined=True)
    skill = _as_in_folder(skill, folder)
    store.database.save(skill)
    if tier in ACTIVE and not adopting:
        store.apply(skill, Cause.EDITED, {"digest": skill.digest[:16]})


def _as_in_folder(skill: Skill, folder: Path) -> Skill:
    """The scan takes about a second a megabyte, so the same files are scanned only once."""
    try:
        content = read_folder(folder)
        digest, hint = content.digest, sidecar(folder, HINT_FILE)
    except BadInput as error:
        return replace(skill, keywords="", problem=one_line(error.with_fix))
    except OSError as error:
        problem = one_line(f"Cannot read {folder}: {error.strerror}.")
        return replace(skill, keywords="", problem=problem)
    if digest == skill.digest and skill.keywords:
        return skill
    source = folder / SKILL_FILE
    has_passed = digest == skill.digest and not skill.problem
    skill = replace(skill, digest=digest, keywords=index(skill.name))
    try:
        document = parse(content.text, source) if has_passed else content.checked(source)
    except BadInput as error:
        return replace(skill, problem=one_line(error.with_fix))
    return described(skill, document, hint)


def _inherited_standing(store: SkillStore, name: str, folder: Path) -> SkillStanding:
    """From compounded's row, if there is one. The files' dates tell a proposal's age."""
    row = store.database.row(name)
    dates = [store.now]
    with suppress(OSError):
        dates += [int(path.stat().st_mtime) for path in (folder, folder / SKILL_FILE)]
    pinned = name in store.pins
    if row is None:
        return SkillStanding(proposed_at=min(dates), pinned=pinned)
    return SkillStanding(
        proposed_at=max(min(*dates, row["proposed_at"]), row["last_demoted_at"] or 0),
        uses=row["use_count"],
        streak=row["clean_uses_since_correction"],
        corrections=row["correction_count"],
        pinned=pinned,
    )


def _expire(store: SkillStore) -> None:
    days = store.home.settings.proposal_ttl_days
    for skill in store.skills():
        if (end := expires_at(skill.standing, days)) is not None and store.now >= end:
            store.apply(skill, Cause.TIME, {})


def _review_unchecked_passes(store: SkillStore) -> None:
    """Stores and archives can hold passes that were neither checked nor kept to one project."""
    for skill in store.skills(f"state IN {tuple(map(str, ACTIVE))} AND {_UNCHECKED_PASS}"):
        if (passed := store.admitting_pass(skill)) is None:
            continue
        if skill.project is None:
            store.database.save(skill := replace(skill, project=UNPLACED, confined=True))
        if not skill.standing.pinned and (doubt := _doubt(store.folder(skill), skill)):
            evidence = {"reason": doubt, "verdict": passed.detail.get("verdict")}
            store.apply(skill, Cause.DOUBTED, evidence)


def _doubt(folder: Path, skill: Skill) -> str | None:
    try:
        return doubt_about(verdict_from(saved_verdict(folder)), skill.name, skill.description)
    except InvalidAnswer:
        return "its verdict is no longer there"
