"""The entry points of `run`, `report`, `loop`, `review`, `analyze` and `publish`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.adapters.forge.discovery import confirmed_remote, find_forge
from orchestrator.adapters.forge.remote import find_remote
from orchestrator.core.text import count
from orchestrator.night.choosing.agenda import Agenda
from orchestrator.night.choosing.day_report import NothingOpen, day_report, gather
from orchestrator.night.choosing.gathering import Gathering
from orchestrator.night.delivery import publishing
from orchestrator.night.delivery.branches import starting_point
from orchestrator.night.delivery.local_commits import local_commits
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.forge_access import forge_if_any
from orchestrator.night.night import Night
from orchestrator.night.notices import notifying
from orchestrator.night.options import NightOptions
from orchestrator.night.outcome import NightOutcome
from orchestrator.night.preflight import (
    require_publishable,
    require_publishable_unless_down,
    require_room_for_branches,
)
from orchestrator.night.review.repair import review_all
from orchestrator.night.review.replay import ProofReplay, replay_proof
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.analysis.analyze import analyze
from orchestrator.run.analysis.answers import analysis_behind
from orchestrator.run.analysis.gathered import SOURCES
from orchestrator.run.analysis.passages import cited_in, kept_citations
from orchestrator.run.analysis.privacy import privacy_of
from orchestrator.run.analysis.reports import Report, load_report
from orchestrator.run.loop.assignment import Assignment, from_history, require_workable
from orchestrator.run.loop.loop import work_through
from orchestrator.run.readiness import (
    require_agent,
    require_browser,
    require_other_agents,
    require_own_commands,
)
from orchestrator.run.run import running, sole_run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Analysed, Resumed, Started
from orchestrator.state.history import History
from orchestrator.state.journal import Journals
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project


def run_night(project: Project, journals: Journals, options: NightOptions) -> NightOutcome:
    """Reviews open pull requests, finishes what was begun, and takes up tonight's priorities."""
    with notifying(project) as outcome:
        remote = confirmed_remote(project) if options.open_pull_request else find_remote(project)
        reads_files_only = options.report or not (project.config.sources or options.issue)
        is_named = options.analysis or options.retry or options.branch
        if remote is None and reads_files_only and not is_named:
            load_report(project, options.reports)  # Without one there is nothing else to do.
        require_agent(project)
        require_other_agents(project)
        require_own_commands(project)
        require_room_for_branches(project)
        forge = find_forge(remote) if options.open_pull_request else None
        with sole_run(project):
            night = Night(project, journals, remote, forge, starting_point(project, remote))
            if remote and forge:
                require_publishable_unless_down(remote, forge, night.base)
            sync = PullRequestSync(night)
            sync.refresh()
            sync.open_what_was_pushed()
            agenda = Agenda(sync, options, outcome)
            agenda.join_the_night()
            if options.is_routine:
                review_all(sync, outcome)
            agenda.work()
        return outcome


def preview(project: Project, journals: Journals, options: NightOptions) -> Analysis:
    """`run --dry-run`. It changes nothing in the repository, so it needs no lock."""
    sync = _looked_up(project, journals, options.open_pull_request)
    return Agenda(sync, options, NightOutcome()).preview()


def gather_only(project: Project, journals: Journals) -> Gathering:
    if not project.config.sources:
        raise BadInput(
            "The config has no sources to gather a report from.",
            'Add some, such as "sources": [{"type": "issues"}, {"type": "ci"}].',
        )
    return gather(_looked_up(project, journals))


def _looked_up(project: Project, journals: Journals, asks_forge: bool = True) -> PullRequestSync:
    """What became of our pull requests, for a command that saves none of it."""
    remote = confirmed_remote(project) if asks_forge else find_remote(project)
    forge = forge_if_any(project, remote) if asks_forge else None
    sync = PullRequestSync(Night(project, journals, remote, forge, starting_point(project, remote)))
    sync.refresh(keep=False)
    return sync


def loop_only(
    project: Project,
    journals: Journals,
    assignment: Assignment,
    iterations: int | None,
    retry: Sequence[str],
    hint: str = "",
) -> RunStatus:
    """Works through a plan of the user's, on the plan's branch. Nothing is pushed."""
    require_workable(assignment)
    branch, path, head = assignment.branch, project.display(assignment.path), project.head()
    if branch.name != assignment.plan.branch_name:
        project.notify(f"{path} names no branch of its own, so the work goes to {branch.name}.")
    if branch.tip() is None and (leaks := PrivateText(project, head).leaks(branch.name)):
        raise BadInput(
            f"{path}: the branch's name would hold {leaks[0].kind} from a private report.",
            "Give it another branchName.",
        )
    require_agent(project)
    require_other_agents(project)
    require_own_commands(project)
    with sole_run(project):
        journal = assignment.journal(journals) or journals.start()
        require_browser(project, assignment.joined(journal.history))
        _warn_of_local_commits(assignment, journal.history)
        with running(project, journal, Started("loop", iterations=iterations)) as run:
            run.announce_bounds(iterations)
            assignment.record(journal, origin="checkout")
            if not journal.history.analysed and (reason := analysis_behind(project, branch.name)):
                if cited := kept_citations(journals, reason):
                    journal.record(cited)
                journal.record(Analysed(reason, shared=reason))
            work_through(run, assignment, head, retry, hint)
        return RunStatus(assignment, journal.history)


def review_only(project: Project, journals: Journals, number: int | None) -> NightOutcome:
    outcome = NightOutcome()
    night = _at_the_forge(project, journals)
    with sole_run(project):
        night.go_on_as("review")
        sync = PullRequestSync(night)
        sync.refresh(must_succeed=True)
        if number is None:
            sync.open_what_was_pushed()
        review_all(sync, outcome, number)
    return outcome


def prove_again(project: Project, journals: Journals, number: int) -> ProofReplay:
    return replay_proof(PullRequestSync(_at_the_forge(project, journals)), number)


def pull_request_on(project: Project, branch: str) -> int | None:
    forge = find_forge(confirmed_remote(project))
    pull = forge.find(branch) if forge else None
    return pull.number if pull else None


def analyze_only(project: Project, journals: Journals, reports: list[Path]) -> Analysis:
    """It changes nothing in the repository, so it needs no lock."""
    if reports or not project.config.sources:
        report: Report | NothingOpen = load_report(project, reports)
    else:
        sync = _looked_up(project, journals)
        report = day_report(sync, gather(sync))
    if isinstance(report, NothingOpen):
        return Analysis.not_made(report.why, SOURCES)
    with running(project, journals.start(), Started("analyze")) as run:
        analysis = analyze(run.consultant, run.memory, report, privacy_of(project), commit=None)
        run.journal.record(cited_in(report, analysis.priorities))
        return analysis


def publish_only(project: Project, journals: Journals, branch: str | None) -> RunStatus:
    with sole_run(project):
        journal = journals.latest(
            lambda h: h.branch and branch in (None, h.branch_name) and not h.is_review
        )
        if journal is None:
            raise BadInput(
                f"No run here has made {'the branch ' + branch if branch else 'a branch'}.",
                "Start one with `compound run` or `compound loop`.",
            )
        assignment = from_history(project, journal.history)
        # If the branch is merged into the checkout, its plan is newer than the journal's.
        if (tip := assignment.branch.tip()) and project.git.is_ancestor(tip, "HEAD"):
            assignment = replace(assignment, plan=assignment.plan_at(tip) or assignment.plan)
        status = RunStatus(assignment, journal.history)
        status.assignment.branch.settle()
        journal.record(Resumed())
        remote = confirmed_remote(project)
        if remote and (forge := find_forge(remote)):
            publishing.publish(status, journal, remote, forge)
        else:
            publishing.describe(status, journal, has_forge=False)
            project.notify(
                "No GitHub remote was found. For Enterprise or Gitea, set GITHUB_API_URL."
            )
        return status


def rehearse_publishing(project: Project, journals: Journals) -> str:
    """`publish --check`. Returns the repository that would get the pull request."""
    night = _at_the_forge(project, journals)
    assert night.remote and night.forge
    require_room_for_branches(project)
    require_publishable(night.remote, night.forge, night.base)
    return night.forge.name


def _at_the_forge(project: Project, journals: Journals) -> Night:
    remote = confirmed_remote(project)
    if (forge := find_forge(remote)) is None:
        raise BadEnvironment(
            "No GitHub remote was found, so there are no pull requests to look at.",
            "For Enterprise or Gitea, set GITHUB_API_URL.",
        )
    return Night(project, journals, remote, forge, starting_point(project, remote))


def _warn_of_local_commits(assignment: Assignment, history: History) -> None:
    """The loop pushes nothing, so it goes on: the work may be meant for a local merge."""
    project, branch = assignment.project, assignment.branch
    start, remote = branch.tip() or project.head(), find_remote(project)
    if remote and (local := local_commits(remote, branch.name, start, history)):
        project.notify(
            f"{branch.name} builds on {local.described()}\n"
            "`compound publish` will refuse it until they are pushed or taken out."
        )
    elif remote and not branch.tip() and (project.config.base_branch or remote.upstream_name):
        base = remote.known_base()
        if base and (ahead := int(project.git("rev-list", "--count", f"{base}..{start}"))):
            project.notify(
                f"The loop starts from your checkout, which has {count(ahead, 'commit')} that "
                f"{remote.known_base_branch()} lacks. Its pull request would hold them too."
            )
