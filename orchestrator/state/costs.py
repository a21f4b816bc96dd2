"""What calls cost, as a journal's events tell it, and how an amount is shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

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


def charge_in(event: Mapping[str, Any], number: int, night: str | None = None) -> Charge:
    """Of a `spending` or `called` event. `number` tells calls apart that have no id."""
    cost = None
    if (reported := event.get("cost_usd")) is not None:
        cost = Cost(reported)
    elif estimate := event.get("estimate_usd"):
        cost = Cost(estimate, is_estimate=True)
    call = event.get("call") or f"{event['at']}-{number}"
    return Charge(call, event["at"], event.get("by", ""), cost, event.get("streamed", True), night)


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
