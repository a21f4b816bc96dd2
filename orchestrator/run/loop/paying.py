"""Puts what an agent or an API's model uses on the meter."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from orchestrator.adapters.agents.metering import Metering, Usage
from orchestrator.adapters.agents.protocol import Reply, Trouble
from orchestrator.adapters.models.protocol import Completion, Model
from orchestrator.adapters.prices import CHARACTERS_A_TOKEN, Tokens, load_table, price
from orchestrator.run.loop.money import Meter, Money
from orchestrator.run.loop.run import Run
from orchestrator.run.loop.turns import Turn
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadEnvironment

# For an agent that keeps to its budget to say so, and to report its own figure.
_SECONDS_TO_END_ITSELF = 2
_MAY_HAVE_WORKED = (None, Trouble.TIMED_OUT, Trouble.FAILED)


class AgentMeter:
    def __init__(self, money: Money, meter: Meter, usage: Usage) -> None:
        self._money, self._meter, self._usage = money, meter, usage
        self._limit_met: tuple[float, float] | None = None
        """When, and at what cost of this call."""
        self._has_ended_it = False
        self._update()

    @property
    def _streams(self) -> bool:
        return self._usage.metering in (Metering.AS_IT_WORKS, Metering.SELF_LIMITED)

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        only_counts = self._usage.feed(line, is_stderr)
        self._update()
        return only_counts

    def _update(self) -> None:
        if (usd := self._usage.usd) or self._streams:
            self._meter.show(usd, self._streams)

    def must_end(self) -> bool:
        if not self._streams or self._money.affords():
            self._limit_met = None
            return False
        now, usd = time.monotonic(), self._meter.usd
        at, usd_then = self._limit_met = self._limit_met or (now, usd)
        may_end_itself = usd == usd_then and now < at + _SECONDS_TO_END_ITSELF
        self._has_ended_it = not (may_end_itself and self._usage.metering is Metering.SELF_LIMITED)
        return self._has_ended_it

    def close(self, reply: Reply) -> Reply:
        if self._has_ended_it and reply.trouble is Trouble.TIMED_OUT:
            reply = replace(reply, trouble=Trouble.OVER_BUDGET)
        usd = self._usage.usd
        if not usd and reply.trouble not in _MAY_HAVE_WORKED:
            self._meter.show(0, self._streams)
        # Where tokens were used, a zero says only that the agent has no price for them.
        self._meter.close(reply.trouble, None if usd and not reply.cost_usd else reply.cost_usd)
        return reply


@contextmanager
def paying_agent(
    run: Run, turn: Turn, usage: Usage, details: dict[str, Any]
) -> Iterator[AgentMeter]:
    if usage.metering is not Metering.NEVER:
        load_table()
    sleep = run.workspace.stopping.sleep
    with run.money.call(run.journal, run.agent.name, details, sleep=sleep) as meter:
        turn.spent_usd = lambda: meter.usd
        yield AgentMeter(run.money, meter, usage)


def paid_completion(
    money: Money, journal: Journal | None, phase: str, model: Model, prompt: str,
    schema: dict[str, Any], sleep: Callable[[float], None] = time.sleep,
) -> Completion:  # fmt: skip
    asked = Tokens(fresh=len(prompt) // CHARACTERS_A_TOKEN + 1)
    with money.call(journal, model.name, {"phase": phase}, price(asked, model.id), sleep) as meter:
        try:
            completion = model.complete(prompt, schema, on_timeout=meter.ask_again)
        except BadEnvironment:  # What a service refuses, it does not bill.
            meter.show(0, streamed=False)
            raise
        guess = asked + Tokens(output=len(completion.text) // CHARACTERS_A_TOKEN)
        if completion.cost_usd is None:
            meter.show(price(completion.tokens or guess, model.id), streamed=False)
        meter.close(completion.cut_short, completion.cost_usd)
        return completion
