"""Notes how long a run has worked, for those who watch it, and for a kill between two events."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orchestrator.state.history import History
from orchestrator.system.files import write_text

_SECONDS_BETWEEN_BEATS = 1
_MOST_SECONDS = 10**9


@contextmanager
def beating(path: Path, seconds_worked: Callable[[], float]) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(_SECONDS_BETWEEN_BEATS):
            with suppress(OSError):
                write_text(path, f"{seconds_worked():.3f}\n")

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
        path.unlink(missing_ok=True)


def seconds_beyond(path: Path, history: History) -> float:
    """How long the run worked after its last event."""
    try:
        if noted := path.read_bytes():
            seconds = float(noted) - history.total.seconds
        else:  # Release f9572da only touched the file.
            seconds = path.stat().st_mtime - history.last_event_at
    except (OSError, ValueError):
        return 0
    return seconds if 0 < seconds < _MOST_SECONDS else 0
