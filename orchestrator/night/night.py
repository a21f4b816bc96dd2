"""What the runs of one command share: the forge, the starting point, and one budget."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import msgspec

from orchestrator.adapters.forge.protocol import Forge
from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.working_time import working_time
from orchestrator.run.money import Money
from orchestrator.run.run import Run, running
from orchestrator.state.events import Event, Started
from orchestrator.state.history import Spent, iterations_of
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.config import Config
from orchestrator.system.project import Project

NIGHT_SECONDS = 12 * 3600
"""Runs this close together are one night's. Nights start 24 hours apart, and by default last 6."""


@dataclass
class Night:
    project: Project
    journals: Journals
    remote: Remote | None
    forge: Forge | None
    base: str
    spent: Spent = field(default_factory=Spent)
    """The iterations and time of its runs so far."""
    money: Money = field(init=False)
    name: str | None = None

    def __post_init__(self) -> None:
        self.money = Money(self.project.config.max_cost_usd)

    def go_on_as(self, name: str) -> None:
        """Names the night, and counts the money that earlier commands spent under that name."""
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
        self, journal: Journal, started: Started, config: Config | None = None
    ) -> Iterator[Run]:
        project = replace(self.project, config=config or self.left)
        began = working_time()
        started = msgspec.structs.replace(started, night=self.name)
        with running(project, journal, started, self.money) as run:
            if started.command != "prove":  # That calls no agent.
                run.announce_bounds()
            try:
                yield run
            finally:
                self.charge(journal.last_sitting(), working_time() - began)
                self.money.inherit(())

    def charge(self, events: list[Event], seconds: float) -> None:
        self.spent.seconds += seconds
        self.spent.iterations += sum(map(iterations_of, events))
