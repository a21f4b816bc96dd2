"""Gives a plan its branch, and hands it to the loop."""

from collections.abc import Sequence

from orchestrator.run.loop.assignment import Assignment, require_workable
from orchestrator.run.loop.loop import Loop
from orchestrator.run.loop.run import Run
from orchestrator.system.errors import BadInput


def work_through(run: Run, assignment: Assignment, base: str, retry: Sequence[str] = ()) -> None:
    """Returns however the work ends. It raises only for bad input or a bad environment."""
    require_workable(assignment)
    for task_id in retry:
        if task_id not in assignment.plan.by_id:
            known = ", ".join(assignment.plan.by_id)
            raise BadInput(f"The plan has no task {task_id}.", f"Its tasks are {known}.")
    branch = assignment.branch
    branch.clear_stale_locks()
    if branch.tip() is None:
        run.baseline(base)  # First, so that a run that cannot start leaves no branch.
        branch.create(base)
    branch.settle()
    if not run.history.branch:
        tip = branch.tip() or base
        fork = base if tip == base else run.project.git.ask("merge-base", base, tip) or tip
        run.journal.record("branched", name=branch.name, base=tip, fork=fork)
    Loop(run, assignment).work(retry)
