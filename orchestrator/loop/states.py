"""The state of each task, and which one is next."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from orchestrator.history import History
from orchestrator.plan import Plan, Task


@dataclass(frozen=True)
class TaskState:
    task: Task
    state: Literal["todo", "running", "done", "blocked", "skipped"]
    why: str = ""


def task_states(
    plan: Plan, done: Collection[str], history: History, live: bool = False
) -> list[TaskState]:
    """In the order of priority. `live` says that a run is at work on this plan now."""
    why_blocked = {}
    for task in plan.tasks:
        blocked = history.tasks[task.id].blocked
        if blocked and task.id not in done and blocked["fingerprint"] == task.fingerprint:
            why_blocked[task.id] = blocked["why"]
    unexplored = list(why_blocked)
    while unexplored:
        cause = unexplored.pop()
        for task in plan.tasks:
            if cause in (task.depends_on or ()) and not (task.id in done or task.id in why_blocked):
                why_blocked[task.id] = f"It depends on {cause}, which is blocked."
                unexplored.append(task.id)

    def state_of(task: Task) -> TaskState:
        if task.id in done:
            return TaskState(task, "done")
        if task.skipped:
            return TaskState(task, "skipped")
        if task.id in why_blocked:
            return TaskState(task, "blocked", why_blocked[task.id])
        return TaskState(task, "running" if live and history.tasks[task.id].running else "todo")

    return [state_of(task) for task in plan.in_order]


def next_task(states: list[TaskState]) -> Task | None:
    """The first open task, or what that one is still waiting for."""
    waiting = {state.task.id: state.task for state in states if state.state == "todo"}
    task = next(iter(waiting.values()), None)
    while task:
        del waiting[task.id]
        needed = next((t for t in waiting.values() if t.id in (task.depends_on or ())), None)
        if needed is None:
            break
        task = needed
    return task
