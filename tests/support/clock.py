"""Sets the clock of the compound that a test starts."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import time_machine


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
