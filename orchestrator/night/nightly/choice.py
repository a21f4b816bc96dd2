"""Whether tonight has room for a new priority, and which ones are left to take."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

from orchestrator.core.text import count
from orchestrator.night.nightly import earlier
from orchestrator.night.nightly.survey import PullRequestSync
from orchestrator.run.analysis.reports import Report
from orchestrator.run.analysis.tried import TriedPriority, without_tried
from orchestrator.state.analysis import Analysis


def tried(sync: PullRequestSync) -> list[TriedPriority]:
    known = earlier.tried_before(sync.night, sync.pulls.values())
    branches = {attempt.branch for attempt in known}
    return known + [
        TriedPriority(end.priority, end.branch, "tried on another machine, with no change", end.why)
        for end in sync.dead_ends
        if end.branch not in branches and not earlier.is_old(end.at)
    ]


def room(sync: PullRequestSync) -> int:
    """How many more pull requests may be opened. Work that waits for the forge counts as open."""
    night = sync.night
    if night.forge is None:
        return 1_000_000
    known = {pull.branch: pull.state for pull in sync.pulls.values()}
    for history in (journal.history for journal in night.journals.newest_first()):
        if (name := history.branch_name) and earlier.awaits_publishing(history):
            is_waiting = earlier.may_be_carried(history) and earlier.is_kept(night, history)
            known.setdefault(name, "open" if is_waiting else "closed")
    return night.project.config.max_open_pull_requests - list(known.values()).count("open")


def why_no_room(sync: PullRequestSync) -> str | None:
    if key := sync.night.used_up:
        return f"Tonight's {key} is used up."
    if (left := room(sync)) <= 0:
        most = sync.night.project.config.max_open_pull_requests
        waiting = count(most - left, "pull request")
        when = "" if sync.is_current else " when the forge last answered"
        return f"Waiting for review{when}: {waiting}, and maxOpenPullRequests is {most}."
    return None


def why_passed_over(sync: PullRequestSync, report: Report) -> str | None:
    """For a report that has no run here, and that nobody named."""
    for pull in sync.pulls.values():
        if pull.report_digest == report.digest:
            return f"{report.name} is already dealt with, in {pull.url}."
    if any(end.report_digest == report.digest for end in sync.dead_ends):
        return f"{report.name} is already dealt with, by a run that changed nothing."
    age = (date.today() - report.day).days
    if age > sync.night.project.config.max_report_age_days:
        return (
            f"The newest report, {report.name}, is stale: it is {count(age, 'day')} old. "
            "Check what writes the reports, or name it with --report."
        )
    return None


def still_open(
    sync: PullRequestSync, analysis: Analysis, begun: Collection[str | None] = ()
) -> Analysis:
    """Without what was tried, or is `begun` on these branches. The forge's list of closed pull
    requests has an end, so it is also asked by name."""
    known = {pull.branch for pull in sync.pulls.values()}
    for priority in analysis.priorities if sync.is_current else ():
        if priority.branch_name not in known:
            sync.look_up(priority.branch_name)
    barred = [replace(t, may_return=False) if t.branch in begun else t for t in tried(sync)]
    return without_tried(analysis, barred)[0]


def first(analysis: Analysis, most: int) -> Analysis:
    return replace(analysis, priorities=analysis.priorities[:most])
