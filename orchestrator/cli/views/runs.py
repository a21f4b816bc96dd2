"""Which run is at work now, and how any other one ended."""

import os
import time
from dataclasses import dataclass
from itertools import islice

from orchestrator.state.history import History
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.times import moment, stamp
from orchestrator.system.lock import holder
from orchestrator.system.project import Project

_SECONDS_OF_SILENCE = 5
_MOST_AT_ONCE = 4


@dataclass(frozen=True)
class RunEnding:
    run: str
    command: str
    at: float
    reason: str
    why: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{moment(self.at)}, `compound {self.command}`, {self.reason}"

    def to_json(self) -> dict[str, str]:
        named = {"run": self.run, "command": self.command, "at": stamp(self.at)}
        return named | {"reason": self.reason, "why": self.why}


def command_of(history: History) -> str:
    return history.command or ""


def branch_of(history: History) -> str | None:
    committed = history.prompt_committed
    return committed.branch if committed else history.branch_name


def is_night_work(history: History) -> bool:
    """False for a single step, such as an analysis for a person to look over."""
    return history.command in ("run", "loop", "review")


def worked_until(history: History) -> float:
    """The date of a run, in every view. Later events, which note what became of its pull request,
    do not count as work."""
    ended = history.latest_commands_end
    return float(ended.at) if ended else history.last_event_at


def live_journal(project: Project, journals: Journals) -> Journal | None:
    """One process may fill several journals in a night. It is at work on the newest."""
    running = holder(project)
    for journal in islice(journals.newest_first(), _MOST_AT_ONCE if running else 1):
        if (started := journal.history.started) is None:
            continue
        if running and started.pid == running.pid:
            return journal
        if not running and not is_night_work(journal.history) and _is_beating(journal):
            return journal
    return None


def own_journal(journals: Journals) -> Journal | None:
    """The one that this very process wrote to last."""
    recent = islice(journals.newest_first(), _MOST_AT_ONCE)
    return next(
        (j for j in recent if j.history.started and j.history.started.pid == os.getpid()), None
    )


def _is_beating(journal: Journal) -> bool:
    assert journal.history.started
    try:
        os.kill(journal.history.started.pid, 0)
        beat = journal.heartbeat.stat().st_mtime if journal.heartbeat.exists() else 0
    except OSError:
        return False
    signs = (beat, journal.history.last_event_at)
    return any(abs(time.time() - at) < _SECONDS_OF_SILENCE for at in signs)


def ending_of(journal: Journal) -> RunEnding:
    """For a run that is not at work."""
    history = journal.history
    analysis = history.analysed.shared if history.analysed else None
    how: tuple[str, str, str]
    # A heartbeat is left only by a run that could not clean up.
    if history.ended and not journal.heartbeat.exists():
        how = history.ended.reason, history.ended.why, history.ended.fix
    elif analysis and not analysis.priorities:
        how = "idle", analysis.why_nothing, ""
    else:
        how = "killed", "It ended without a word: it was killed, or the machine went down.", ""
    return RunEnding(journal.folder.name, command_of(history), worked_until(history), *how)
