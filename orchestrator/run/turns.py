"""What the calls of all jobs share: the money, a usage limit, and doubt that the agent works."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from orchestrator.adapters.agents.protocol import Trouble
from orchestrator.core.working_time import working_time

MOST_FALSE_STARTS = 3
# Two clocks never agree exactly, and a call before the reset would be refused again.
_SLACK_SECONDS = 1
_LEAST_SHARE_USD = 0.5
# An agent that is logged out or broken has said so by then.
_SECONDS_TO_SEEM_WELL = 3
# Time for the job that saw the last false start to end the run.
_SECONDS_TO_GIVE_UP = 1
_SIGNS_OF_LIFE = (
    None, Trouble.USAGE_LIMIT, Trouble.OVERLOADED, Trouble.OVER_BUDGET, Trouble.TIMED_OUT,
)  # fmt: skip


@dataclass(eq=False)
class CallTurn:
    began: float
    budget_usd: float
    has_all_the_money: bool
    spent_usd: Callable[[], float] = float
    """What its call has already taken from the money that is left."""

    @property
    def promised_usd(self) -> float:
        return max(0, self.budget_usd - self.spent_usd())


class Hold:
    """A time before which no job may call the agent."""

    def __init__(self, until: float, why: Trouble) -> None:
        self.why = why
        self._until = until
        self._at_the_latest = working_time() + until - time.time()

    @property
    def until(self) -> float:
        """By the wall clock, which goes on while a laptop sleeps. Setting it back adds no wait."""
        return min(self._until, time.time() + self._at_the_latest - working_time() + _SLACK_SECONDS)


def share_of(left: float, promised: list[float], sharers: int) -> float | None:
    """What one more call may spend, or None if it must wait for the others to end."""
    free = left - sum(promised)
    if promised and free < _LEAST_SHARE_USD:
        return None
    return max(free / max(1, sharers - len(promised)), min(free, _LEAST_SHARE_USD))


class Turns:
    def __init__(self, money_left: Callable[[], float]) -> None:
        self.sharers = 1
        """How many calls may come to run at once."""
        self.hold: Hold | None = None
        self.false_starts = 0
        """In a row."""
        self._money_left = money_left
        self._lock = threading.Lock()
        self._taken: list[CallTurn] = []
        self._has_worked = False
        self._failures = 0
        self._failed_at = 0.0

    @contextmanager
    def take(self) -> Iterator[CallTurn | None]:
        """None if the call cannot start yet. Record its cost before leaving."""
        with self._lock:
            promised = [other.promised_usd for other in self._taken]
            left, turn = self._money_left(), None
            share = share_of(left, promised, self.sharers)
            if share and share > 0 and not self._is_in_doubt():
                turn = CallTurn(time.monotonic(), share, share >= left and not promised)
                self._taken.append(turn)
        try:
            yield turn
        finally:
            with self._lock:
                self._taken = [other for other in self._taken if other is not turn]

    def note(self, trouble: Trouble | None) -> None:
        with self._lock:
            self.false_starts = self.false_starts + 1 if trouble is Trouble.CANNOT_START else 0
            if trouble in _SIGNS_OF_LIFE:
                self._has_worked, self._failures = True, 0
            else:
                self._failures, self._failed_at = self._failures + 1, time.monotonic()

    def hold_until(self, hold: Hold) -> bool:
        """False if all jobs wait that long already."""
        with self._lock:
            is_later = self.hold is None or hold.until > self.hold.until
            self.hold = hold if is_later else self.hold
            return is_later

    def start_afresh(self) -> None:
        """For another agent, of which nothing is known yet."""
        with self._lock:
            self.hold, self.false_starts = None, 0
            self._has_worked, self._failures = False, 0

    def _is_in_doubt(self) -> bool:
        """Whether a new call must wait until the agent has shown that it works. So one that cannot
        work is called three times at most, however many jobs there are."""
        now = time.monotonic()
        if self._has_worked and not self._failures:
            return False
        if self._failures + len(self._taken) < MOST_FALSE_STARTS:
            return False
        if self._taken:
            return now - self._taken[0].began < _SECONDS_TO_SEEM_WELL
        return now - self._failed_at < _SECONDS_TO_GIVE_UP
