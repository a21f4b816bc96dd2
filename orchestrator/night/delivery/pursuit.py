"""Takes one priority from wherever its journal stands to its pull request."""

from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.adapters.forge.remote import Remote
from orchestrator.night.delivery import publishing
from orchestrator.night.delivery.following import follow_the_remote
from orchestrator.night.delivery.local_commits import local_commits, refuse_local_commits
from orchestrator.night.delivery.night import Night
from orchestrator.night.delivery.preparation import Choose, Preparation
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.run.loop.assignment import Assignment
from orchestrator.run.loop.loop import work_through
from orchestrator.run.readiness import require_browser
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Allowance, Ended, Started
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadInput


@dataclass(frozen=True)
class RunRequest:
    allowance: Allowance
    report_option: str | None = None
    publishes: bool = True
    scripted: bool = False
    retry: Sequence[str] = ()
    hint: str = ""


def run_priority(
    night: Night, journal: Journal, request: RunRequest, choose: Choose | None = None
) -> Analysis | RunStatus:
    """`choose` is for a journal with no analysis yet. One comes back if nothing is worth doing."""
    publishes = request.publishes and night.forge is not None
    started = Started(
        "run", allowance=request.allowance, scripted=request.scripted, publishes=publishes
    )
    remote = night.remote if publishes else None
    if remote and not journal.history.branch:
        _require_a_pushed_start(remote, night.base)
    with night.running(journal, started) as run:
        earlier = None
        if journal.history.analysed is None:
            assert choose
            earlier = Preparation(run, night).analyse(choose, request.report_option)
        if earlier:
            run.project.notify("An earlier run took up this priority, and it goes on from there.")
            journal.record(Ended("continued", f"It goes on in {earlier.folder.name}."))
        else:
            worked_on = _work(run, night, remote, request)
    if earlier:
        return run_priority(night, earlier, request)
    if isinstance(worked_on, Analysis):
        return worked_on
    return _deliver(night, journal, worked_on, request)


def _work(
    run: Run, night: Night, remote: Remote | None, request: RunRequest
) -> Analysis | Assignment:
    """`remote` is where the work will be pushed, if anywhere."""
    preparation = Preparation(run, night)
    analysis = preparation.shared_analysis()
    if not analysis.priorities:
        run.journal.record(Ended("idle", f"Nothing worth doing. {analysis.why_nothing}".strip()))
        return analysis
    follow_the_remote(night, run)
    assignment = preparation.plan(analysis)
    if assignment.branch.tip() or not run.history.branch:  # Otherwise it is merged and gone.
        if remote and (tip := assignment.branch.tip()):
            refuse_local_commits(remote, assignment, tip, run.history, ask=False)
        require_browser(run.project, assignment.joined(run.history))
        work_through(run, assignment, night.base, request.retry, request.hint)
    return assignment


def _require_a_pushed_start(remote: Remote, base: str) -> None:
    """Where nothing was ever fetched, a run starts from the checkout."""
    if local := local_commits(remote, "HEAD", base, History()):
        raise BadInput(
            f"The run could not be published, since it would start from {local.described()}",
            f"Push them, or make `git fetch {remote.name}` work. `--no-pr` keeps the work local.",
        )


def _deliver(
    night: Night, journal: Journal, assignment: Assignment, request: RunRequest
) -> RunStatus:
    status = RunStatus(assignment, journal.history)
    if night.remote and night.forge and request.publishes:
        publishing.publish(status, journal, night.remote, night.forge, asked=bool(request.retry))
    else:
        publishing.describe(status, journal, has_forge=not request.publishes)
    return status
