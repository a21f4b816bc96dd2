"""Finds the run and the tasks that `--retry` and `--branch` mean, before anything is paid for."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.cli.views.runs import worked_until
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery.next_command import YOUR_ANSWER, blocked_tasks
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.run.loop.assignment import Assignment, from_checkout, from_history
from orchestrator.state.history import History
from orchestrator.state.journal import Journals
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.state.times import moment
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project

_MOST_CHOICES = 10


@dataclass(frozen=True)
class Target:
    status: RunStatus
    tasks: tuple[str, ...]
    """As its plan spells them."""

    @property
    def branch(self) -> str:
        return self.status.assignment.branch.name


def hint_given(project: Project, hint: str) -> str:
    if hint != YOUR_ANSWER:
        return hint
    project.notify(f"{YOUR_ANSWER} stands for your own words, so the agent gets no new hint.")
    return ""


def for_a_run(project: Project, names: Sequence[str], branch: str | None) -> Target | None:
    """None on a machine that has made no run. Elsewhere an unknown name is refused, or a typo
    would make the run take up a new priority."""
    histories = _latest_on_each_branch(project)
    runs = {name: history for name, history in histories.items() if history.is_whole_run}
    if branch and branch in histories and branch not in runs:
        raise BadInput(
            f"{branch} is the work of a `compound loop`.",
            f"Type `{_command('loop', names, branch)}`.",
        )
    if branch:
        return _unfinished_in(_status(project, _on_branch(runs, branch)), names)
    if blocked := _blocked_among(project, runs.values(), names):
        return _the_only(project, blocked, "run")
    latest = next(iter(runs.values()), None)
    return _unfinished_in(_status(project, latest), names) if latest else None


def for_a_loop(
    project: Project, prd: Path | None, names: Sequence[str], branch: str | None
) -> Target | None:
    """None if no run has the tasks blocked, and the checkout has no plan."""
    histories = _latest_on_each_branch(project)
    own = _plan_at(project, prd, histories.get(branch) if branch else None)
    journal = own.journal(Journals(project.state_dir)) if own else None
    mine = RunStatus(own, journal.history if journal else History()) if own else None
    spelled = _among((state.task.id for state in mine.states), names) if mine else ()
    if mine and (mine.assignment.branch.name == branch or (prd and not branch)):
        return Target(mine, spelled or tuple(names))
    if branch:
        return _unfinished_in(_status(project, _on_branch(histories, branch)), names)
    own_branch = journal.history.branch_name if journal else None
    others = (history for name, history in histories.items() if name != own_branch)
    blocked = _blocked_among(project, others, names)
    if mine and _among((state.task.id for state in mine.unfinished), names):
        blocked = [Target(mine, spelled), *_still_open(project, blocked)]
        if blocked[1:]:
            raise _ambiguous(blocked, "loop")
    if blocked:
        return _the_only(project, blocked, "loop")
    return Target(mine, spelled or tuple(names)) if mine else None


def _plan_at(project: Project, prd: Path | None, history: History | None) -> Assignment | None:
    """The plan in the checkout, which may have been edited since that run. A run's has none."""
    if history and history.plan:
        path = prd or project.path(history.plan.path)
        is_there = path.exists() and not history.is_whole_run
        return from_checkout(project, path) if is_there else None
    is_there = bool(prd) or (project.output_dir / "prd.json").exists()
    return from_checkout(project, prd) if is_there else None


def _latest_on_each_branch(project: Project) -> dict[str, History]:
    """Newest first, without the runs that only repair a pull request or prove it again."""
    latest: dict[str, History] = {}
    for history in (journal.history for journal in Journals(project.state_dir).newest_first()):
        if history.plan and history.command in ("run", "loop"):
            latest.setdefault(history.plan.branch, history)
    return latest


def _status(project: Project, history: History) -> RunStatus:
    return RunStatus(from_history(project, history), history)


def _on_branch(histories: dict[str, History], branch: str) -> History:
    if branch in histories:
        return histories[branch]
    known = ", ".join(list(histories)[:_MOST_CHOICES])
    raise BadInput(
        f"No run on this machine has worked on the branch {shorten(one_line(branch), 200)}.",
        (f"The latest ones worked on {known}. " if known else "")
        + "For another machine's work, answer on its pull request and type `compound review`.",
    )


def _blocked_among(
    project: Project, histories: Iterable[History], names: Sequence[str]
) -> list[Target]:
    found = []
    for history in histories:
        if tasks := _among((n for n, record in history.tasks.items() if record.blocked), names):
            found.append(Target(_status(project, history), tasks))
    return found


def _still_open(project: Project, targets: list[Target]) -> list[Target]:
    """Without the work that a person has finished, merged, closed or deleted."""
    decided = {pull.url for pull in load_pull_requests(project.state_dir) if pull.state != "open"}

    def is_open(status: RunStatus) -> bool:
        published = status.history.published
        if (published and published.url in decided) or not (status.tip and status.unfinished):
            return False
        return not (status.changed_files and status.is_merged)

    return [target for target in targets if is_open(target.status)]


def _the_only(project: Project, blocked: list[Target], command: str) -> Target:
    first, *others = (_still_open(project, blocked) if blocked[1:] else []) or blocked
    if others:
        raise _ambiguous([first, *others], command)
    return first


def _ambiguous(targets: list[Target], command: str) -> BadInput:
    lines = ["Say which one you mean:"]
    for target in targets[:_MOST_CHOICES]:
        status, first = target.status, target.tasks[0]
        title = next((state.task.title for state in status.states if state.task.id == first), "")
        when = moment(worked_until(status.history)) if status.history.started else "not begun"
        lines += [f"  {_command(command, target.tasks, target.branch)}"]
        lines += [f"      {shorten(one_line(title), 100)} ({when})"]
    if more := len(targets[_MOST_CHOICES:]):
        lines += [f"  And {more} more, which `compound digest` lists."]
    named = one_line(" and ".join(targets[0].tasks))
    return BadInput(f"{len(targets)} runs have an unfinished {named}.", "\n".join(lines))


def _unfinished_in(status: RunStatus, names: Sequence[str]) -> Target:
    tasks = _among((state.task.id for state in status.unfinished), names)
    if tasks or not names:
        return Target(status, tasks)
    branch, others = status.assignment.branch.name, one_line(", ".join(blocked_tasks(status)))
    raise BadInput(
        f"There is no blocked task {shorten(one_line(' and '.join(names)), 200)} on {branch}.",
        f"Blocked there: {shorten(others, 200)}."
        if others
        else "`compound digest` shows the runs.",
    )


def _command(command: str, names: Sequence[str], branch: str) -> str:
    retries = (word for name in names for word in ("--retry", name))
    return shlex.join(["compound", command, *retries, "--branch", branch])


def _among(ids: Iterable[str], names: Sequence[str]) -> tuple[str, ...]:
    exact = {name: name for name in ids}
    spellings = {name.casefold(): name for name in exact} | exact
    found = [spellings.get(name) or spellings.get(name.casefold(), "") for name in names]
    return tuple(found) if all(found) else ()
