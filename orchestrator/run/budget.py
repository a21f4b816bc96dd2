"""The limits of one run: its money, its time and its iterations."""

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.protocol import Agent
from orchestrator.core.text import count
from orchestrator.gate.trees.workspace import Deadline
from orchestrator.run.money import Money
from orchestrator.state.costs import NOTIONAL
from orchestrator.state.history import History
from orchestrator.system.config import Config
from orchestrator.system.errors import LimitReached
from orchestrator.system.project import Project


class Budget:
    def __init__(
        self, config: Config, history: History, money: Money, deadline: Deadline, agent: Agent
    ) -> None:
        """The run has started. What it spent before a restart counts."""
        self.money = money
        self.deadline = deadline
        self._config = config
        self._history = history
        self._agent = agent
        money.inherit(history.budget.charges.values())
        deadline.set_in(config.max_minutes * 60 - history.budget.seconds)

    def require_time_and_money(self) -> None:
        self.deadline.require_time()
        self.money.require()

    def require_room_for_the_agent(self) -> None:
        """A call that cannot be ended at the limit may cost as much as the dearest so far."""
        self.require_time_and_money()
        self.money.require(self.money.dearest_usd(self._agent.name))

    def has_room(self) -> bool:
        """For a call that the work can do without."""
        try:
            self.require_room_for_the_agent()
        except LimitReached:
            return False
        return True

    def require_an_iteration(self, about_to_start: int = 0) -> None:
        history, most = self._history, self._config.max_iterations
        if asked_for := history.started and history.started.iterations:
            if history.iterations_since_rest + about_to_start >= asked_for:
                raise LimitReached(f"The loop made the {asked_for} iterations asked for.")
        elif history.budget.iterations + about_to_start >= most:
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
    return words + " analyzeCommand cannot be priced." * bool(config.analyze_command)
