"""What the runs of one command share: the forge, the starting point, and one budget."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from orchestrator.config import Config
from orchestrator.forge.protocol import Forge
from orchestrator.forge.remote import Remote
from orchestrator.history import Event, Spent
from orchestrator.journal import Journal, Journals
from orchestrator.loop.run import Run, running
from orchestrator.project import Project
from orchestrator.session.working_time import working_time


@dataclass
class Night:
    project: Project
    journals: Journals
    remote: Remote | None
    forge: Forge | None
    base: str
    spent: Spent = field(default_factory=Spent)

    @property
    def left(self) -> Config:
        """The config, with the limits that remain for the next run."""
        config, spent = self.project.config, self.spent
        return replace(
            config,
            max_cost_usd=round(config.max_cost_usd - spent.cost_usd, 6),
            max_minutes=round(config.max_minutes - spent.seconds / 60, 6),
            max_iterations=config.max_iterations - spent.iterations,
        )

    @property
    def used_up(self) -> str | None:
        """The key of the limit that leaves no room for another run."""
        left = self.left
        limits = {
            "maxCostUsd": left.max_cost_usd,
            "maxMinutes": left.max_minutes,
            "maxIterations": left.max_iterations,
        }
        return next((key for key, room in limits.items() if room <= 0), None)

    @contextmanager
    def running(
        self, journal: Journal, command: str, config: Config | None = None, **details: object
    ) -> Iterator[Run]:
        project = replace(self.project, config=config or self.left)
        began = working_time()
        with running(project, journal, command, **details) as run:
            try:
                yield run
            finally:  # A run may go on in an earlier one's journal.
                for used in {journal, run.journal}:
                    self.charge(used.last_sitting())
                self.charge([], working_time() - began)

    def charge(self, events: list[Event], seconds: float = 0) -> None:
        self.spent.seconds += seconds
        for event in events:
            self.spent.charge(event)
