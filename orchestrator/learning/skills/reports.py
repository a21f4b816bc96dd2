"""What the store says of itself. Each type is the JSON of a `skills` command, or a part of it."""

import math
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from orchestrator.core.secrets import mask_outside_a_run
from orchestrator.core.text import count
from orchestrator.learning.skills import ladder, selection
from orchestrator.learning.skills.database import Evidence, Skill, SkillEvent
from orchestrator.learning.skills.folder import REASON_FILE, SKILL_FILE, sidecar
from orchestrator.learning.skills.home import SkillHome
from orchestrator.learning.skills.ladder import ACTIVE, Tier
from orchestrator.learning.skills.selection import SkillExcerpt
from orchestrator.learning.skills.store import SkillChange, SkillStore
from orchestrator.system.errors import BadInput

_MOST_LISTED = 10


class SkillReport(Struct, frozen=True):
    name: str
    tier: Tier
    uses: int
    pinned: bool
    kind: str
    description: str
    streak: int
    corrections: int
    project: str | None
    confined: bool
    changed: bool
    path: str


class ChangeReport(SkillReport, frozen=True):
    before: Tier | None = field(name="from")
    why: str | None
    recorded: bool


class OutlookReport(SkillReport, frozen=True):
    """With what would move the skill next, and whether that is near."""

    next: str
    about_to_move: bool
    uses_to_climb: int | None
    expires_at: float | None


class RuleReport(SkillReport, frozen=True):
    text: str


class ProcedureReport(SkillReport, frozen=True):
    text: str
    cut: bool
    named: bool


class EventReport(Struct, frozen=True):
    event: str
    at: int
    evidence: Evidence


class FullSkillReport(SkillReport, frozen=True):
    loadable: bool
    text: str
    history: list[EventReport]


class MoveReport(Struct, frozen=True):
    name: str
    at: int
    before: str | None = field(name="from")
    to: str | None
    why: str


class RejectedSkill(Struct, frozen=True):
    name: str
    at: int | None
    why: str


class BrokenSkill(Struct, frozen=True):
    name: str
    path: str
    problem: str


class UserFileReport(Struct, frozen=True):
    path: str
    characters: int
    limit: int
    cut: bool
    problem: str | None


class UserFileText(UserFileReport, frozen=True):
    text: str


class StoreReport(Struct, frozen=True):
    skills: list[SkillReport]
    counts: dict[Tier, int]
    home: str
    user_md: UserFileReport
    moves: list[MoveReport]
    rejections: list[RejectedSkill]
    broken: list[BrokenSkill]


class LadderReport(Struct, frozen=True):
    skills: list[OutlookReport]
    broken: list[BrokenSkill]


class SkillsAtStart(Struct, frozen=True):
    user_md: UserFileText
    rules: list[RuleReport]
    rules_left_out: int
    procedures: list[SkillReport]
    procedures_left_out: int
    unasked_left_out: int
    changed: list[str]
    broken: list[BrokenSkill]


class SkillsForPrompt(Struct, frozen=True):
    skills: list[ProcedureReport]
    rules: list[RuleReport]


def status(store: SkillStore) -> StoreReport:
    home, skills = store.home, store.sound_skills()
    tiers, moves = Counter(skill.tier for skill in skills), store.moves()
    when = {move.name: move.at for move in moves if move.kind == "rejected"}
    rejected = [skill for skill in skills if skill.tier is Tier.REJECTED]
    rejected.sort(key=lambda skill: -when.get(skill.name, 0))
    return StoreReport(
        skills=[of_skill(home, skill) for skill in skills],
        counts={tier: tiers[tier] for tier in Tier},
        home=str(home.path),
        user_md=_user_file(home)[0],
        moves=[of_move(move) for move in reversed(moves[-_MOST_LISTED:])],
        rejections=[
            RejectedSkill(
                skill.name, when.get(skill.name), sidecar(store.folder(skill), REASON_FILE)
            )
            for skill in rejected[:_MOST_LISTED]
        ],
        broken=broken(store),
    )


def trust_status(store: SkillStore) -> LadderReport:
    skills = sorted(store.sound_skills(), key=lambda skill: -ladder.RANK[skill.tier])
    return LadderReport([_outlook(store, skill) for skill in skills], broken(store))


def at_start(store: SkillStore, skills: Sequence[Skill]) -> SkillsAtStart:
    """What an interactive session gets when it starts."""
    home, rules = store.home, selection.rules(skills)
    procedures = selection.ranked([skill for skill in skills if not skill.rule], "", False)
    listed = selection.listing(procedures)
    names = {each.skill.name for each in listed}
    left_out = [skill for skill in procedures if skill.name not in names]
    user_file, text = _user_file(home)
    return SkillsAtStart(
        user_md=UserFileText(**asdict(user_file), text=text),
        rules=[_of_rule(home, rule) for rule in rules],
        rules_left_out=len(skills) - len(procedures) - len(rules),
        procedures=[replace(of_skill(home, each.skill), description=each.text) for each in listed],
        procedures_left_out=len(left_out),
        unasked_left_out=sum(skill.tier is not Tier.VERIFIED for skill in left_out),
        changed=[skill.name for skill in skills if skill.standing.held_from][:_MOST_LISTED],
        broken=broken(store)[:_MOST_LISTED],
    )


def for_prompt(store: SkillStore, skills: Sequence[Skill], prompt: str) -> SkillsForPrompt:
    """What an interactive session gets for one prompt."""
    home, named = store.home, selection.names_in(prompt)
    procedures = [
        ProcedureReport(
            **asdict(of_skill(home, each.skill)),
            text=each.text,
            cut=each.cut,
            named=each.skill.name in named,
        )
        for each in selection.bodies(store, selection.procedures(skills, prompt, named))
    ]
    fitting = selection.ranked([skill for skill in skills if skill.rule], prompt)
    rules = selection.rules(fitting[: selection.MOST_RELEVANT], prompt)
    return SkillsForPrompt(procedures, [_of_rule(home, rule) for rule in rules])


def in_full(store: SkillStore, skill: Skill, text: str, loadable: bool) -> FullSkillReport:
    history = [
        EventReport(event.kind, event.at, event.detail) for event in store.history(skill.name)
    ]
    return FullSkillReport(
        **asdict(of_skill(store.home, skill)), loadable=loadable, text=text, history=history
    )


def broken(store: SkillStore) -> list[BrokenSkill]:
    problems = {store.folder(skill): skill.problem for skill in store.skills() if skill.problem}
    problems |= {path: f"{path}: {why}" for path, why in store.strays.items()}
    return [BrokenSkill(path.name, str(path), why) for path, why in sorted(problems.items())]


def of_skill(home: SkillHome, skill: Skill) -> SkillReport:
    standing = skill.standing
    return SkillReport(
        name=skill.name,
        tier=skill.tier,
        uses=standing.uses,
        pinned=standing.pinned,
        kind="rule" if skill.rule else "procedure",
        description=skill.description,
        streak=standing.streak,
        corrections=standing.corrections,
        project=skill.project,
        confined=skill.confined,
        changed=standing.held_from is not None,
        path=str(home.folder(skill.tier, skill.name) / SKILL_FILE),
    )


def of_change(home: SkillHome, change: SkillChange) -> ChangeReport:
    return ChangeReport(
        **asdict(of_skill(home, change.skill)),
        before=change.before,
        why=change.why or None,
        recorded=change.recorded,
    )


def of_move(event: SkillEvent) -> MoveReport:
    """compounded's own events may lack any of the details."""
    detail = event.detail
    tier = detail.get("to") or (event.kind if event.kind in ladder.RANK else None)
    why = detail.get("why") or detail.get("reason") or detail.get("reason_text") or event.kind
    return MoveReport(event.name, event.at, detail.get("from"), tier, str(why))


def _of_rule(home: SkillHome, rule: SkillExcerpt) -> RuleReport:
    return RuleReport(**asdict(of_skill(home, rule.skill)), text=rule.text)


def _user_file(home: SkillHome) -> tuple[UserFileReport, str]:
    """The facts of USER.md, and as much of its text as a session gets."""
    limit = home.settings.user_char_limit
    try:
        text, problem = mask_outside_a_run(home.user_text(), home.path), None
    except BadInput as error:
        text, problem = "", error.with_fix
    report = UserFileReport(str(home.user_file), len(text), limit, len(text) > limit, problem)
    return report, text[:limit]


def _outlook(store: SkillStore, skill: Skill) -> OutlookReport:
    standing = store.with_corrections(skill).standing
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
    return OutlookReport(
        **asdict(of_skill(store.home, skill)),
        next="; ".join(notes),
        about_to_move=near,
        uses_to_climb=lacking,
        expires_at=end,
    )
