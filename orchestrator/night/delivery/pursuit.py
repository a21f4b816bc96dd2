"""Takes one priority from wherever its journal stands to its pull request."""

from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.adapters.forge.remote import Remote
from orchestrator.night.delivery import publishing
from orchestrator.night.delivery.following import follow_the_remote
from orchestrator.night.delivery.local_commits import local_commits, refuse_local_commits
from orchestrator.night.delivery.night import Night
from orchestrator.night.delivery.preparation import Choose, Preparation
from orchestrator.night.delivery.standing import Standing
from orchestrator.run.analysis.priorities import Analysis
from orchestrator.run.loop.assignment import Assignment
from orchestrator.run.loop.start import work_through
from orchestrator.run.readiness import require_browser
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadInput


@dataclass(frozen=True)
class Occasion:
    key: str
    """The report's digest, as a rule. A journal's budget starts anew with each new key."""
    report_option: str | None = None
    publishes: bool = True
    scripted: bool = False
    retry: Sequence[str] = ()
    hint: str = ""


def pursue(
    night: Night, journal: Journal, occasion: Occasion, choose: Choose | None = None
) -> Analysis | Standing:
    """`choose` is for a journal with no analysis yet. One comes back if nothing is worth doing."""
    details = {"report": occasion.key, "scripted": occasion.scripted}
    details["publishes"] = occasion.publishes and night.forge is not None
    remote = night.remote if details["publishes"] else None
    if remote and not journal.history.branch:
        _require_a_pushed_start(remote, night.base)
    with night.running(journal, "run", None, **details) as run:
        run.hint = occasion.hint
        preparation = Preparation(run, night)
        analysis = preparation.analysis(choose, occasion.report_option, details)
        if not analysis.priorities:
            run.end("idle", f"Nothing worth doing. {analysis.why_nothing}".strip())
            return analysis
        follow_the_remote(night, run)
        assignment = preparation.plan(analysis)
        if assignment.branch.tip() or not run.history.branch:  # Else it is merged and gone.
            if remote and (tip := assignment.branch.tip()):
                refuse_local_commits(remote, assignment, tip, run.history, ask=False)
            require_browser(run.project, assignment.joined(run.history))
            work_through(run, assignment, night.base, occasion.retry)
    return _deliver(night, run.journal, assignment, occasion)


def _require_a_pushed_start(remote: Remote, base: str) -> None:
    """Where nothing was ever fetched, a run starts from the checkout."""
    if local := local_commits(remote, "HEAD", base, History()):
        raise BadInput(
            f"The run could not be published, since it would start from {local.described()}",
            f"Push them, or make `git fetch {remote.name}` work. `--no-pr` keeps the work local.",
        )


def _deliver(
    night: Night, journal: Journal, assignment: Assignment, occasion: Occasion
) -> Standing:
    standing = Standing(assignment, journal.history)
    if night.remote and night.forge and occasion.publishes:
        publishing.publish(standing, journal, night.remote, night.forge, asked=bool(occasion.retry))
    else:
        publishing.describe(standing, journal, has_forge=not occasion.publishes)
    return standing
