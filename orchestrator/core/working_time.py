"""A clock for limits and timeouts, which runs only while this process can work.

`time.monotonic` ignores a change of date, and stands still while Linux or macOS sleeps. But it
runs on while the process is suspended, by Ctrl-Z or in a paused container. So a thread looks at it
several times a second, and a long gap between two looks is left out.
"""

from __future__ import annotations

import os
import threading
import time

_SECONDS_BETWEEN_LOOKS = 0.25
# A busy machine makes a look late, and that time does count.
_LONGEST_GAP_SECONDS = 2.0


class _Clock:
    def __init__(self) -> None:
        self.start_anew()

    def start_anew(self) -> None:
        self._lock = threading.Lock()
        self._looked_at: float | None = None
        self._left_out = 0.0

    def read(self) -> float:
        with self._lock:
            now = time.monotonic()
            if self._looked_at is None:
                threading.Thread(target=self._keep_looking, daemon=True).start()
            elif (gap := now - self._looked_at) > _LONGEST_GAP_SECONDS:
                self._left_out += gap - _SECONDS_BETWEEN_LOOKS
            self._looked_at = now
            return now - self._left_out

    def _keep_looking(self) -> None:
        never = threading.Event()
        while not never.wait(_SECONDS_BETWEEN_LOOKS):
            self.read()


_clock = _Clock()
os.register_at_fork(after_in_child=_clock.start_anew)  # A fork has none of the threads.


def working_time() -> float:
    """Seconds since some moment. Only the difference of two readings means anything."""
    return _clock.read()
