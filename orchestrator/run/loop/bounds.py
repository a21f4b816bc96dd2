"""Says which bounds hold, for `doctor` and a run's first lines."""

from orchestrator.adapters.agents.metering import Metering
from orchestrator.adapters.agents.usage import usage_for
from orchestrator.core.text import count
from orchestrator.state.costs import NOTIONAL
from orchestrator.system.config import Config


def bounds_in_words(config: Config, limit_usd: float, iterations: int | None = None) -> str:
    attempts = count(iterations, "attempt") if iterations else None
    others = (
        f"{attempts or f'maxIterations ({config.max_iterations})'}, "
        f"maxMinutes ({config.max_minutes:g}) "
        f"and agentTimeoutMinutes ({config.agent_timeout_minutes:g})"
    )
    if usage_for(config.tool, None).metering is Metering.NEVER:
        return f"agentCommand cannot be priced, so maxCostUsd does not bound it. {others} do."
    words = f"The bounds are maxCostUsd (${limit_usd:g}), {others}. {NOTIONAL}"
    return words + " analyzeCommand cannot be priced." * bool(config.analyze_command)
