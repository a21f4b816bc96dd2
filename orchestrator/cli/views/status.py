"""Where things stand: the plan to speak of, the run at work, and the one before it."""

import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator.cli.views.advice import advice_for
from orchestrator.cli.views.runs import Ending, command_of, ending_of, is_night_work, live_journal
from orchestrator.cli.views.summary import outcome_lines, plan_lines
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.run.loop.assignment import from_checkout, from_history
from orchestrator.state.history import History
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.project import Project

if TYPE_CHECKING:
    from orchestrator.cli.views.live import Now

_NO_PLAN = "There is no plan yet. `compound run` or `compound plan` writes one."
_MOST_JOURNALS_KEPT = 8


@dataclass(frozen=True)
class Status:
    run_status: RunStatus | None
    now: "Now | None"
    latest: Ending | None
    """None while a run is at work."""

    @property
    def why_it_ended(self) -> str:
        """Empty where the plan's own lines say it."""
        ended = self.run_status.history.ended if self.run_status else None
        why = self.latest.why if self.latest else ""
        return "" if ended and ended.why == why else shorten(one_line(why), 300)

    def lines(self, surroundings: list[str]) -> list[str]:
        """The next command comes last, after the `surroundings`: pull requests and other runs."""
        run_status, now = self.run_status, self.now
        if now:
            return [
                *(plan_lines(run_status, now) if run_status else []),
                *now.lines(),
                *surroundings,
            ]
        if run_status is None:
            return [_NO_PLAN, *surroundings]
        advice = advice_for(run_status).lines()
        return [*plan_lines(run_status), *outcome_lines(run_status), *surroundings, *advice]

    def to_json(self) -> dict[str, Any]:
        plan = self.run_status.to_json() if self.run_status else {"tasks": [], "next": None}
        return plan | {
            "running": self.run_status.live if self.run_status else self.now is not None,
            "now": self.now and self.now.to_json(),
            "latest_run": self.latest and self.latest.to_json(),
        }


class _Remembered(Journals):
    """One status asks the latest journals several questions. It sees no later event."""

    def __init__(self, state_dir: Path) -> None:
        super().__init__(state_dir)
        self._open = lru_cache(_MOST_JOURNALS_KEPT)(super().open)

    def open(self, folder: Path) -> Journal | None:
        return self._open(folder)


def current_status(project: Project, prd: Path | None) -> Status:
    journals = _Remembered(project.state_dir)
    live = live_journal(project, journals)
    run_status = _run_status(project, journals, prd, live)
    if live is None:
        latest = journals.latest(is_night_work)
        return Status(run_status, None, ending_of(latest) if latest else None)
    from orchestrator.cli.views.live import now_of

    # Another plan's tasks may have the same ids.
    is_elsewhere = run_status and not run_status.live and live.history.plan
    return Status(
        run_status, None if is_elsewhere else now_of(live, project.config, time.time()), None
    )


def run_status_of(project: Project, journal: Journal, live: bool = False) -> RunStatus | None:
    """Of the plan that this run worked on."""
    history = journal.history
    if history.plan is None:
        return None
    assignment = from_history(project, history)
    if not _has_a_plan_of_the_projects(history):  # No branch records which repairs are done.
        for event in history.accepted:
            assignment = replace(assignment, plan=assignment.plan.with_state(event.task, True))
    return RunStatus(assignment, history, live)


def _run_status(
    project: Project, journals: Journals, prd: Path | None, live: Journal | None
) -> RunStatus | None:
    """The named plan, or the one at work. Otherwise the latest run's, unless the checkout's plan
    is newer."""
    if prd is None and live and (live.history.plan or command_of(live.history) == "run"):
        return run_status_of(project, live, live=True)
    if prd is None:
        latest = journals.latest(_has_a_plan_of_the_projects)
        usual = project.output_dir / "prd.json"
        edited_at = usual.stat().st_mtime if usual.exists() else 0
        if latest and latest.history.plan and latest.history.last_event_at >= edited_at:
            prd = project.path(latest.history.plan.path)
            if latest.history.plan.origin == "run" or not prd.exists():
                return run_status_of(project, latest)
        elif not edited_at:
            return None
    assignment = from_checkout(project, prd)
    if (journal := assignment.journal(journals)) is None:
        return RunStatus(assignment, History())
    return RunStatus(assignment, journal.history, bool(live and live.folder == journal.folder))


def _has_a_plan_of_the_projects(history: History) -> bool:
    """A review's plan is only its repairs."""
    return bool(history.plan) and command_of(history) not in ("review", "prove")
