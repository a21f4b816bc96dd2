"""Sets the clock of the compound that a test starts."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass

import time_machine

from orchestrator.state.journal import Journal


@dataclass
class At:
    """Give it to `Repo.compound` as `prepare`. The clock ticks on from `seconds`."""

    seconds: float
    then: Callable | None = None

    def __call__(self):
        time_machine.travel(self.seconds).start()
        os.environ["GIT_COMMITTER_DATE"] = f"{self.seconds:.0f} +0000"
        if self.then:
            self.then()


@dataclass
class Jump:
    """Give it as `prepare`. The clock is set `seconds` on, or back, after each such event."""

    seconds: float
    event: str

    def __call__(self):
        record, clock = Journal.record, time_machine.travel(time.time()).start()

        def record_and_jump(journal, name, /, **details):
            record(journal, name, **details)
            if name == self.event:
                clock.shift(self.seconds)

        Journal.record = record_and_jump
