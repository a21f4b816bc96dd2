"""The whole job, and each of its stages alone."""

from dataclasses import replace
from pathlib import Path

from orchestrator.adapters.forge.discovery import find_forge
from orchestrator.adapters.forge.remote import find_remote
from orchestrator.night.delivery import publishing
from orchestrator.night.delivery.branching import starting_point
from orchestrator.night.delivery.night import Night
from orchestrator.night.delivery.reaching import forge_if_any, reachable_forge
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.night.nightly.agenda import Agenda
from orchestrator.night.nightly.options import NightOptions as NightOptions
from orchestrator.night.nightly.outcome import NightOutcome, telling
from orchestrator.night.nightly.reproof import ProofReplay, replay_proof
from orchestrator.night.nightly.survey import PullRequestSync
from orchestrator.night.nightly.tending import review_all
from orchestrator.run.analysis.analyze import analyze
from orchestrator.run.analysis.privacy import keep_quotes, privacy_of
from orchestrator.run.analysis.reports import load_report
from orchestrator.run.loop.assignment import from_history
from orchestrator.run.readiness import require_agent, require_own_commands
from orchestrator.run.run import running, sole_run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Resumed, Started
from orchestrator.state.journal import Journals
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project


def run_night(project: Project, journals: Journals, options: NightOptions) -> NightOutcome:
    """Tends what is open, finishes what was begun, and takes up tonight's priorities."""
    with telling(project) as outcome:
        remote = find_remote(project)
        if remote is None and not (options.analysis or options.retry):
            load_report(project, options.reports)  # Without one there is nothing else to do.
        require_agent(project)
        require_own_commands(project)
        forge = reachable_forge(project, remote) if options.open_pull_request else None
        with sole_run(project):
            night = Night(project, journals, remote, forge, starting_point(project, remote))
            sync = PullRequestSync(night)
            sync.look()
            agenda = Agenda(sync, options, outcome)
            agenda.join_the_night()
            if options.is_routine:
                review_all(sync, outcome)
            agenda.work()
        return outcome


def preview(project: Project, journals: Journals, options: NightOptions) -> Analysis:
    """`run --dry-run`. It changes nothing in the repository, so it needs no lock."""
    remote = find_remote(project)
    forge = forge_if_any(project, remote) if options.open_pull_request else None
    sync = PullRequestSync(Night(project, journals, remote, forge, starting_point(project, remote)))
    sync.look(keep=False)
    return Agenda(sync, options, NightOutcome()).preview()


def review_only(project: Project, journals: Journals, number: int | None) -> NightOutcome:
    outcome = NightOutcome()
    night = _at_the_forge(project, journals)
    with sole_run(project):
        night.go_on_as("review")
        sync = PullRequestSync(night)
        sync.look(must_succeed=True)
        review_all(sync, outcome, number)
    return outcome


def prove_again(project: Project, journals: Journals, number: int) -> ProofReplay:
    return replay_proof(PullRequestSync(_at_the_forge(project, journals)), number)


def _at_the_forge(project: Project, journals: Journals) -> Night:
    remote = find_remote(project)
    if (forge := find_forge(remote)) is None:
        raise BadEnvironment(
            "No GitHub remote was found, so there are no pull requests to look at.",
            "For Enterprise or Gitea, set GITHUB_API_URL.",
        )
    return Night(project, journals, remote, forge, starting_point(project, remote))


def analyze_only(project: Project, journals: Journals, reports: list[Path]) -> Analysis:
    """It changes nothing in the repository, so it needs no lock."""
    report = load_report(project, reports)
    with running(project, journals.start(), Started("analyze")) as run:
        analysis = analyze(run.consultant, run.memory, report, privacy_of(project), commit=None)
        keep_quotes(run.journal, analysis)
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
        # Where the checkout has the branch's work, the plan that the loop began with is outdated.
        if (tip := assignment.branch.tip()) and project.git.is_ancestor(tip, "HEAD"):
            assignment = replace(assignment, plan=assignment.plan_at(tip) or assignment.plan)
        status = RunStatus(assignment, journal.history)
        status.assignment.branch.settle()
        journal.record(Resumed())
        remote = find_remote(project)
        if remote and (forge := find_forge(remote)):
            publishing.publish(status, journal, remote, forge)
        else:
            publishing.describe(status, journal, has_forge=False)
            project.notify(
                "No GitHub remote was found. For Enterprise or Gitea, set GITHUB_API_URL."
            )
        return status
