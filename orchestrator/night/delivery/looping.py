"""`compound loop`: the checkout's plan, worked through on its branch."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.adapters.forge.remote import find_remote
from orchestrator.night.delivery.local_commits import local_commits
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.run.analysis.answers import analysis_behind
from orchestrator.run.loop.assignment import Assignment, from_checkout, require_workable
from orchestrator.run.loop.loop import work_through
from orchestrator.run.readiness import require_agent, require_browser, require_own_commands
from orchestrator.run.run import running, sole_run
from orchestrator.state.events import Analysed, Started
from orchestrator.state.history import History
from orchestrator.state.journal import Journals
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project


def loop_only(
    project: Project, journals: Journals, prd: Path | None, iterations: int | None,
    retry: Sequence[str], hint: str = "",
) -> RunStatus:  # fmt: skip
    assignment = from_checkout(project, prd)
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
    require_own_commands(project)
    with sole_run(project):
        journal = assignment.journal(journals) or journals.start()
        require_browser(project, assignment.joined(journal.history))
        _warn_of_local_commits(assignment, journal.history)
        with running(project, journal, Started("loop", iterations=iterations)) as run:
            run.announce_bounds(iterations)
            assignment.record(journal, origin="checkout")
            if not journal.history.analysed and (reason := analysis_behind(project, branch.name)):
                journal.record(Analysed(reason, shared=reason))
            work_through(run, assignment, head, retry, hint)
        return RunStatus(assignment, journal.history)


def _warn_of_local_commits(assignment: Assignment, history: History) -> None:
    """The loop pushes nothing, so it goes on: the work may be meant for a local merge."""
    project, branch = assignment.project, assignment.branch
    start, remote = branch.tip() or project.head(), find_remote(project)
    if remote and (local := local_commits(remote, branch.name, start, history)):
        project.notify(
            f"{branch.name} builds on {local.described()}\n"
            "`compound publish` will refuse it until they are pushed or taken out."
        )
