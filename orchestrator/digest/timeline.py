"""Places a run's moments along one line, without the hours between its sittings."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from orchestrator.history import Event

_NARROWEST_PERCENT = 0.8


class Timeline:
    def __init__(self, events: Sequence[Event]) -> None:
        self._moments = [event["at"] for event in events]
        self._worked = [0.0]
        for before, event in pairwise(events):
            is_a_pause = event["event"] in ("started", "resumed")
            seconds = 0 if is_a_pause else max(0, event["at"] - before["at"])
            self._worked.append(self._worked[-1] + seconds)

    @property
    def seconds(self) -> float:
        return self._worked[-1]

    def bar(self, began: float, ended: float) -> tuple[float, float]:
        """Its left edge and its width, in percent."""
        left = min(self._percent(began), 100 - _NARROWEST_PERCENT)
        return round(left, 2), round(max(self._percent(ended) - left, _NARROWEST_PERCENT), 2)

    def _percent(self, at: float) -> float:
        worked = self._worked[max(0, bisect_right(self._moments, at) - 1)]
        return 100 * worked / self.seconds if self.seconds else 0
