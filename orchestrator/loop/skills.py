"""Gives a run the skills that fit, and tells the store what came of them."""

from dataclasses import dataclass, field

from orchestrator.loop.run import Run
from orchestrator.plan import Task


@dataclass(frozen=True)
class Offer:
    text: str = ""
    """A section of the prompt, with its heading."""
    tiers: dict[str, str] = field(default_factory=dict)
    """Of each skill in it, by name."""


def for_planning(run: Run, topic: str) -> Offer:
    return Offer()


def for_task(run: Run, task: Task) -> Offer:
    return Offer()


def learn_from_run(run: Run) -> None:
    """After the last verification. A resumed run does it again."""
