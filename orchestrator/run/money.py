"""The money that a command may spend, over all its runs and jobs."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from orchestrator.core.working_time import working_time
from orchestrator.state.costs import Charge, Cost, added_up, charge_in
from orchestrator.state.events import Called, Spending
from orchestrator.state.journal import Journal
from orchestrator.system.errors import LimitReached

_NOTHING_USD = 1e-9
# A call's cost goes to disk whenever it has grown by this part of the limit.
_PART_LOST_TO_A_KILL = 1 / 500
_SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True)
class Payee:
    """The agent or model that a call goes to, and what for."""

    name: str
    phase: str
    task_id: str | None = None


class Money:
    def __init__(self, limit_usd: float) -> None:
        self.limit_usd = limit_usd
        self.kept_usd = 0.0
        """The part of the limit that only a later step may spend."""
        self.is_announced = False
        self._charges: dict[str, Charge] = {}
        self._inherited: dict[str, Charge] = {}
        self._under_way = 0
        self._lock = threading.RLock()

    def count(self, charges: Iterable[Charge]) -> None:
        """Each charge replaces any earlier one of the same call."""
        with self._lock:
            self._charges.update((charge.call, charge) for charge in charges)

    def inherit(self, charges: Iterable[Charge]) -> None:
        """What the run at hand spent before it was resumed. It does not bind the runs after it."""
        self._inherited = {charge.call: charge for charge in charges}

    def _all(self) -> Iterable[Charge]:
        with self._lock:
            return (self._inherited | self._charges).values()

    @property
    def spent(self) -> Cost:
        return added_up(charge.cost for charge in self._all()) or Cost(0)

    def left_usd(self) -> float:
        return self.limit_usd - self.kept_usd - self.spent.usd

    def dearest_usd(self, by: str) -> float:
        """The highest cost of that agent's or model's calls that could not be stopped at the
        limit."""
        blind = [charge.cost for charge in self._all() if charge.by == by and not charge.streamed]
        return max((cost.usd for cost in blind if cost), default=0)

    def keep(self, least_part: float, most_part: float) -> None:
        """Keeps as much as the dearest call so far has cost, within these parts of the limit."""
        dearest = max((charge.cost.usd for charge in self._all() if charge.cost), default=0)
        least, most = self.limit_usd * least_part, self.limit_usd * most_part
        self.kept_usd = min(max(dearest, least), most)

    def affords(self, usd: float = 0) -> bool:
        left = self.left_usd()
        return left > _NOTHING_USD and left + _NOTHING_USD >= usd

    def require(self, usd: float = 0) -> None:
        if not self.affords(usd):
            raise self.used_up(usd)

    def used_up(self, next_usd: float = 0) -> LimitReached:
        problem = f"The work has cost {self.spent} of its ${self.limit_usd:g}"
        if next_usd and self.affords():
            problem += f", and the next call may cost {Cost(next_usd)}"
        return LimitReached(f"{problem}.", "Raise maxCostUsd to go on.")

    @contextmanager
    def call(
        self,
        journal: Journal | None,
        payee: Payee,
        least_usd: float = 0,
        sleep: Callable[[float], None] = time.sleep,
    ) -> Iterator["Meter"]:
        """Meters one call. If its deposit does not fit, it waits for the calls under way, which may
        cost less than theirs."""
        while not (meter := self._admit(journal, payee, least_usd)):
            sleep(_SECONDS_BETWEEN_LOOKS)
        try:
            meter.save()
            yield meter
        except BaseException as stop:
            with suppress(OSError):  # The disk may be full.
                meter.close("interrupted" if isinstance(stop, KeyboardInterrupt) else "failed")
            raise
        finally:
            with self._lock:
                self._under_way -= 1

    def _admit(self, journal: Journal | None, payee: Payee, least_usd: float) -> "Meter | None":
        with self._lock:
            deposit = max(least_usd, self.dearest_usd(payee.name))
            if self._under_way and not self.affords(deposit):
                return None
            self.require(deposit)
            self._under_way += 1
            return Meter(self, journal, payee, deposit)


class Meter:
    """One call's cost. Until the call tells any, a deposit stands for it."""

    def __init__(
        self, money: Money, journal: Journal | None, payee: Payee, deposit_usd: float
    ) -> None:
        self.usd = deposit_usd
        self._money = money
        self._journal = journal
        self._payee = payee
        self._call = _new_id()
        self._streamed = False
        self._began = working_time()
        self._saved_usd = 0.0
        self._is_closed = False
        self._count()

    def show(self, usd: float, streamed: bool) -> None:
        """Takes the price of the tokens so far."""
        if (usd, streamed) == (self.usd, self._streamed):
            return
        self.usd, self._streamed = usd, streamed
        self._count()
        step = self._money.limit_usd * _PART_LOST_TO_A_KILL
        if not self._saved_usd or abs(usd - self._saved_usd) >= step:
            self.save()

    def save(self) -> None:
        if self.usd and self._journal:
            self._journal.record(self._so_far())
            self._saved_usd = self.usd

    def ask_again(self) -> None:
        """After a request that timed out. It may be billed all the same, so its deposit stays."""
        self._call = _new_id()
        self._count()
        self.save()

    def close(self, trouble: str | None, reported_usd: float | None = None) -> None:
        if self._is_closed:
            return
        self.usd = self.usd if reported_usd is None else 0
        called = Called(
            call=self._call,
            by=self._payee.name,
            estimate_usd=round(self.usd, 8),
            streamed=self._streamed,
            cost_usd=reported_usd,
            phase=self._payee.phase,
            task=self._payee.task_id,
            seconds=working_time() - self._began,
            trouble=trouble,
            at=time.time(),
        )
        self._money.count([charge_in(called)])
        if self._journal:
            self._journal.record(called)
        self._is_closed = True

    def _so_far(self) -> Spending:
        usd = round(self.usd, 8)
        return Spending(self._call, self._payee.name, usd, self._streamed, at=time.time())

    def _count(self) -> None:
        self._money.count([charge_in(self._so_far())])


def _new_id() -> str:
    return os.urandom(6).hex()
