"""`compound loop`: the checkout's plan, worked through on its branch."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.analysis.saved import analysis_behind
from orchestrator.delivery.readiness import require_browser, require_own_commands
from orchestrator.journal import Journals
from orchestrator.lock import run_lock
from orchestrator.loop.assignment import from_checkout, require_workable
from orchestrator.loop.driver import require_agent
from orchestrator.loop.run import running
from orchestrator.loop.start import work_through
from orchestrator.project import Project
from orchestrator.views.standing import Standing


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
        with running(project, journal, "loop", iterations=iterations) as run:
            run.iterations, run.hint = iterations, hint
            assignment.record(journal, origin="checkout")
            if not journal.history.analysis and (reason := analysis_behind(project, branch.name)):
                journal.record("analysed", analysis=reason, shared=reason, report_option=None)
            work_through(run, assignment, head, retry)
        return Standing(assignment, journal.history)
