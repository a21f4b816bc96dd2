"""What the runs of one command share: the forge, the starting point, and one budget."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from orchestrator.adapters.forge.protocol import Forge
from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.working_time import working_time
from orchestrator.run.loop.money import Money
from orchestrator.run.loop.run import Run, running
from orchestrator.state.history import Event, Spent
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.config import Config
from orchestrator.system.project import Project

NIGHT_SECONDS = 12 * 3600


@dataclass
class Night:
    project: Project
    journals: Journals
    remote: Remote | None
    forge: Forge | None
    base: str
    spent: Spent = field(default_factory=Spent)
    """Its iterations and time."""
    money: Money = field(init=False)
    name: str | None = None

    def __post_init__(self) -> None:
        self.money = Money(self.project.config.max_cost_usd)

    def go_on_as(self, name: str) -> None:
        """What earlier commands spent tonight under this name counts, in whichever journal."""
        self.name, since = name, time.time() - NIGHT_SECONDS
        for journal in self.journals.newest_first():
            if journal.history.last_event_at < since:
                break
            charges = journal.history.total.charges.values()
            self.money.count(c for c in charges if c.night == name and c.at >= since)

    @property
    def left(self) -> Config:
        """The config, with the time and iterations that remain for the next run."""
        config, spent = self.project.config, self.spent
        return replace(
            config,
            max_minutes=round(config.max_minutes - spent.seconds / 60, 6),
            max_iterations=config.max_iterations - spent.iterations,
        )

    @property
    def used_up(self) -> str | None:
        """The key of the limit that leaves no room for another run."""
        left = self.left
        limits = {
            "maxCostUsd": self.money.affords(self.money.dearest_usd(left.tool)),
            "maxMinutes": left.max_minutes > 0,
            "maxIterations": left.max_iterations > 0,
        }
        return next((key for key, has_room in limits.items() if not has_room), None)

    @contextmanager
    def running(
        self, journal: Journal, command: str, config: Config | None = None, **details: object
    ) -> Iterator[Run]:
        details["night"] = self.name
        project = replace(self.project, config=config or self.left)
        began = working_time()
        with running(project, journal, command, self.money, **details) as run:
            if command != "prove":  # That calls no agent.
                run.announce_bounds()
            try:
                yield run
            finally:  # A run may go on in an earlier one's journal.
                for used in {journal, run.journal}:
                    self.charge(used.last_sitting())
                self.charge([], working_time() - began)
                self.money.inherit(())

    def charge(self, events: list[Event], seconds: float = 0) -> None:
        self.spent.seconds += seconds
        for event in events:
            self.spent.charge(event)
