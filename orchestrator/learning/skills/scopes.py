"""Keeps what no person approved to the project where it was verified.

`record_verdict` sees to that for a new pass. This is for stores and archives that are older.
"""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.learning.skills.folder import VERDICT_FILE, sidecar
from orchestrator.learning.skills.ladder import ACTIVE, Cause, Tier
from orchestrator.learning.skills.records import Skill, SkillEvent, save_skill
from orchestrator.learning.skills.store import Store
from orchestrator.system.errors import InvalidAnswer

if TYPE_CHECKING:
    from orchestrator.state.provenance import Provenance
    from orchestrator.system.identity import Identity

UNPLACED = "unknown"
"""The project of a skill that was verified somewhere, until that project shows itself."""
# A pass that was held to today's rule has its confidence among its evidence.
_UNCHECKED_PASS = """
    name IN (SELECT skill_name FROM events AS pass WHERE event_type = 'passed'
        AND ifnull(detail, '') NOT LIKE '%"confidence":%' AND NOT EXISTS (
            SELECT 1 FROM events WHERE skill_name = pass.skill_name AND timestamp >= pass.timestamp
            AND id > pass.id AND event_type IN ('approved', 'passed', 'proposed')))
"""


def review_earlier_passes(store: Store) -> None:
    for skill in store.skills(f"state IN {tuple(map(str, ACTIVE))} AND {_UNCHECKED_PASS}"):
        if (passed := _admitting_pass(store, skill)) is None:
            continue
        if skill.project is None:
            save_skill(store.database, skill := replace(skill, project=UNPLACED, confined=True))
        if not skill.standing.pinned and (doubt := _doubt(store.folder(skill), skill)):
            evidence = {"reason": doubt, "verdict": passed.detail.get("verdict")}
            store.apply(skill, Cause.DOUBTED, evidence)


def take_over(store: Store, skills: list[Skill], here: "Identity") -> list[Skill]:
    """Gives the checkout's label to those of its skills that have none, and returns all."""
    checkout = here.checkout
    if not (checkout and any(skill.project in (checkout.first, UNPLACED) for skill in skills)):
        return skills
    from orchestrator.state.provenance import Provenance

    provenance = Provenance(checkout)

    def placed(skill: Skill) -> Skill:
        if skill.project == UNPLACED:
            passed = _admitting_pass(store, skill)
            is_ours = passed is not None and _happened_here(passed, provenance)
        elif is_ours := skill.project == checkout.first:
            runs = [event.detail.get("run") for event in store.history(skill.name)]
            # Later runs may be a sibling's, which loaded it only because they shared a name.
            is_ours = not provenance.is_anothers([str(run) for run in runs if run][:1])
        if is_ours:
            save_skill(store.database, skill := replace(skill, project=here.label))
        return skill

    return list(map(placed, skills))


def as_its_verdict_left_it(skill: Skill, folder: Path) -> Skill:
    """For a folder that the database does not know, as after that was lost."""
    project = _saved_verdict(folder).get("project")
    return replace(skill, project=project, confined=True) if isinstance(project, str) else skill


def _admitting_pass(store: Store, skill: Skill) -> SkillEvent | None:
    """None where a person has let it in since."""
    found = None
    for event in store.history(skill.name):
        lifted = event.detail.get("from") in (Tier.PROPOSED, Tier.REJECTED)
        if event.kind == Cause.PASSED:
            found = event
        elif lifted and str(event.detail.get("why")).startswith("a person"):
            found = None
    return found


def _happened_here(passed: SkillEvent, provenance: "Provenance") -> bool:
    if provenance.verified_by_hand(passed.name, passed.at):
        return True
    run, commit = passed.detail.get("against_run"), passed.detail.get("against_commit")
    # Only a run's commit is surely one project's: any other may be its starter's.
    if not run:
        return False
    made = provenance.made_run(str(run))
    return bool(commit and provenance.has_commit(str(commit))) if made is None else made


def _doubt(folder: Path, skill: Skill) -> str | None:
    from orchestrator.learning.skills.verdicts import doubt_about, verdict_from

    try:
        return doubt_about(verdict_from(_saved_verdict(folder)), skill.name, skill.description)
    except InvalidAnswer:
        return "its verdict is no longer there"


def _saved_verdict(folder: Path) -> dict[str, object]:
    with suppress(ValueError, OSError):
        if isinstance(saved := json.loads(sidecar(folder, VERDICT_FILE)), dict):
            return saved
    return {}
