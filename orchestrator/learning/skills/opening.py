"""Opens the store, and first brings it up to date with its folders and with the calendar."""

import json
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
    Database,
    Evidence,
    Skill,
    explain,
    load_skills,
    save_skill,
)
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    SKILL_FILE,
    VERDICT_FILE,
    Document,
    is_name,
    members,
    read_folder,
    sidecar,
    stamp,
)
from orchestrator.learning.skills.home import Home, find_home
from orchestrator.learning.skills.ladder import ACTIVE, DAY, RANK, Cause, Standing, Tier
from orchestrator.learning.skills.selection import index
from orchestrator.learning.skills.store import Store
from orchestrator.learning.skills.verifier import doubt_about, verdict_from
from orchestrator.system.errors import BadInput, InvalidAnswer

# Of two folders with one name, compounded takes the first in this order.
_LOOKUP_ORDER = (Tier.PROPOSED, Tier.VERIFIED, Tier.TRUSTED, Tier.AUTONOMOUS, Tier.REJECTED)
# A hook's time can run out while a large home is first read, and the next should not start over.
_SECONDS_BETWEEN_SAVES = 3


@contextmanager
def open_store(
    home: Home | None = None, *, create: bool = False, evidence: Evidence | None = None
) -> Iterator[Store]:
    """All that the block does is kept, or none of it. `evidence` goes into each of its events."""
    home = home or find_home()
    file = home.path / "trust.db"
    if create:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    on_disk = create or file.exists() or not home.is_empty()
    try:
        with closing(Database(file if on_disk else None, home.skills)) as database:
            database.begin()
            store = Store(home, database, evidence or {})
            if on_disk:
                _clear_staged(home)
                while not _survey(store):
                    store.commit_and_go_on()
                store.checkpoint()
                review_earlier_passes(store)
                store.checkpoint()
                _expire(store)
                store.checkpoint()
            yield store
            store.commit()
    except sqlite3.Error as error:
        raise explain(error, file) from error


def described(skill: Skill, document: Document, hint: str) -> Skill:

    return replace(
        skill,
        standing=replace(skill.standing, rule=bool(document.rule)),
        description=shorten(document.description, 1024),
        rule=document.rule,
        keywords=index(skill.name, document.description, document.occasion, hint),
        problem="",
    )


def _clear_staged(home: Home) -> None:
    """What is still there was never committed: it is a copy of what somebody meant to add."""
    if (staged := home.skills / ".staged").exists():
        shutil.rmtree(staged, ignore_errors=True)


def _survey(store: Store) -> bool:
    """Reads only the skills whose files have been touched. Returns whether it got to the end."""
    adopting, pause_at = store.database.is_adopting, 0.0
    query = "SELECT name, state, members, stamp FROM skills JOIN texts USING (name) WHERE present"
    known = {name: rest for name, *rest in store.database.execute(query)}
    bases = {tier: str(store.home.folder(tier)) for tier in Tier}
    for name, tiers in _places(store).items():
        state, paths, seen = known.pop(name, ("", "", ""))
        tier = tiers[0] if len(tiers) == 1 or state not in tiers else Tier(state)
        for other in tiers:
            if other is not tier:
                store.strays[store.home.folder(other, name)] = (
                    f"The copy in .{tier} is the one in use. Rename or delete one of them."
                )
        if not (
            state == tier and seen and seen == stamp(f"{bases[tier]}/{name}", paths.split("\n"))
        ):
            _examine(store, name, tier, adopting)
            if not state:  # Timed from the first new one, so that every pass gets well ahead.
                pause_at = pause_at or time.monotonic() + _SECONDS_BETWEEN_SAVES
                if time.monotonic() >= pause_at:
                    return False
    for name in known:
        store.database.execute("UPDATE texts SET present = 0 WHERE name = ?", (name,))
    if adopting:
        store.database.is_adopting = False
    return True


def _places(store: Store) -> dict[str, list[Tier]]:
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


def _examine(store: Store, name: str, tier: Tier, adopting: bool) -> None:
    folder = store.home.folder(tier, name)
    earlier = next(iter(load_skills(store.database, store.pins, "name = ?", name)), None)
    skill = earlier or as_its_verdict_left_it(
        Skill(name, _inherited_standing(store, name, folder)), folder
    )
    skill = replace(skill, standing=replace(skill.standing, tier=tier))
    paths, seen, digest = [], "", ""
    try:
        paths = members(folder)
        seen = stamp(str(folder), paths)  # Before reading, so that an edit meanwhile shows later.
        content = read_folder(folder, paths)
        digest = content.digest
        if digest != skill.digest or skill.problem or not skill.keywords:
            document = content.checked(folder / SKILL_FILE)
            skill = described(skill, document, sidecar(folder, HINT_FILE))
    except BadInput as error:
        skill = replace(skill, problem=one_line(f"{error.problem} {error.fix}"))
    except OSError as error:
        skill = replace(skill, problem=one_line(f"Cannot read {folder}: {error.strerror}."))
    skill = replace(skill, digest=digest or skill.digest)
    if earlier and earlier.tier is not tier:
        moved = replace(skill.standing, proposed_at=store.now, held_from=None)
        skill = replace(skill, standing=moved)
        store.note_move(skill, earlier.tier, "its folder was moved by hand", {})
    save_skill(store.database, skill)
    store.database.execute(
        "UPDATE texts SET members = ?, stamp = ? WHERE name = ?", ("\n".join(paths), seen, name)
    )
    if earlier:
        from_outside = earlier.digest != skill.digest or RANK[tier] > RANK[earlier.tier]
    else:
        from_outside = not adopting and tier in ACTIVE
    if from_outside:
        store.apply(skill, Cause.EDITED, {"digest": skill.digest[:16]})


def _inherited_standing(store: Store, name: str, folder: Path) -> Standing:
    """From compounded's row, if there is one. It tells a proposal's age by the files' dates."""
    row = store.database.execute("SELECT * FROM skills WHERE name = ?", (name,)).fetchone()
    dates = [store.now]
    with suppress(OSError):
        dates += [int(path.stat().st_mtime) for path in (folder, folder / SKILL_FILE)]
    pinned = name in store.pins
    if row is None:
        return Standing(proposed_at=min(dates), pinned=pinned)
    return Standing(
        proposed_at=max(min(*dates, row["proposed_at"]), row["last_demoted_at"] or 0),
        uses=row["use_count"],
        streak=row["clean_uses_since_correction"],
        corrections=row["correction_count"],
        pinned=pinned,
    )


def _expire(store: Store) -> None:
    oldest = store.now - store.home.settings.proposal_ttl_days * DAY
    for skill in store.skills("state = 'proposed' AND rule = '' AND proposed_at <= ?", oldest):
        if not skill.standing.pinned:
            store.apply(skill, Cause.TIME, {})


# A pass that was held to today's rule has its confidence among its evidence.
_UNCHECKED_PASS = """
    name IN (SELECT skill_name FROM events AS pass WHERE event_type = 'passed'
        AND ifnull(detail, '') NOT LIKE '%"confidence":%' AND NOT EXISTS (
            SELECT 1 FROM events WHERE skill_name = pass.skill_name AND timestamp >= pass.timestamp
            AND id > pass.id AND event_type IN ('approved', 'passed', 'proposed')))
"""


def review_earlier_passes(store: Store) -> None:
    for skill in store.skills(f"state IN {tuple(map(str, ACTIVE))} AND {_UNCHECKED_PASS}"):
        if (passed := store.admitting_pass(skill)) is None:
            continue
        if skill.project is None:
            save_skill(store.database, skill := replace(skill, project=UNPLACED, confined=True))
        if not skill.standing.pinned and (doubt := _doubt(store.folder(skill), skill)):
            evidence = {"reason": doubt, "verdict": passed.detail.get("verdict")}
            store.apply(skill, Cause.DOUBTED, evidence)


def as_its_verdict_left_it(skill: Skill, folder: Path) -> Skill:
    """For a folder that the database does not know, as after that was lost."""
    project = _saved_verdict(folder).get("project")
    return replace(skill, project=project, confined=True) if isinstance(project, str) else skill


def _doubt(folder: Path, skill: Skill) -> str | None:

    try:
        return doubt_about(verdict_from(_saved_verdict(folder)), skill.name, skill.description)
    except InvalidAnswer:
        return "its verdict is no longer there"


def _saved_verdict(folder: Path) -> dict[str, object]:
    with suppress(ValueError, OSError):
        if isinstance(saved := json.loads(sidecar(folder, VERDICT_FILE)), dict):
            return saved
    return {}
