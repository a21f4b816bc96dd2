"""What an interactive session gets: at its start, and for a prompt."""

from collections.abc import Sequence

from orchestrator.learning.skills import selection
from orchestrator.learning.skills.ladder import Tier
from orchestrator.learning.skills.records import Skill
from orchestrator.learning.skills.reports import Json, broken, of_skill, user_md
from orchestrator.learning.skills.store import Store


def at_start(store: Store, skills: Sequence[Skill]) -> Json:
    home, rules = store.home, selection.rules(skills)
    procedures = selection.ranked([skill for skill in skills if not skill.rule], "", False)
    listed = selection.listing(procedures)
    names = {each.skill.name for each in listed}
    left_out = [skill for skill in procedures if skill.name not in names]
    return {
        "user_md": user_md(home),
        "rules": [of_skill(home, rule.skill) | {"text": rule.text} for rule in rules],
        "rules_left_out": len(skills) - len(procedures) - len(rules),
        "procedures": [of_skill(home, each.skill) | {"description": each.text} for each in listed],
        "procedures_left_out": len(left_out),
        "unasked_left_out": sum(skill.tier is not Tier.VERIFIED for skill in left_out),
        "changed": [skill.name for skill in skills if skill.standing.held_from][:10],
        "broken": broken(store)[:10],
    }


def for_prompt(store: Store, skills: Sequence[Skill], prompt: str) -> Json:
    named = selection.names_in(prompt)
    excerpts = selection.bodies(store, selection.procedures(skills, prompt, named))
    fitting_rules = selection.ranked([skill for skill in skills if skill.rule], prompt)
    return {
        "skills": [
            of_skill(store.home, each.skill)
            | {"text": each.text, "cut": each.cut, "named": each.skill.name in named}
            for each in excerpts
        ],
        "rules": [
            of_skill(store.home, rule.skill) | {"text": rule.text}
            for rule in selection.rules(fitting_rules[: selection.MOST_RELEVANT], prompt)
        ],
    }
