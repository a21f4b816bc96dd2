"""Chooses the few skills that go into a prompt: by project, by shared words, and within a size."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.database import UNPLACED, Skill, SkillEvent
from orchestrator.learning.skills.folder import parse
from orchestrator.learning.skills.ladder import ACTIVE, RANK, Tier
from orchestrator.learning.skills.store import SkillStore
from orchestrator.learning.words import COMMON, asked, stem
from orchestrator.state.provenance import Provenance
from orchestrator.system.errors import BadInput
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
_MOST_CHARACTERS = 20_000
_LONGEST_STEM = 8  # Enough to tell long words apart, and "transcribe" meets "transcription".
_LEAST_SHARE = 0.15
# Nearly every task and every skill's description has some of these.
_WORDS_OF_ANY_TASK = """
    add again agent change code create done file fix get like make never new out project run same
    set skill such task up update user want whenever without work write
"""


@dataclass(frozen=True)
class SkillExcerpt:
    skill: Skill
    text: str
    cut: bool = False
    has_files: bool = False


def loadable(store: SkillStore, here: Callable[[], Identity]) -> list[Skill]:
    return in_scope(store, [skill for skill in store.sound_skills() if skill.tier in ACTIVE], here)


def in_scope(store: SkillStore, skills: list[Skill], here: Callable[[], Identity]) -> list[Skill]:
    """`here` is asked only if some skill belongs to a project."""
    if not any(skill.project for skill in skills):
        return skills
    skills = _take_over(store, skills, identity := here())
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


def rules(skills: Sequence[Skill], topic: str = "") -> list[SkillExcerpt]:
    """Every rule, as far as there is room."""
    best_first = ranked([skill for skill in skills if skill.rule], topic, only_fitting=False)
    return _lines(best_first, lambda skill: skill.rule, _LONGEST_RULE, RULES_CHARACTERS)


def listing(procedures: Sequence[Skill]) -> list[SkillExcerpt]:
    """Their descriptions, for a reader who can then ask for one by name."""
    return _lines(
        procedures, lambda skill: skill.description, _LONGEST_DESCRIPTION, LISTING_CHARACTERS
    )


def names_in(text: str) -> list[str]:
    """The hyphenated words. A name of one word is too likely to be meant as just a word."""
    words = (word.strip("`'\".,:;!?()/") for word in text.lower().split())
    return [word for word in words if "-" in word]


def procedures(skills: Sequence[Skill], topic: str, named: Sequence[str] = ()) -> list[Skill]:
    """Those that are named, and then the most relevant of the ones that may load unasked."""
    by_name = {skill.name: skill for skill in skills if not skill.rule}
    asked = [by_name.pop(name) for name in named if name in by_name][:MOST_NAMED]
    unasked = [skill for skill in by_name.values() if skill.tier is not Tier.VERIFIED]
    return [*asked, *ranked(unasked, topic)[: min(MOST_RELEVANT, MOST_NAMED - len(asked))]]


def bodies(store: SkillStore, chosen: Sequence[Skill]) -> list[SkillExcerpt]:
    """Their texts, cut so that each leaves room for the beginning of those after it."""
    excerpts, room = [], PROCEDURES_CHARACTERS
    for number, skill in enumerate(chosen, 1):
        try:
            content = store.content(skill)
        except BadInput:  # It is being edited this very moment.
            continue
        body = parse(content.text, skill.name).body
        limit = min(_LONGEST_PROCEDURE, room - _SHORTEST_PROCEDURE * (len(chosen) - number))
        excerpts.append(
            SkillExcerpt(skill, shorten(body, limit), len(body) > limit, bool(content.others))
        )
        room -= len(excerpts[-1].text)
    return excerpts


def index(name: str, *about: str) -> str:
    """What is stored of a skill: the words of its name, a slash, and its other words."""
    named = _keywords(name)
    others = _keywords(" ".join(text[:1000] for text in about)) - named
    return " ".join([*sorted(named), "/", *sorted(others)])


def scores(topic: str, indexes: Sequence[str]) -> list[float]:
    """0 for a skill that does not fit. Rare words count more, and those of the name twice."""
    wanted = _keywords(topic)
    shared = [wanted.intersection(each.split()) for each in indexes]
    holders = Counter(word for words in shared for word in words)
    weight = {word: math.log(1 + len(indexes) / number) for word, number in holders.items()}

    def score(words: set[str], stored: str) -> float:
        name = stored.partition("/")[0].split()
        in_name, size = words.intersection(name), stored.count(" ")
        enough = len(words) >= _LEAST_SHARE * min(size, len(wanted)) or 2 * len(in_name) > len(name)
        if len(words) + len(in_name) < 2 or not enough:
            return 0
        return math.fsum(weight[word] for word in (*words, *in_name)) / math.sqrt(size + 10)

    return [score(words, stored) for words, stored in zip(shared, indexes, strict=True)]


def _keywords(text: str) -> set[str]:
    # In lower case "GitHub" stays one word. With its parts, it alone would make a skill fit.
    words = asked(text[:_MOST_CHARACTERS].casefold().replace("_", " "))
    common = set(map(stem, [*COMMON, *_WORDS_OF_ANY_TASK.split()]))
    telling = (word for word in words if len(word) > 1 and not word.isdigit())
    return {word[:_LONGEST_STEM] for word in telling if word not in common}


def _lines(
    skills: Sequence[Skill], text_of: Callable[[Skill], str], longest: int, room: int
) -> list[SkillExcerpt]:
    lines = []
    for skill in skills:
        text = one_line(text_of(skill))
        size = len(skill.name) + min(len(text), longest) + _LINE_OVERHEAD
        if size <= room:
            room -= size
            lines.append(SkillExcerpt(skill, shorten(text, longest), len(text) > longest))
    return lines


def _take_over(store: SkillStore, skills: list[Skill], here: Identity) -> list[Skill]:
    """Gives the checkout's label to those of its skills that lack one, and returns them all.

    Such a skill is either unplaced, or is known only by a first commit, which projects can share.
    """
    checkout = here.checkout
    if not (checkout and any(skill.project in (checkout.first, UNPLACED) for skill in skills)):
        return skills
    provenance = Provenance(checkout)

    def placed(skill: Skill) -> Skill:
        if skill.project == UNPLACED:
            passed = store.admitting_pass(skill)
            is_ours = passed is not None and _happened_here(passed, provenance)
        elif is_ours := skill.project == checkout.first:
            runs = [event.detail.get("run") for event in store.history(skill.name)]
            # Later runs may be a sibling's, which loaded it only because they shared a name.
            is_ours = not provenance.is_anothers([str(run) for run in runs if run][:1])
        if is_ours:
            store.database.save(skill := replace(skill, project=here.label))
        return skill

    return list(map(placed, skills))


def _happened_here(passed: SkillEvent, provenance: Provenance) -> bool:
    if provenance.verified_by_hand(passed.name, passed.at):
        return True
    run, commit = passed.detail.get("against_run"), passed.detail.get("against_commit")
    # Only a run's commit is surely one project's: any other may be its starter's.
    if not run:
        return False
    made = provenance.made_run(str(run))
    return bool(commit and provenance.has_commit(str(commit))) if made is None else made
