"""What this machine's journals and the forge say of earlier work."""

import time
from collections.abc import Collection, Iterable

from orchestrator.night.delivery.branching import places_for
from orchestrator.night.delivery.night import NIGHT_SECONDS, Night
from orchestrator.night.delivery.preparation import Choose
from orchestrator.night.nightly.effects import in_words
from orchestrator.run.analysis.answers import read_saved_analysis
from orchestrator.run.analysis.tried import TriedPriority
from orchestrator.run.loop.assignment import finished_tip
from orchestrator.run.loop.branch import Branch
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.pull_requests import PullRequestState
from orchestrator.state.record import PullRequestRecord
from orchestrator.system.files import to_json

MOST_NIGHTS_CARRIED = 3
DAYS_BARRED = 30


def branch_of(history: History) -> str | None:
    """Of a `compound run` that has chosen its priority, whether or not the branch is made yet."""
    is_run = history.command == "run" and history.allowances
    return history.priority.branch_name if is_run and history.priority else None


def is_kept(night: Night, history: History) -> bool:
    """Deleting a branch that was neither published nor merged throws the work away."""
    if not history.branch_name or history.published:
        return True
    project = night.project
    return bool(Branch(project, history.branch_name).tip() or finished_tip(project, history))


def was_cut_short(history: History) -> bool:
    ended = history.ended
    return ended is None or ended.reason in ("interrupted", "error", "limit")


def may_be_carried(history: History) -> bool:
    nights = sum(allowance.kind == "carried" for allowance in history.allowances)
    return nights < MOST_NIGHTS_CARRIED and not is_old(history.last_event_at)


def has_rested(journal: Journal) -> bool:
    """A night has passed since a limit stopped it, so it may have a new budget."""
    history = journal.history
    calls = [charge.at for charge in history.total.charges.values()]
    at_limit = history.ended and history.ended.reason == "limit" and may_be_carried(history)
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
        if branch := branch_of(journal.history):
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
    own = [pull for pull in pulls if pull.branch == branch_of(history)]
    latest = max(own, key=lambda pull: pull.number, default=None)
    return latest if latest and latest.state != "open" else None


def is_delivered(night: Night, history: History) -> bool:
    """It ended by itself, and its pull request has all that its branch has."""
    if was_cut_short(history) or not (history.published and history.branch_name):
        return False
    return Branch(night.project, history.branch_name).tip() in (None, history.published.commit)


def _journal_on(night: Night, branch: str) -> Journal | None:
    journal = night.journals.latest(lambda h: h.branch_name == branch and h.is_whole_run)
    return journal if journal and Branch(night.project, branch).tip() else None


def has_unpushed_work(night: Night, branch: str) -> bool:
    journal = _journal_on(night, branch)
    return bool(journal and awaits_publishing(journal.history) and may_be_carried(journal.history))


def can_go_on(night: Night, record: PullRequestRecord, tip: str, has_news: bool) -> bool:
    """Whether a review should work on the plan itself. Runs of this machine go on by themselves."""
    states = {proof.state for proof in record.evidence}
    if _journal_on(night, record.branch):
        return has_news and "blocked" in states
    plan = night.project.relative(places_for(night.project, record.branch).plan)
    has_plan = bool(plan and night.project.git.read(tip, plan))
    return has_plan and ("todo" in states or (has_news and "blocked" in states))


def run_behind(night: Night, record: PullRequestRecord) -> tuple[Journal, Choose | None]:
    """Its journal, or a new one that takes the analysis and the plan from the branch."""
    if journal := _journal_on(night, record.branch):
        return journal, None
    project = night.project
    name = project.display(places_for(project, record.branch).analysis)
    text = project.git.read(record.commit or "", name)
    text = text or to_json({"priority_item": record.priority})
    analysis = read_saved_analysis(text, f"{record.branch}:{name}", project.config.branch_prefix)
    return night.journals.start(), lambda run: analysis.on_branch(record.branch)


def tried_before(night: Night, pulls: Iterable[PullRequestState]) -> list[TriedPriority]:
    """Open pull requests first, and then the newest."""
    pulls = sorted(pulls, key=lambda pull: (pull.state != "open", -pull.number))
    histories = [journal.history for journal in night.journals.newest_first()]
    published = {history.published.url for history in histories if history.published}
    dated = [
        (f.decided_at or time.time(), _from_pull_request(f, f.url in published)) for f in pulls
    ]
    seen = {pull.branch for pull in pulls}
    for history in histories:
        if (branch := branch_of(history)) and branch not in seen:
            seen.add(branch)
            if is_kept(night, history):
                dated.append((history.last_event_at, _from_history(night, history, branch)))
    return [tried for _, tried in sorted(dated, key=lambda pair: -pair[0])]


def is_old(at: float | None) -> bool:
    return time.time() - (at or 0) > DAYS_BARRED * 86400


def _from_pull_request(pull: PullRequestState, was_published_here: bool) -> TriedPriority:
    word = "rejected" if pull.state == "closed" else pull.state
    details = (in_words(pull.effect),) if pull.effect else pull.reasons[::-1]
    may_return = pull.state == "merged" and is_old(pull.decided_at)
    outcome, is_ours = f"{word} as #{pull.number}", pull.vouched or was_published_here
    return TriedPriority(pull.priority, pull.branch, outcome, details, may_return, is_ours)


def _from_history(night: Night, history: History, branch: str) -> TriedPriority:
    assert history.priority
    title, git = history.priority.priority_item, night.project.git
    if history.published:
        return TriedPriority(title, branch, f"published as #{history.published.number}")
    if was_cut_short(history) and may_be_carried(history):
        return TriedPriority(title, branch, f"unfinished on {branch}", may_return=True)
    last = history.accepted[-1].commit if history.accepted else None
    merged = bool(last and any(git.is_ancestor(last, end) for end in (night.base, "HEAD")))
    changed = any(event.files for event in history.accepted)
    may_return = (merged or not changed) and is_old(history.last_event_at)
    if merged or (history.ended and history.ended.reason == "complete"):
        return TriedPriority(
            title, branch, "merged" if merged else f"done on {branch}", (), may_return
        )
    whys = tuple(task.blocked.why for task in history.tasks.values() if task.blocked)
    return TriedPriority(title, branch, f"stuck on {branch}", whys, may_return)
