"""Picks the plan that `compound status` speaks of."""

from pathlib import Path

from orchestrator.history import History
from orchestrator.journal import Journals
from orchestrator.lock import Holder, holder
from orchestrator.loop.assignment import from_checkout, from_history
from orchestrator.project import Project
from orchestrator.views.standing import Standing


def current_standing(project: Project, journals: Journals, prd: Path | None) -> Standing | None:
    """The named plan. Otherwise the latest run's, unless the checkout's plan is newer."""
    latest = journals.latest(lambda history: history.plan)
    running = holder(project)
    if prd is None:
        usual = project.output_dir / "prd.json"
        edited_at = usual.stat().st_mtime if usual.exists() else 0
        if latest and latest.history.plan and latest.history.last_event_at >= edited_at:
            prd = project.path(latest.history.plan["path"])
            if latest.history.plan["origin"] == "run" or not prd.exists():
                assignment, history = from_history(project, latest.history), latest.history
                return Standing(assignment, history, _is_live(history, running))
        elif not edited_at:
            return None
    assignment = from_checkout(project, prd)
    journal = assignment.journal(journals)
    history = journal.history if journal else History()
    return Standing(assignment, history, _is_live(history, running))


def _is_live(history: History, running: Holder | None) -> bool:
    return bool(running and history.started and history.started["pid"] == running.pid)
