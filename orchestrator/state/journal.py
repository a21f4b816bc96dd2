"""A run's folder, and the file of events in it. `history` gives the events their meaning."""

import errno
import json
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from orchestrator.core.working_time import working_time
from orchestrator.state.events import JOURNAL_VERSION, read_events, unreadable
from orchestrator.state.heartbeat import seconds_beyond
from orchestrator.state.history import Event, History
from orchestrator.state.run_order import JOURNAL_NAME, By, RunOrder
from orchestrator.system.files import write_text
from orchestrator.system.lock import holder_in
from orchestrator.system.records import DamagedRecord, set_aside
from orchestrator.system.redaction import redact, redact_output

RUNS_WITH_LOGS = 20

Listener = Callable[[Event], None]
_written_here: set[Path] = set()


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

    def _take(self, event: Event) -> None:
        self.history.apply(event)
        event.update(seq=len(self.events), elapsed=self.history.total.seconds)
        self.events.append(event)

    def record(self, name: str, /, **details: Any) -> None:
        details = _redacted(details)
        with self.lock:
            now = working_time()
            worked = 0 if self._recorded_at is None else round(now - self._recorded_at, 4)
            times = {"at": time.time(), "worked": worked}
            self._append({"v": JOURNAL_VERSION, **times, "event": name, **details})
            self._recorded_at = now

    def seconds_worked(self) -> float:
        """So far, by all the commands on this run. The last may be at work, or killed."""
        with self.lock:
            if self._recorded_at is None:
                return self.history.total.seconds + seconds_beyond(self.heartbeat, self.history)
            return self.history.total.seconds + working_time() - self._recorded_at

    def last_sitting(self) -> list[Event]:
        """The events since a command last started on it."""
        return self.events[self.history.started["seq"] :] if self.history.started else []

    def _append(self, event: Event) -> None:
        line = json.dumps(event).encode() + b"\n"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _written_here.add(self.folder)
        if self._order:
            orders = [By.FIRST_EVENT] * (not self.events)
            orders += [By.LAST_START] * (event["event"] == "started")
            self._order.note(self.folder.name, [*orders, By.LAST_EVENT])
        with self.path.open("ab") as file:
            file.truncate(self._intact_bytes)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._intact_bytes += len(line)
        event = json.loads(line)  # So that a live run sees what a resumed one would.
        self._take(event)
        if self._listener:
            self._listener(event)

    @property
    def heartbeat(self) -> Path:
        return self.folder / "heartbeat"

    def log_path(self, name: str) -> Path:
        return self.folder / "logs" / name

    def log(self, name: str, text: str) -> None:
        write_text(self.log_path(name), redact_output(text))


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {redact(key): _redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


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
        running = holder_in(self._folder.parent)
        return folder in _written_here or bool(running and running.pid != os.getpid())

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
