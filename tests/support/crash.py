"""Runs compound, and has it die at the Nth event of its journal. Started by path, as a script."""

import errno
import os
import signal

from orchestrator.cli import main
from orchestrator.journal import Journal

step, how = int(os.environ["CRASH_AT"]), os.environ["CRASH_HOW"]
record = Journal.record


def record_or_die(self, name, /, **details):
    global step
    step -= 1
    if how == "full disk" and step <= 0:
        if step == 0 and self.path.exists():
            with self.path.open("ab") as file:
                file.write(b'{"v": 1, "at": 17')
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))
    if how == "kill before" and step == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    record(self, name, **details)
    if how == "kill after" and step == 0:
        os.kill(os.getpid(), signal.SIGKILL)


Journal.record = record_or_die
main()
