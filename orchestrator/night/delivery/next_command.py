"""The command that goes on with an unfinished run. It names the run, so it keeps its meaning."""

import shlex
from collections.abc import Sequence

from orchestrator.night.delivery.run_status import RunStatus

YOUR_ANSWER = "YOUR ANSWER"
"""Stands in a printed command where the user is to write the hint."""


def blocked_tasks(status: RunStatus) -> list[str]:
    """Without those that only wait for one of them."""
    ids = (state.task.id for state in status.unfinished if state.state == "blocked")
    return [name for name in ids if status.history.tasks[name].blocked]


def task_to_retry(status: RunStatus) -> str | None:
    """None while other tasks can still be worked on."""
    is_stuck = all(state.state == "blocked" for state in status.unfinished)
    return next(iter(blocked_tasks(status)), None) if is_stuck else None


def asks_a_question(status: RunStatus, task: str) -> bool:
    last = status.history.tasks[task].last_rejection
    return bool(last and last.is_the_agents_choice)


def command_to_go_on(
    status: RunStatus, task: str | None, options: Sequence[str] = (), with_paths: bool = True
) -> str:
    """It retries `task`, if there is one. Text that is published goes without this machine's
    paths, since the branch is enough to find the run."""
    history = status.history
    words = ["compound", "run" if history.is_whole_run else "loop"]
    words += _file_option(status) if with_paths else []
    words += dict.fromkeys([*_flags(status), *options])
    words += ["--retry", task] if task else []
    words += ["--branch", status.assignment.branch.name] if history.plan else []
    words += ["--hint", YOUR_ANSWER] if task and asks_a_question(status, task) else []
    return shlex.join(words)


def _file_option(status: RunStatus) -> list[str]:
    history, path, project = status.history, status.assignment.path, status.assignment.project
    if history.is_whole_run:
        report = history.analysed.report_option if history.analysed else None
        return ["--report", report] if report else []
    return [] if path == project.output_dir / "prd.json" else ["--prd", project.display(path)]


def _flags(status: RunStatus) -> list[str]:
    history = status.history
    if not history.is_whole_run:
        return ["--review"] if history.reviews or history.not_reviewed else []
    could_publish = history.described and history.described.has_forge
    is_kept_local = could_publish and history.started and history.started.publishes is False
    return ["--no-pr"] if is_kept_local else []
