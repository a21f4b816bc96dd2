"""What the steps of one run share, and the limits that hold over them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from itertools import count

from orchestrator import __version__
from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.protocol import Agent
from orchestrator.core.working_time import working_time
from orchestrator.gate.baseline import Baseline, take_baseline
from orchestrator.gate.examiner import Examiner, out_of_time
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.workspace import Workspace, open_workspace
from orchestrator.gate.verdict import Outcome
from orchestrator.run.loop.bounds import bounds_in_words
from orchestrator.run.loop.money import Money
from orchestrator.run.loop.turns import Turns
from orchestrator.state.heartbeat import beating, seconds_beyond
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.system.errors import CompoundError, LimitReached
from orchestrator.system.identity import Identity, identify
from orchestrator.system.project import Project


@dataclass
class Run:
    workspace: Workspace
    journal: Journal
    command: str
    iterations: int | None = None
    """The N of `compound loop N`, in place of `maxIterations`."""
    hint: str = ""
    """For the tasks that are retried."""
    night_money: InitVar[Money | None] = None
    """Where it shares a limit with other runs."""
    money: Money = field(init=False)
    turns: Turns = field(init=False)
    _baseline: Baseline | None = None

    def __post_init__(self, night_money: Money | None) -> None:
        self.money = night_money or Money(self.project.config.max_cost_usd)
        self.turns = Turns(self.money.left_usd)

    @property
    def project(self) -> Project:
        return self.workspace.project

    @property
    def history(self) -> History:
        return self.journal.history

    @cached_property
    def identity(self) -> Identity:
        """An analysis alone promises to change nothing in the repository."""
        return identify(self.project.root, may_mark=self.command != "analyze")

    @cached_property
    def agent(self) -> Agent:
        return agent_for(self.project)

    @cached_property
    def examiner(self) -> Examiner:
        examiner = Examiner(self.workspace)
        examiner.on_flaky = lambda command: self.journal.record("flaky", command=command)
        return examiner

    def start(self, **details: object) -> None:
        config = self.project.config
        details["unrecorded_seconds"] = seconds_beyond(self.journal.heartbeat, self.history)
        self.journal.record(
            "started",
            command=self.command,
            pid=os.getpid(),
            tool=config.tool,
            version=__version__,
            **details,
        )
        self.money.inherit(self.history.budget.charges.values())
        seconds_left = config.max_minutes * 60 - self.history.budget.seconds
        self.workspace.deadline = working_time() + seconds_left

    @contextmanager
    def recording_its_end(self) -> Iterator[None]:
        try:
            with beating(lambda: self.journal.heartbeat, lambda: self.journal.seconds_worked()):
                yield
        except KeyboardInterrupt:
            self.end("interrupted", "It was stopped.")
            raise
        except CompoundError as error:
            if self.history.accepted:
                error.fix += " Finished tasks are kept."
            with suppress(OSError):  # The error may be that the disk is full.
                reason = "limit" if isinstance(error, LimitReached) else "error"
                self.end(reason, error.problem, error.fix)
            raise

    def end(self, reason: str, why: str, fix: str = "") -> None:
        self.journal.record("ended", reason=reason, why=why, fix=fix)

    def log_gate_to(self, name: str) -> None:
        numbers = count(1)

        def add(purpose: str, outcome: Outcome) -> None:
            text = f"[{purpose}] $ {outcome.command}\n{outcome.output}\n({outcome.ending})\n"
            self.journal.log(f"{name}/gate-{next(numbers):02}.log", text)

        self.examiner.on_outcome = add

    def baseline(self, commit: str) -> Baseline:
        if self._baseline is None or self._baseline.commit != commit:
            self.journal.record("preparing", commit=commit)
            self.log_gate_to("baseline")
            self._baseline = take_baseline(self.examiner, commit)
            self.workspace.store.rehearse_commit(commit)
        return self._baseline

    def record_baseline(self, baseline: Baseline) -> None:
        red = {outcome.command: useful_part(outcome.output, 1000) for outcome in baseline.red}
        self.journal.record("baseline", commit=baseline.commit, green=baseline.green, red=red)

    def announce_bounds(self, iterations: int | None = None) -> None:
        """Once for all the runs that share its money."""
        if not self.money.is_announced:
            self.money.is_announced = True
            self.project.notify(
                bounds_in_words(self.project.config, self.money.limit_usd, iterations)
            )

    def check_time_and_money(self) -> None:
        if self.workspace.seconds_left() <= 0:
            raise out_of_time(self.workspace)
        self.money.require()

    def check_money_for_the_agent(self) -> None:
        self.money.require(self.money.dearest_usd(self.agent.name))

    def check_iterations(self, promised: int = 0) -> None:
        """`promised` are those of attempts that are about to start."""
        if self.iterations is not None:
            if self.history.iterations_since_rest + promised >= self.iterations:
                raise LimitReached(f"The loop made the {self.iterations} iterations asked for.")
        elif self.history.budget.iterations + promised >= (
            limit := self.project.config.max_iterations
        ):
            raise LimitReached(
                f"The run used its {limit} iterations.", "Raise maxIterations to go on."
            )


@contextmanager
def running(
    project: Project, journal: Journal, command: str, money: Money | None = None, **details: object
) -> Iterator[Run]:
    with open_workspace(project) as workspace:
        run = Run(workspace, journal, command, night_money=money)
        run.start(**details)
        with run.recording_its_end():
            yield run
