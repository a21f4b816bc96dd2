"""Gives a run the skills that fit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from orchestrator.learning.skills import reports, selection
from orchestrator.learning.skills.home import find_home
from orchestrator.learning.skills.opening import open_store
from orchestrator.run.loop.run import Run
from orchestrator.state.task import Task
from orchestrator.system.errors import CompoundError
from orchestrator.system.project import Notify
from orchestrator.system.resources import render

_MOST_LISTED, _MOST_WARNINGS = 10, 5


@dataclass(frozen=True)
class Offer:
    text: str = ""
    """A section of the prompt, with its heading."""
    tiers: dict[str, str] = field(default_factory=dict)
    """Of each skill in it, by name."""


def for_planning(run: Run, topic: str) -> Offer:
    return _offer(run, topic, (), planning=True)


def for_task(run: Run, task: Task) -> Offer:
    topic = "\n".join([task.title, task.description, *task.criteria])
    return _offer(run, topic, skill_names(task.skills), planning=False)


def _offer(run: Run, topic: str, asked: Sequence[str], planning: bool) -> Offer:
    with carrying_on(run):
        if (home := find_home()).is_empty():
            return Offer()
        with open_store(home, evidence=evidence_of(run)) as store:
            skills = selection.loadable(store, lambda: run.identity)
            named = [*asked, *selection.names_in(topic)]
            # An edited rule would reach every task, with nobody there to have read it.
            rules = selection.rules([s for s in skills if not s.standing.held_from], topic)
            procedures = selection.bodies(store, selection.procedures(skills, topic, named))
            broken = reports.broken(store)
        listed = []
        if planning:
            fitting = selection.ranked([skill for skill in skills if not skill.rule], topic)
            listed = selection.listing(fitting[:_MOST_LISTED])
        tiers = {each.skill.name: str(each.skill.tier) for each in (*rules, *procedures, *listed)}
        for skill in broken[:_MOST_WARNINGS]:
            _tell_once(run.project.notify, f"A skill is left out. {skill.problem}")
        for name in [s.name for s in skills if s.rule and s.standing.held_from][:_MOST_WARNINGS]:
            _tell_once(
                run.project.notify,
                f"The rule {name} is left out, since it was written or edited by hand. "
                f"To let it in: compound skills approve {name}",
            )
        for name in (name for name in asked if name not in tiers):
            _tell_once(
                run.project.notify, f"The plan names the skill {name}, which cannot load here."
            )
        if tiers:
            parts = {"rules": rules, "procedures": procedures, "listed": listed}
            return Offer(
                render(
                    "run/loop/skills", planning=planning, named=named, home=home, **parts
                ).strip(),
                tiers,
            )
    return Offer()


def evidence_of(run: Run) -> dict[str, str]:
    return {"run": run.journal.folder.name}


def skill_names(written: Iterable[str]) -> list[str]:
    """An agent may quote a name, or put several into one tag."""
    parts = (part for text in written for part in re.split(r"[,;]", text.lower()))
    return list(dict.fromkeys(filter(None, (part.strip(" `'\"") for part in parts))))


@contextmanager
def carrying_on(run: Run) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever state the store is in, it is no reason to lose a night.
        said = f"{error.problem} {error.fix}" if isinstance(error, CompoundError) else repr(error)
        _tell_once(run.project.notify, f"The run goes on despite trouble with skills. {said}")


@cache
def _tell_once(notify: Notify, message: str) -> None:
    notify(message)
