"""A run's folder, and the file of events in it. `history` gives the events their meaning."""

import errno
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from orchestrator.core.working_time import working_time
from orchestrator.state.events import Event, Started
from orchestrator.state.heartbeat import seconds_beyond
from orchestrator.state.history import History, seconds_of
from orchestrator.state.journal_format import from_line, read_events, to_line, unreadable
from orchestrator.state.run_order import JOURNAL_NAME, By, RunOrder
from orchestrator.system.files import write_text
from orchestrator.system.lock import held_since, holder_in
from orchestrator.system.records import DamagedRecord, set_aside
from orchestrator.system.redaction import redact_output

RUNS_WITH_LOGS = 20

Listener = Callable[[Event], None]
E = TypeVar("E", bound=Event)


class Journal:
    def __init__(
        self, folder: Path, listener: Listener | None = None, order: RunOrder | None = None
    ) -> None:
        self.folder = folder
        self.path = folder / JOURNAL_NAME
        self.history = History()
        self.events: list[Event] = []
        self.lock = threading.RLock()
        """Held while an event is written and told. Hold it to see a history that stands still."""
        self._listener = listener
        self._order = order
        self._recorded_at: float | None = None
        content = self._content()
        # A kill or a full disk can tear the last line. That event's step never started.
        self._intact_bytes = content.rfind(b"\n") + 1
        for event in read_events(self.path, content[: self._intact_bytes]):
            self._take(event)

    def _content(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EISDIR, errno.EIO):
                raise unreadable(self.path, error) from error
            raise

    def _take(self, event: Event) -> Event:
        elapsed = self.history.total.seconds + seconds_of(event)
        event = replace(event, seq=len(self.events), elapsed=elapsed)
        self.history.apply(event)
        self.events.append(event)
        return event

    def record(self, event: Event) -> None:
        """Returns once it is on disk."""
        with self.lock:
            now = working_time()
            worked = 0 if self._recorded_at is None else round(now - self._recorded_at, 4)
            line = to_line(replace(event, at=time.time(), worked=worked))
            event = from_line(line)  # So that a live run sees what a resumed one would.
            self._append(line, is_a_start=isinstance(event, Started))
            event = self._take(event)
            self._recorded_at = now
            if self._listener:
                self._listener(event)

    def events_of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def seconds_worked(self) -> float:
        """So far, by all the commands on this run. The last may be at work, or killed."""
        with self.lock:
            if self._recorded_at is None:
                return self.history.total.seconds + seconds_beyond(self.heartbeat, self.history)
            return self.history.total.seconds + working_time() - self._recorded_at

    def last_sitting(self) -> list[Event]:
        """The events since a command last started on it."""
        return self.events[self.history.started.seq :] if self.history.started else []

    def _append(self, line: bytes, is_a_start: bool) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._order:
            orders = [By.LAST_EVENT]
            if not self.events:
                orders.append(By.FIRST_EVENT)
            if is_a_start:
                orders.append(By.LAST_START)
            self._order.note(self.folder.name, orders)
        with self.path.open("ab") as file:
            file.truncate(self._intact_bytes)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._intact_bytes += len(line)

    @property
    def heartbeat(self) -> Path:
        return self.folder / "heartbeat"

    def log_path(self, name: str) -> Path:
        return self.folder / "logs" / name

    def log(self, name: str, text: str) -> None:
        write_text(self.log_path(name), redact_output(text))


def new_folder_name() -> str:
    return time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(2).hex()


class Journals:
    """All the runs of one repository."""

    def __init__(self, state_dir: Path, listener: Listener | None = None) -> None:
        self._folder = state_dir / "runs"
        self._listener = listener
        self._order = RunOrder(self._folder)

    def newest_first(self, by: By = By.LAST_EVENT) -> Iterator[Journal]:
        return filter(None, map(self.open, self.folders(by)))

    def open(self, folder: Path) -> Journal | None:
        """None if it is damaged, which costs only that run."""
        try:
            return Journal(folder, self._listener, self._order)
        except DamagedRecord as damage:
            set_aside(self._folder.parent, folder, damage, self._may_be_written(folder))
            return None

    def _may_be_written(self, folder: Path) -> bool:
        """A run that is at work has its events in memory, and needs its folder."""
        state_dir = self._folder.parent
        if (running := holder_in(state_dir)) is None or running.pid != os.getpid():
            return running is not None
        with suppress(OSError):
            return (folder / JOURNAL_NAME).stat().st_mtime >= held_since(state_dir)
        return False

    def latest(self, matches: Callable[[History], object]) -> Journal | None:
        return next((found for found in self.newest_first() if matches(found.history)), None)

    def start(self) -> Journal:
        """A journal for a new run. Old runs lose their logs, and keep their journals."""
        for folder in self.folders()[RUNS_WITH_LOGS - 1 :]:
            shutil.rmtree(folder / "logs", ignore_errors=True)
        return Journal(self._folder / new_folder_name(), self._listener, self._order)

    def folders(self, by: By = By.LAST_EVENT) -> list[Path]:
        """Newest first."""
        return [self._folder / name for name in reversed(self._order.oldest_first(by))]
