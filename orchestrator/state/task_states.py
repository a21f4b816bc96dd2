"""The state of each task, and which one is next."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from orchestrator.core.text import count
from orchestrator.state.history import History
from orchestrator.state.plan import Plan
from orchestrator.state.task import Task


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
        if blocked and task.id not in done and blocked.fingerprint == task.fingerprint:
            why_blocked[task.id] = blocked.why
    skipped = {task.id for task in plan.tasks if task.skipped and task.id not in done}
    unexplored = [*why_blocked, *sorted(skipped)]
    dependents: dict[str, list[str]] = {}
    for task in plan.tasks:
        for name in task.depends_on or ():
            dependents.setdefault(name, []).append(task.id)
    while unexplored:
        cause = unexplored.pop()
        for name in dependents.get(cause, ()):
            if not (name in done or name in why_blocked or name in skipped):
                how = "skipped" if cause in skipped else "blocked"
                why_blocked[name] = f"It depends on {cause}, which is {how}."
                unexplored.append(name)

    def state_of(task: Task) -> TaskState:
        if task.id in done:
            return TaskState(task, "done")
        if task.skipped:
            return TaskState(task, "skipped")
        if task.id in why_blocked:
            return TaskState(task, "blocked", why_blocked[task.id])
        return TaskState(task, "running" if live and history.tasks[task.id].running else "todo")

    return [state_of(task) for task in plan.in_order]


def tally_of(states: Iterable[str]) -> str:
    """Such as "2 of 4 tasks done, 1 skipped"."""
    if not (counts := Counter(states)):
        return "no tasks"
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    return f"{counts['done']} of {count(counts.total(), 'task')} done{skipped}"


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


def ready_tasks(states: list[TaskState]) -> list[Task]:
    """The next task, and the others that wait for nothing. A task with no `dependsOn` waits for
    all before it, so it is ready only as the next."""
    if (first := next_task(states)) is None:
        return []
    waiting = {state.task.id: state.task for state in states if state.state == "todo"}
    free = (t for t in waiting.values() if t.depends_on is not None and t is not first)
    return [first, *(task for task in free if waiting.keys().isdisjoint(task.depends_on or ()))]
