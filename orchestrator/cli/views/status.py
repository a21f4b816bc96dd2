"""What `compound status` shows: the current plan, the latest run and the pull requests."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.cli.views.progress import RunProgress, progress_of
from orchestrator.cli.views.runs import RunEnding, ending_of, is_night_work, live_journal
from orchestrator.cli.views.summary import advice_for, outcome_lines, plan_lines
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.run.loop.assignment import from_checkout, from_history
from orchestrator.state.history import History
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.pull_requests import MetricEffect, PullRequestState
from orchestrator.system.project import Project

_NO_PLAN = "There is no plan yet. `compound run` or `compound plan` writes one."
_MOST_EFFECTS_SHOWN = 3
_MOST_EFFECTS_LISTED = 50


@dataclass(frozen=True)
class ProjectStatus:
    run_status: RunStatus | None
    now: RunProgress | None
    latest: RunEnding | None
    """None while a run is at work."""

    @property
    def why_it_ended(self) -> str:
        """Empty if the lines about the plan already give the reason."""
        ended = self.run_status.history.ended if self.run_status else None
        why = self.latest.why if self.latest else ""
        return "" if ended and ended.why == why else shorten(one_line(why), 300)

    def lines(self, surroundings: list[str]) -> list[str]:
        """The next command comes last, after the `surroundings`: pull requests and other runs."""
        run_status, now = self.run_status, self.now
        if now:
            plan = plan_lines(run_status, now) if run_status else []
            return [*plan, *now.lines(), *surroundings]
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


def current_status(project: Project, prd: Path | None) -> ProjectStatus:
    journals = Journals(project.state_dir)
    live = live_journal(project, journals)
    run_status = _run_status(project, journals, prd, live)
    if live is None:
        latest = journals.latest(is_night_work)
        return ProjectStatus(run_status, None, ending_of(latest) if latest else None)
    if run_status and not run_status.live and live.history.plan:
        # The run works on another plan, whose tasks may have the same ids as this one's.
        return ProjectStatus(run_status, None, None)
    return ProjectStatus(run_status, progress_of(live, project.config, time.time()), None)


def run_status_of(project: Project, journal: Journal, live: bool = False) -> RunStatus | None:
    """Of the plan that this run worked on."""
    history = journal.history
    if history.plan is None:
        return None
    assignment = from_history(project, history)
    if not _has_a_project_plan(history):  # No branch records which repairs are done.
        for event in history.accepted:
            assignment = replace(assignment, plan=assignment.plan.with_state(event.task, True))
    return RunStatus(assignment, history, live)


def _run_status(
    project: Project, journals: Journals, prd: Path | None, live: Journal | None
) -> RunStatus | None:
    """The named plan, or the one at work. Otherwise the latest run's, unless the checkout's plan
    is newer."""
    if prd is None and live and (live.history.plan or live.history.command == "run"):
        return run_status_of(project, live, live=True)
    if prd is None:
        latest = journals.latest(_has_a_project_plan)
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


def _has_a_project_plan(history: History) -> bool:
    """A review has a plan too, but it only lists repairs."""
    return bool(history.plan) and history.command not in ("review", "prove")


def pull_request_lines(pulls: list[PullRequestState]) -> list[str]:
    lines = []
    for pull in _open(pulls) + _measured(pulls, _MOST_EFFECTS_SHOWN):
        state = "draft" if pull.draft and pull.state == "open" else pull.state
        lines.append(f"  {state:<7}  #{pull.number} {shorten(one_line(pull.priority), 100)}")
        details = [pull.url, *map(str, pull.needs)] if pull.state == "open" else []
        if pull.state == "merged" and pull.effect:
            details = [f"{pull.effect.name}: {_movement(pull.effect)}"]
            readings = (pull.effect.before, *pull.effect.since[-1:])
            details += [f"{r.report}:{r.line or r.day}: {r.quote}" for r in readings if r.quote]
        lines += [f"{'':11}{shorten(one_line(detail), 300)}" for detail in details]
    if more := len(_measured(pulls, len(pulls))[_MOST_EFFECTS_SHOWN:]):
        lines.append(f"  And {more} more merged. To see them: compound digest --full --open")
    return ["Pull requests, as the latest run saw them:", *lines] if lines else []


def pull_requests_json(pulls: list[PullRequestState]) -> list[dict[str, Any]]:
    return [pull.to_json() for pull in _open(pulls) + _measured(pulls, _MOST_EFFECTS_LISTED)]


def number(value: float) -> str:
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def _movement(effect: MetricEffect) -> str:
    """How a metric moved after the merge. It does not claim that the merge was the cause."""
    before = number(effect.before.value)
    if effect.verdict is None:
        return f"{before} before the merge; no report since"
    if effect.verdict == "not reported" or not effect.since:
        return f"{before} before the merge; the latest report does not give it"
    return f"{before} before the merge, {number(effect.since[-1].value)} since ({effect.verdict})"


def _open(pulls: list[PullRequestState]) -> list[PullRequestState]:
    return [pull for pull in pulls if pull.state == "open"]


def _measured(pulls: list[PullRequestState], most: int) -> list[PullRequestState]:
    return [pull for pull in pulls if pull.state == "merged" and pull.effect][-most:]
