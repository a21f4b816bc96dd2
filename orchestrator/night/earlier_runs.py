"""What the journals say of earlier runs, and which of them a night may take up again."""

import time
from collections.abc import Collection

from orchestrator.night.night import NIGHT_SECONDS, Night
from orchestrator.run.loop.assignment import finished_tip
from orchestrator.run.loop.branch import Branch
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.pull_requests import PullRequestState

MOST_NIGHTS_CARRIED = 3
DAYS_BARRED = 30


def chosen_branch(history: History) -> str | None:
    """The branch of the priority that a `compound run` chose. It may not exist yet."""
    is_run = history.command == "run" and history.allowances
    return history.priority.branch_name if is_run and history.priority else None


def is_kept(night: Night, history: History) -> bool:
    """Deleting a branch that was neither published nor merged throws the work away."""
    if not history.branch_name or history.published:
        return True
    project = night.project
    return bool(Branch(project, history.branch_name).tip() or finished_tip(project, history))


def was_cut_short(history: History) -> bool:
    return history.end_reason in (None, "interrupted", "error", "limit")


def found_nothing(history: History) -> bool:
    """It took up an item of the sources, and ended by itself with no change."""
    has_items = bool(history.priority and history.priority.items)
    return has_items and not (history.has_changed_files or was_cut_short(history))


def may_be_carried(history: History) -> bool:
    nights = sum(allowance.kind == "carried" for allowance in history.allowances)
    return nights < MOST_NIGHTS_CARRIED and not is_old(history.last_event_at)


def has_rested(journal: Journal) -> bool:
    """A night has passed since a limit stopped it, so it may have a new budget."""
    history = journal.history
    calls = [charge.at for charge in history.total.charges.values()]
    at_limit = history.end_reason == "limit" and may_be_carried(history)
    return bool(at_limit and calls and time.time() - max(calls) > NIGHT_SECONDS)


def awaits_publishing(history: History) -> bool:
    if not (history.started and history.started.publishes and history.accepted):
        return False
    published = history.published.seq if history.published else -1
    return any(event.files and event.seq > published for event in history.accepted)


def to_carry_on(night: Night, pulls: Collection[PullRequestState]) -> list[Journal]:
    """Oldest first."""
    latest: dict[str, Journal] = {}
    for journal in night.journals.newest_first():
        if branch := chosen_branch(journal.history):
            latest.setdefault(branch, journal)
    return [
        journal
        for journal in reversed(latest.values())
        if (was_cut_short(history := journal.history) or awaits_publishing(history))
        and may_be_carried(history)
        and is_kept(night, history)
        and decision_on(history, pulls) is None
    ]


def decision_on(history: History, pulls: Collection[PullRequestState]) -> PullRequestState | None:
    """Its pull request, if a person has merged or closed that."""
    own = [pull for pull in pulls if pull.branch == chosen_branch(history)]
    latest = max(own, key=lambda pull: pull.number, default=None)
    return latest if latest and latest.state != "open" else None


def is_delivered(night: Night, history: History) -> bool:
    """It ended by itself, and its pull request has all that its branch has."""
    if was_cut_short(history) or not (history.published and history.branch_name):
        return False
    return Branch(night.project, history.branch_name).tip() in (None, history.published.commit)


def journal_on(night: Night, branch: str) -> Journal | None:
    journal = night.journals.latest(lambda h: h.branch_name == branch and h.is_whole_run)
    return journal if journal and Branch(night.project, branch).tip() else None


def has_unpushed_work(night: Night, branch: str) -> bool:
    journal = journal_on(night, branch)
    return bool(journal and awaits_publishing(journal.history) and may_be_carried(journal.history))


def is_old(at: float | None) -> bool:
    return time.time() - (at or 0) > DAYS_BARRED * 86400
