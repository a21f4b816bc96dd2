"""Places a run's working seconds along one line."""

from dataclasses import dataclass

_NARROWEST_PERCENT = 0.8


@dataclass(frozen=True)
class Timeline:
    seconds: float

    def bar(self, start: float, end: float) -> tuple[float, float]:
        """Its left edge and its width, in percent."""
        left = min(self._percent(start), 100 - _NARROWEST_PERCENT)
        return round(left, 2), round(max(self._percent(end) - left, _NARROWEST_PERCENT), 2)

    def _percent(self, seconds: float) -> float:
        return 100 * seconds / self.seconds if self.seconds else 0
