"""Picks the journals that the page draws on, so that years of runs cost no more than weeks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from orchestrator.cli.views.runs import is_night_work, worked_until
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.run_order import JOURNAL_NAME, By
from orchestrator.system.records import FromNewerRelease, records_set_aside

WEEKS = 12
_SECONDS_READ = (WEEKS + 1) * 7 * 86400
# A nightly run starts 24 hours after the one before it, which had ended 6 hours in at the latest.
_SECONDS_OF_A_NIGHT = 12 * 3600
_MOST_IN_A_NIGHT = 8
_MOST_EARLIER = 10


@dataclass(frozen=True)
class RunIndex:
    journals: list[Journal]
    """Those of the last weeks, newest first."""
    unreadable: list[str]
    set_aside: list[Path]

    @cached_property
    def _runs(self) -> list[Journal]:
        """Without those that only handed over to an earlier run of the same priority."""
        return [
            journal
            for journal in self.journals
            if is_night_work(journal.history) and journal.history.end_reason != "continued"
        ]

    @property
    def last_night(self) -> list[Journal]:
        runs = self._runs[:_MOST_IN_A_NIGHT]
        if not runs or not runs[0].history.started:
            return []
        dusk = runs[0].history.started.at - _SECONDS_OF_A_NIGHT
        return list(takewhile(lambda journal: worked_until(journal.history) >= dusk, runs))

    @property
    def earlier(self) -> list[Journal]:
        """Quiet nights do not crowd out the work before them."""
        older = self._runs[len(self.last_night) :]
        worked = [journal for journal in older if journal.history.end_reason != "idle"]
        return worked[:_MOST_EARLIER]


def read_run_index(state_dir: Path) -> RunIndex:
    runs = Journals(state_dir)
    journals: list[Journal] = []
    unreadable = []
    for folder in runs.folders(By.LAST_START):
        since = journals[0].history.last_event_at - _SECONDS_READ if journals else 0
        try:
            if (folder / JOURNAL_NAME).stat().st_mtime >= since and (journal := runs.open(folder)):
                journals.append(journal)
        except FileNotFoundError:  # Another command has just set it aside.
            continue
        except FromNewerRelease as error:
            unreadable.append(error.problem)
    return RunIndex(journals, unreadable, records_set_aside(state_dir))
