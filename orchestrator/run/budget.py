"""The limits of one run: its money, its time and its iterations."""

from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.protocol import Agent
from orchestrator.core.text import count
from orchestrator.gate.trees.workspace import Deadline
from orchestrator.run.money import Money
from orchestrator.state.costs import NOTIONAL
from orchestrator.state.history import History
from orchestrator.state.second_opinion import is_review_due
from orchestrator.system.config import Config
from orchestrator.system.errors import LimitReached
from orchestrator.system.project import Project

# The room for a second opinion and its repairs, as parts of each limit.
_LEAST_MONEY_KEPT = 0.15
_MOST_MONEY_KEPT = 1 / 3
_TIME_KEPT = 0.15
_ITERATIONS_KEPT = 0.1


class Budget:
    def __init__(
        self, config: Config, history: History, money: Money, deadline: Deadline, agent: Agent
    ) -> None:
        """The run has started. What it spent before a restart counts."""
        self.money = money
        self.deadline = deadline
        self.agent = agent
        """The one that does the work at present."""
        self._config = config
        self._history = history
        self._wants_room = False
        self._kept_seconds = 0.0
        self._kept_iterations = 0
        money.inherit(history.budget.charges.values())
        deadline.set_in(config.max_minutes * 60 - history.budget.seconds)

    @contextmanager
    def keeping_room_for_a_review(self) -> Iterator[None]:
        """Holds back a part of each limit for the second opinion. It does so only once there is
        work to review, since a first task may need all that there is."""
        self._wants_room = True
        try:
            yield
        except LimitReached as limit:
            if self._kept_seconds:
                limit.problem += " That counts the room that is kept for the second opinion."
            raise
        finally:
            self.deadline.set_in(self.deadline.seconds_left() + self._kept_seconds)
            self._wants_room, self._kept_seconds, self._kept_iterations = False, 0, 0
            self.money.kept_usd = 0

    def _keep_room(self) -> None:
        if not (self._wants_room and is_review_due(self._history)):
            return
        self.money.keep(_LEAST_MONEY_KEPT, _MOST_MONEY_KEPT)
        if not self._kept_seconds:
            self._kept_seconds = self._config.max_minutes * 60 * _TIME_KEPT
            self._kept_iterations = int(self._config.max_iterations * _ITERATIONS_KEPT)
            self.deadline.set_in(self.deadline.seconds_left() - self._kept_seconds)

    def require_time_and_money(self) -> None:
        self.deadline.require_time()
        self.money.require()

    def require_room_for_the_agent(self) -> None:
        """An agent that cannot be stopped at the limit needs room for its most expensive call so
        far."""
        self.require_time_and_money()
        self.money.require(self.money.dearest_usd(self.agent.name))

    def has_room(self) -> bool:
        """Whether there is time and money for a call that the work could do without."""
        try:
            self.require_room_for_the_agent()
        except LimitReached:
            return False
        return True

    def require_an_iteration(self, about_to_start: int) -> None:
        self._keep_room()
        history, most = self._history, self._config.max_iterations
        if asked_for := history.started and history.started.iterations:
            if history.iterations_since_rest + about_to_start >= asked_for:
                raise LimitReached(f"The loop made the {asked_for} iterations asked for.")
        elif history.budget.iterations + about_to_start + self._kept_iterations >= most:
            raise LimitReached(
                f"The run used its {most} iterations.", "Raise maxIterations to go on."
            )

    def leave_time_for_a_last_proof(self) -> None:
        """Even a run that is out of time owes its pull request the last verification."""
        grace = min(self._config.check_timeout_minutes, self._config.max_minutes) * 60
        self.deadline.set_in(max(grace, self.deadline.seconds_left()))


def bounds_in_words(project: Project, limit_usd: float, iterations: int | None = None) -> str:
    """For `doctor` and a run's first lines."""
    config = project.config
    attempts = count(iterations, "attempt") if iterations else None
    others = (
        f"{attempts or f'maxIterations ({config.max_iterations})'}, "
        f"maxMinutes ({config.max_minutes:g}) "
        f"and agentTimeoutMinutes ({config.agent_timeout_minutes:g})"
    )
    if not agent_for(project).is_priced:
        return f"agentCommand cannot be priced, so maxCostUsd does not bound it. {others} do."
    words = f"The bounds are maxCostUsd (${limit_usd:g}), {others}. {NOTIONAL}"
    if (fallback := project.for_the_fallback) and not agent_for(fallback).is_priced:
        words += " The fallbackTool, agentCommand, cannot be priced."
    return words + " analyzeCommand cannot be priced." * bool(config.analyze_command)
