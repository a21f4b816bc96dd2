"""Chooses the few skills that go into a prompt, within a fixed size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.document import parse
from orchestrator.learning.skills.ladder import ACTIVE, RANK, Tier
from orchestrator.learning.skills.records import Skill
from orchestrator.learning.skills.relevance import scores
from orchestrator.learning.skills.scopes import take_over
from orchestrator.learning.skills.store import Store
from orchestrator.system.errors import BadInput

if TYPE_CHECKING:
    from orchestrator.system.identity import Identity

RULES_CHARACTERS = 3000
PROCEDURES_CHARACTERS = 9000
LISTING_CHARACTERS = 3000
MOST_RELEVANT, MOST_NAMED = 3, 8
_LONGEST_RULE, _LONGEST_PROCEDURE, _LONGEST_DESCRIPTION = 1000, 6000, 200
_SHORTEST_PROCEDURE = 1000
_LINE_OVERHEAD = 20
_TIER_WEIGHT = {Tier.VERIFIED: 1.0, Tier.TRUSTED: 1.15, Tier.AUTONOMOUS: 1.3}
_LEAST_OF_BEST = 0.3


@dataclass(frozen=True)
class Excerpt:
    skill: Skill
    text: str
    cut: bool = False
    has_files: bool = False


def loadable(store: Store, here: Callable[[], "Identity"]) -> list[Skill]:
    return in_scope(
        store, store.skills(f"state IN {tuple(map(str, ACTIVE))} AND problem = ''"), here
    )


def in_scope(store: Store, skills: list[Skill], here: Callable[[], "Identity"]) -> list[Skill]:
    """`here` is asked only if some skill belongs to a project."""
    if not any(skill.project for skill in skills):
        return skills
    skills = take_over(store, skills, identity := here())
    return [skill for skill in skills if not skill.project or identity.owns(skill.project)]


def ranked(skills: Sequence[Skill], topic: str, only_fitting: bool = True) -> list[Skill]:
    """By relevance, weighted by tier; then by tier, a project's own skills first, and by uses."""
    fits = scores(topic, [skill.keywords for skill in skills])
    least = max(fits, default=0) * _LEAST_OF_BEST
    order = [
        (
            -fit * _TIER_WEIGHT[skill.tier],
            -RANK[skill.tier],
            not skill.project,
            -skill.standing.uses,
            at,
        )
        for at, (skill, fit) in enumerate(zip(skills, fits, strict=True))
        if fit > least or not only_fitting
    ]
    return [skills[place[-1]] for place in sorted(order)]


def rules(skills: Sequence[Skill], topic: str = "") -> list[Excerpt]:
    """Every rule, as far as there is room."""
    best_first = ranked([skill for skill in skills if skill.rule], topic, only_fitting=False)
    return _lines(best_first, lambda skill: skill.rule, _LONGEST_RULE, RULES_CHARACTERS)


def listing(procedures: Sequence[Skill]) -> list[Excerpt]:
    """Their descriptions, for a reader who can then ask for one by name."""
    return _lines(
        procedures, lambda skill: skill.description, _LONGEST_DESCRIPTION, LISTING_CHARACTERS
    )


def names_in(text: str) -> list[str]:
    """A name of one word is too likely to be just a word."""
    words = (word.strip("`'\".,:;!?()/") for word in text.lower().split())
    return [word for word in words if "-" in word]


def procedures(skills: Sequence[Skill], topic: str, named: Sequence[str] = ()) -> list[Skill]:
    """Those that are named, and then the most relevant of the ones that may load unasked."""
    by_name = {skill.name: skill for skill in skills if not skill.rule}
    asked = [by_name.pop(name) for name in named if name in by_name][:MOST_NAMED]
    unasked = [skill for skill in by_name.values() if skill.tier is not Tier.VERIFIED]
    return [*asked, *ranked(unasked, topic)[: min(MOST_RELEVANT, MOST_NAMED - len(asked))]]


def bodies(store: Store, chosen: Sequence[Skill]) -> list[Excerpt]:
    """Each leaves room for the beginning of those after it."""
    excerpts, room = [], PROCEDURES_CHARACTERS
    for number, skill in enumerate(chosen, 1):
        try:
            content = store.content(skill)
        except BadInput:  # It is being edited this very moment.
            continue
        body = parse(content.text, skill.name).body
        limit = min(_LONGEST_PROCEDURE, room - _SHORTEST_PROCEDURE * (len(chosen) - number))
        excerpts.append(
            Excerpt(skill, shorten(body, limit), len(body) > limit, bool(content.others))
        )
        room -= len(excerpts[-1].text)
    return excerpts


def _lines(
    skills: Sequence[Skill], text_of: Callable[[Skill], str], longest: int, room: int
) -> list[Excerpt]:
    lines = []
    for skill in skills:
        text = one_line(text_of(skill))
        size = len(skill.name) + min(len(text), longest) + _LINE_OVERHEAD
        if size <= room:
            room -= size
            lines.append(Excerpt(skill, shorten(text, longest), len(text) > longest))
        if room < 3 * _LINE_OVERHEAD:
            break
    return lines
