"""Picks the journals that the page draws on: those of the last weeks, and older ones whose branch
is still there."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from orchestrator.cli.views.runs import branch_of, is_night_work, worked_until
from orchestrator.night.night import NIGHT_SECONDS
from orchestrator.state.history import History
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.run_order import JOURNAL_NAME, By
from orchestrator.system.project import Project
from orchestrator.system.records import FromNewerRelease, records_set_aside

WEEKS = 12
_SECONDS_READ = (WEEKS + 1) * 7 * 86400
_MOST_IN_A_NIGHT = 24


@dataclass(frozen=True)
class RunIndex:
    journals: list[Journal]
    """Newest first."""
    not_read: int
    """How many older ones there are."""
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
        since = runs[0].history.started.at - NIGHT_SECONDS
        return list(takewhile(lambda journal: worked_until(journal.history) >= since, runs))

    @property
    def earlier(self) -> list[Journal]:
        """Quiet nights do not crowd out the work before them."""
        return [j for j in self._runs[len(self.last_night) :] if not _was_quiet(j.history)]


def _was_quiet(history: History) -> bool:
    """A loop on a prompt ends as idle when its agent gets nowhere, which is no quiet night."""
    return history.end_reason == "idle" and history.command != "loop"


def read_run_index(project: Project) -> RunIndex:
    runs = Journals(project.state_dir)
    untold = set(project.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split())
    journals: list[Journal] = []
    unreadable, not_read = [], 0
    for folder in runs.folders(By.LAST_START):
        since = journals[0].history.last_event_at - _SECONDS_READ if journals else 0
        path = folder / JOURNAL_NAME
        try:
            if path.stat().st_mtime < since and not _names_one_of(path, untold):
                not_read += 1
            elif journal := runs.open(folder):
                journals.append(journal)
                if is_night_work(journal.history) and not journal.history.is_review:
                    untold.discard(branch_of(journal.history) or "")
        except FileNotFoundError:  # Another command has just set it aside.
            continue
        except FromNewerRelease as error:
            unreadable.append(error.problem)
    return RunIndex(journals, not_read, unreadable, records_set_aside(project.state_dir))


def _names_one_of(journal: Path, branches: set[str]) -> bool:
    """Searching the bytes spares parsing years of runs."""
    content = journal.read_bytes() if branches and journal.is_file() else b""
    return any(json.dumps(name).encode() in content for name in branches)
