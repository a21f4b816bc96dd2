"""Lets long work show its progress, while quick work stays silent."""

import time
from collections.abc import Callable

_SECONDS_BETWEEN_LINES = 2


def now_and_then(notify: Callable[[str], None]) -> Callable[[str], None]:
    told_at = time.monotonic()

    def tell(line: str) -> None:
        nonlocal told_at
        if time.monotonic() - told_at > _SECONDS_BETWEEN_LINES:
            told_at = time.monotonic()
            notify(line)

    return tell
