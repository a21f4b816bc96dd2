"""The whole job, and each of its stages alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from orchestrator import publishing
from orchestrator.analysis.analyze import analyze
from orchestrator.analysis.priorities import Analysis
from orchestrator.analysis.reports import load_report
from orchestrator.branching import starting_point
from orchestrator.errors import BadInput
from orchestrator.forge.discovery import find_forge
from orchestrator.forge.remote import find_remote
from orchestrator.journal import Journal, Journals
from orchestrator.lock import run_lock
from orchestrator.loop.assignment import from_checkout, from_history, require_workable
from orchestrator.loop.driver import require_agent
from orchestrator.loop.loop import work_through
from orchestrator.loop.run import Run
from orchestrator.planning.standalone import analysis_behind
from orchestrator.preparation import Preparation, earlier_run
from orchestrator.project import Project
from orchestrator.readiness import reachable_forge, require_browser, require_own_commands
from orchestrator.trees.workspace import open_workspace
from orchestrator.views.standing import Standing


@dataclass(frozen=True)
class Options:
    report: Path | None = None
    open_pull_request: bool = True
    retry: Sequence[str] = ()
    scripted: bool = False


def run_all(project: Project, journals: Journals, options: Options) -> Analysis | Standing:
    """From the report to the pull request. An Analysis comes back if nothing is worth doing."""
    report = load_report(project, [options.report] if options.report else [])
    require_agent(project)
    require_own_commands(project)
    remote = find_remote(project)
    forge = reachable_forge(project, remote) if options.open_pull_request else None
    with run_lock(project):
        journal = earlier_run(project, journals, report) or journals.start()
        with running(
            project, journal, "run", report=report.digest, scripted=options.scripted
        ) as run:
            base = starting_point(project, remote)
            preparation = Preparation(run, journals, base, remote, forge)
            analysis = preparation.analysis(report, named=options.report is not None)
            if not analysis.priorities:
                return analysis
            assignment = preparation.plan(analysis)
            if assignment.branch.tip() or not run.history.branch:  # Else it is merged and gone.
                require_browser(project, assignment.joined(run.history))
                work_through(run, assignment, base, options.retry)
        standing = Standing(assignment, run.history)
        if remote and forge:
            publishing.publish(standing, run.journal, remote, forge)
        else:
            publishing.describe(standing, run.journal, has_forge=not options.open_pull_request)
        return standing


def analyze_only(project: Project, journals: Journals, reports: list[Path]) -> Analysis:
    """It changes nothing in the repository, so it needs no lock."""
    report = load_report(project, reports)
    with running(project, journals.start(), "analyze") as run:
        return analyze(run, report, commit=None)


def loop_only(
    project: Project, journals: Journals, prd: Path | None, iterations: int | None,
    retry: Sequence[str], hint: str = "",
) -> Standing:  # fmt: skip
    assignment = from_checkout(project, prd)
    require_workable(assignment)
    branch, path, head = assignment.branch, project.display(assignment.path), project.head()
    if branch.name != assignment.plan.branch_name:
        project.notify(f"{path} names no branch of its own, so the work goes to {branch.name}.")
    require_agent(project)
    require_own_commands(project)
    with run_lock(project):
        journal = assignment.journal(journals) or journals.start()
        require_browser(project, assignment.joined(journal.history))
        with running(project, journal, "loop") as run:
            run.iterations, run.hint = iterations, hint
            assignment.record(journal, origin="checkout")
            if not journal.history.analysis and (reason := analysis_behind(project, branch.name)):
                journal.record("analysed", analysis=reason, shared=reason, report_option=None)
            work_through(run, assignment, head, retry)
        return Standing(assignment, journal.history)


def publish_only(project: Project, journals: Journals, branch: str | None) -> Standing:
    with run_lock(project):
        journal = journals.latest(lambda h: h.branch and branch in (None, h.branch_name))
        if journal is None:
            raise BadInput(
                f"No run here has made {'the branch ' + branch if branch else 'a branch'}.",
                "Start one with `compound run` or `compound loop`.",
            )
        standing = Standing(from_history(project, journal.history), journal.history)
        standing.assignment.branch.settle()
        journal.record("resumed")
        remote = find_remote(project)
        if remote and (forge := find_forge(remote)):
            publishing.publish(standing, journal, remote, forge)
        else:
            publishing.describe(standing, journal, has_forge=False)
            project.notify(
                "No GitHub remote was found. For Enterprise or Gitea, set GITHUB_API_URL."
            )
        return standing


@contextmanager
def running(project: Project, journal: Journal, command: str, **details: object) -> Iterator[Run]:
    with open_workspace(project) as workspace:
        run = Run(workspace, journal, command)
        run.start(**details)
        with run.recording_its_end():
            yield run
