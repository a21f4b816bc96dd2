"""The one command to type next, and what a person should know before typing it."""

import shlex
from dataclasses import dataclass

from orchestrator.adapters.forge.remote import find_remote
from orchestrator.cli.views.runs import command_of
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.run.loop.assignment import making_way

DIGEST = "compound digest --open"


@dataclass(frozen=True)
class Advice:
    command: str
    notes: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        return [*self.notes, f"Next: {self.command}"]


def advice_for(run_status: RunStatus, options: tuple[str, ...] = ()) -> Advice:
    """`options` are those of the command that just ended which the next one should keep."""
    assignment = run_status.assignment
    branch = assignment.branch
    if command := branch.catch_up_command():
        note = f"You had {branch.name} checked out, so it was not moved. Run this on it."
        return Advice(making_way(assignment) + command, (note,))
    if not run_status.states:
        return Advice("compound plan", ("Add tasks to it, or have a plan written.",))
    if run_status.unfinished:
        return _to_finish(run_status, options)
    if not run_status.finished:
        note = "A commit that compound did not make broke a done task. Mend it on the branch."
        return Advice("compound logs recheck", (note,))
    return _to_deliver(run_status)


def _to_finish(run_status: RunStatus, options: tuple[str, ...]) -> Advice:
    history = run_status.history
    if command_of(history) == "review":
        return Advice("compound review")
    resuming = _resuming(run_status)
    again = shlex.join([*resuming, *(word for word in options if word not in resuming)])
    states = {state.state for state in run_status.unfinished}
    blocked = [s.task.id for s in run_status.unfinished if history.tasks[s.task.id].blocked]
    if "todo" in states or not blocked:
        return Advice(again)
    task = shlex.quote(blocked[0])
    look = f"To see what was tried: compound logs {task}"
    mend = "Remove the cause, or add --hint TEXT to tell the agent what to do."
    return Advice(f"{again} --retry {task}", (look, mend))


def _resuming(run_status: RunStatus) -> list[str]:
    history, assignment = run_status.history, run_status.assignment
    project = assignment.project
    if history.is_whole_run:
        report = history.analysed.report_option if history.analysed else None
        could_publish = history.described and history.described.has_forge
        is_kept_local = could_publish and history.started and history.started.publishes is False
        options = ["--report", report] if report else []
        return ["compound", "run", *options, *["--no-pr"] * bool(is_kept_local)]
    is_usual = assignment.path == project.output_dir / "prd.json"
    return ["compound", "loop", *([] if is_usual else ["--prd", project.display(assignment.path)])]


def _to_deliver(run_status: RunStatus) -> Advice:
    history, assignment = run_status.history, run_status.assignment
    name = shlex.quote(assignment.branch.name)
    if not history.branch and assignment.branch.tip() and not run_status.is_merged:
        look = f"To look first: git log -p HEAD..{name}"
        return Advice(f"{making_way(assignment)}git merge {name}", (look,))
    if not history.branch:
        return Advice("compound plan", ("The plan has nothing left to do.",))
    if history.published and history.published.commit == run_status.tip:
        return Advice(DIGEST)
    if not run_status.changed_files:
        note = "Nothing but the plan and its notes changed, so there is no pull request to open."
        return Advice(DIGEST, (note,))
    if run_status.is_merged:
        return Advice(DIGEST, ("It is merged.",))
    look = f"To look first: git log -p {history.branch.fork[:8]}..{name}"
    remote = find_remote(assignment.project)
    if remote is None:
        return Advice(f"{making_way(assignment)}git merge {name}", (look,))
    if history.described and not history.described.has_forge:
        note = "Nothing was pushed. Push it, and open a pull request with that text."
        return Advice(f"git push {shlex.quote(remote.name)} {name}", (look, note))
    return Advice(f"compound publish --branch {name}", (look,))
