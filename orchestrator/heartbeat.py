"""Leaves a trace of how long a run lived, for when it is killed between two events."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SECONDS_BETWEEN_BEATS = 1


@contextmanager
def beating(path: Callable[[], Path]) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(_SECONDS_BETWEEN_BEATS):
            with suppress(OSError):
                path().touch()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
        path().unlink(missing_ok=True)


def seconds_beyond(path: Path, moment: float) -> float:
    return max(0, path.stat().st_mtime - moment) if path.exists() else 0
