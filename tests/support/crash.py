"""Has compound die at an event of its journal."""

import errno
import os
import signal
from dataclasses import dataclass

from orchestrator.state.journal import Journal
from orchestrator.state.journal_format import name_of


@dataclass
class Crash:
    """Give it to `Repo.compound` as `prepare`."""

    how: str
    """One of: kill before, kill after, full disk."""
    number: int = 1
    event: str = ""
    """Only events of this name are counted, if one is given."""

    @property
    def status(self):
        return 3 if self.how == "full disk" else -signal.SIGKILL

    def __call__(self):
        record, left = Journal.record, self.number

        def record_or_die(journal, event):
            nonlocal left
            name = name_of(type(event))
            with journal.lock:
                left -= left <= 0 or self.event in ("", name)
                if self.how == "full disk" and left <= 0:
                    if left == 0 and journal.path.exists():
                        with journal.path.open("ab") as file:
                            file.write(b'{"v": 1, "at": 17')
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(journal.path))
                if self.how == "kill before" and left == 0:
                    os.kill(os.getpid(), signal.SIGKILL)
                record(journal, event)
                if self.how == "kill after" and left == 0:
                    os.kill(os.getpid(), signal.SIGKILL)

        Journal.record = record_or_die
