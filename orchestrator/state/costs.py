"""What calls cost, as a journal's events tell it, and how an amount is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from orchestrator.state.events import Called, Spending

NOTIONAL = "On a subscription the dollars are notional."


@dataclass(frozen=True)
class Cost:
    usd: float
    is_estimate: bool = False
    """Some of it is our own price for tokens, and not a figure that a service reported."""

    def __str__(self) -> str:
        return f"${self.usd:,.2f}" + " (estimated)" * self.is_estimate


@dataclass(frozen=True)
class Charge:
    """What one call cost, or has cost so far. A later charge for the call replaces it."""

    call: str
    at: float
    by: str
    cost: Cost | None
    """None if nothing could be priced."""
    streamed: bool = True
    """It told its usage as it worked, so that it could be ended at the limit."""
    night: str | None = None


def charge_in(event: Spending, night: str | None = None) -> Charge:
    cost = None
    if isinstance(event, Called) and event.cost_usd is not None:
        cost = Cost(event.cost_usd)
    elif event.estimate_usd:
        cost = Cost(event.estimate_usd, is_estimate=True)
    return Charge(event.call, event.at, event.by, cost, event.streamed, night)


def added_up(costs: Iterable[Cost | None]) -> Cost | None:
    """None if none is known."""
    if not (known := [cost for cost in costs if cost]):
        return None
    return Cost(sum(cost.usd for cost in known), any(cost.is_estimate for cost in known))


def cost_to_json(cost: Cost | None) -> dict[str, Any]:
    return {
        "cost_usd": round(cost.usd, 4) if cost else None,
        "cost_is_estimate": bool(cost and cost.is_estimate),
    }
