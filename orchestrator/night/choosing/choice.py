"""Whether tonight has room for a new priority, and which ones are left to take."""

import sys
import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date

from orchestrator.core.text import count
from orchestrator.night import earlier_runs
from orchestrator.night.night import Night
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.analysis.reports import Report
from orchestrator.run.analysis.tried import TriedPriority, without_tried
from orchestrator.state.analysis import Analysis
from orchestrator.state.history import History
from orchestrator.state.pull_requests import MetricEffect, PullRequestState
from orchestrator.system.project import Project


def tried(sync: PullRequestSync) -> list[TriedPriority]:
    known = _tried_before(sync.night, sync.pulls.values())
    branches = {attempt.branch for attempt in known}
    known += [
        TriedPriority(
            record.priority,
            record.branch,
            "pushed, and waiting for its pull request",
            items=record.items,
        )
        for record in (waiting.record for waiting in sync.unopened)
        if record.branch not in branches
    ]
    return known + [
        TriedPriority(
            end.priority, end.branch, end.outcome, end.why, items=end.items, ended_at=end.at
        )
        for end in sync.dead_ends
        if end.branch not in branches and not earlier_runs.is_old(end.at)
    ]


def room(sync: PullRequestSync) -> int:
    """How many more pull requests may be opened. Work that waits for the forge counts as open."""
    night = sync.night
    if night.forge is None:
        return sys.maxsize
    known = {pull.branch: pull.state for pull in sync.pulls.values()}
    for history in (journal.history for journal in night.journals.newest_first()):
        if (name := history.branch_name) and earlier_runs.awaits_publishing(history):
            may_go_on = earlier_runs.may_be_carried(history)
            is_waiting = may_go_on and earlier_runs.is_kept(night, history)
            known.setdefault(name, "open" if is_waiting else "closed")
    return night.project.config.max_open_pull_requests - list(known.values()).count("open")


def why_no_room(sync: PullRequestSync) -> str | None:
    if key := sync.night.used_up:
        return f"Tonight's {key} is used up."
    if sync.is_current and sync.unopened:  # The forge is up, and may refuse the next one too.
        return f"{sync.unopened[0].proposal.branch} is pushed, and its pull request comes first."
    if (left := room(sync)) <= 0:
        most = sync.night.project.config.max_open_pull_requests
        waiting = count(most - left, "pull request")
        when = "" if sync.is_current else " when the forge last answered"
        return f"Waiting for review{when}: {waiting}, and maxOpenPullRequests is {most}."
    return None


def why_passed_over(sync: PullRequestSync, report: Report) -> str | None:
    """Why a report is skipped that has no run on this machine, unless the user named it."""
    for pull in sync.pulls.values():
        if pull.report_digest == report.digest and not pull.items:
            return f"{report.name} is already dealt with, in {pull.url}."
    for waiting in sync.unopened:
        if waiting.record.report_digest == report.digest and not waiting.record.items:
            return f"{report.name} is already dealt with, on {waiting.proposal.branch}."
    for end in sync.dead_ends:
        if end.report_digest == report.digest and not end.items:
            return f"{report.name} is already dealt with: it was {end.outcome}."
    return why_stale(sync.night.project, report)


def why_stale(project: Project, report: Report) -> str | None:
    age = (date.today() - report.day).days
    if age > project.config.max_report_age_days:
        return (
            f"The newest report, {report.name}, is stale: it is {count(age, 'day')} old. "
            "Check what writes the reports, or name it with --report."
        )
    return None


def still_open(
    sync: PullRequestSync, analysis: Analysis, begun: Collection[str | None] = ()
) -> Analysis:
    """Drops the priorities that were tried, and those whose branches are `begun`.

    The forge lists only the latest closed pull requests, so each branch is also asked for by name.
    """
    known = {pull.branch for pull in sync.pulls.values()}
    for priority in analysis.priorities if sync.is_current else ():
        if priority.branch_name not in known:
            sync.look_up(priority.branch_name)
    barred = [replace(t, may_return=False) if t.branch in begun else t for t in tried(sync)]
    return without_tried(analysis, barred)[0]


def _tried_before(night: Night, pulls: Iterable[PullRequestState]) -> list[TriedPriority]:
    """Open pull requests first, and then the newest."""
    pulls = sorted(pulls, key=lambda pull: (pull.state != "open", -pull.number))
    histories = [journal.history for journal in night.journals.newest_first()]
    published = {history.published.url for history in histories if history.published}
    dated = [
        (pull.decided_at or time.time(), _from_pull_request(pull, pull.url in published))
        for pull in pulls
    ]
    seen = {pull.branch for pull in pulls}
    for history in histories:
        if (branch := earlier_runs.chosen_branch(history)) and branch not in seen:
            seen.add(branch)
            if earlier_runs.is_kept(night, history):
                assert history.priority
                at, items = history.last_event_at, history.priority.items
                local = _from_history(night, history, branch)
                ended_at = None if history.published else at
                dated.append((at, replace(local, items=items, ended_at=ended_at)))
    return [tried for _, tried in sorted(dated, key=lambda pair: -pair[0])]


def _from_pull_request(pull: PullRequestState, was_published_here: bool) -> TriedPriority:
    word = "rejected" if pull.state == "closed" else pull.state
    details = (_effect_in_words(pull.effect),) if pull.effect else pull.reasons[::-1]
    may_return = pull.state == "merged" and earlier_runs.is_old(pull.decided_at)
    outcome, is_ours = f"{word} as #{pull.number}", pull.vouched or was_published_here
    return TriedPriority(
        pull.priority,
        pull.branch,
        outcome,
        details,
        may_return,
        is_ours,
        pull.items,
        pull.decided_at,
    )


def _from_history(night: Night, history: History, branch: str) -> TriedPriority:
    assert history.priority
    title, git = history.priority.priority_item, night.project.git
    if history.published:
        return TriedPriority(title, branch, f"published as #{history.published.number}")
    if earlier_runs.was_cut_short(history) and earlier_runs.may_be_carried(history):
        return TriedPriority(title, branch, f"unfinished on {branch}", may_return=True)
    last = history.accepted[-1].commit if history.accepted else None
    merged = bool(last and any(git.is_ancestor(last, end) for end in (night.base, "HEAD")))
    nothing_waits = merged or not history.has_changed_files
    may_return = nothing_waits and earlier_runs.is_old(history.last_event_at)
    if merged or history.end_reason == "complete":
        return TriedPriority(
            title, branch, "merged" if merged else f"done on {branch}", (), may_return
        )
    whys = tuple(task.blocked.why for task in history.tasks.values() if task.blocked)
    return TriedPriority(title, branch, f"stuck on {branch}", whys, may_return)


def _effect_in_words(effect: MetricEffect) -> str:
    before = f'Before: "{effect.before.quote}".'
    if effect.since:
        return f'{effect.name}: {effect.verdict}. {before} After: "{effect.since[-1].quote}".'
    return f"{effect.name}: {effect.verdict or 'no report since'}. {before}"
