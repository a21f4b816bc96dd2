"""Reads prd.json, and writes a task's state back into it. `schemas/prd.schema.json` defines it."""

from collections import Counter
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from orchestrator.errors import BadInput
from orchestrator.files import parse_json
from orchestrator.jsonedit import set_member
from orchestrator.schema import load_schema, violations
from orchestrator.text import digest

MAX_TASKS = 1000


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    description: str = ""
    criteria: tuple[str, ...] = ()
    priority: float = 0
    passes: bool = False
    notes: str = ""
    verify: tuple[str, ...] = ()
    depends_on: tuple[str, ...] | None = None
    investigation: bool = False
    may_change: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    skipped: bool = False

    @property
    def fingerprint(self) -> str:
        """Changes when a person rewrites the task, which gives a blocked one a new start."""
        *fields, skills, _ = astuple(replace(self, passes=False, priority=0))
        return digest(repr((*fields, *skills)))


@dataclass(frozen=True)
class Plan:
    text: str
    branch_name: str
    description: str
    tasks: tuple[Task, ...]
    """In the file's order."""

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def in_order(self) -> list[Task]:
        return sorted(self.tasks, key=lambda task: task.priority)

    def with_state(self, task_id: str, passes: bool, notes: str = "") -> "Plan":
        index = self.tasks.index(self.by_id[task_id])
        task = replace(self.tasks[index], passes=passes, notes=notes or self.tasks[index].notes)
        text = self.text
        if passes != self.tasks[index].passes:
            text = set_member(text, ["tasks", index], "passes", passes)
        if task.notes != self.tasks[index].notes:
            text = set_member(text, ["tasks", index], "notes", task.notes)
        tasks = (*self.tasks[:index], task, *self.tasks[index + 1 :])
        return replace(self, text=text, tasks=tasks)


def parse_plan(text: str, name: object) -> Plan:
    document = parse_json(text, name)
    listed = document.get("tasks") if isinstance(document, dict) else None
    if isinstance(listed, list) and len(listed) > MAX_TASKS:
        raise BadInput(f"{name} has more than {MAX_TASKS} tasks.", "Split it into several plans.")
    for item in listed if isinstance(listed, list) else ():
        for key in [key for key in item if item[key] is None] if isinstance(item, dict) else ():
            del item[key]  # null says no more than leaving the key out.
    if problems := violations(document, load_schema("prd")):
        raise BadInput(f"{name}: {'; '.join(problems)}.", "Mend it; see docs/formats.md.")
    tasks = tuple(_task(item) for item in document["tasks"])
    return Plan(text, document.get("branchName", ""), document.get("description", ""), tasks)


def _task(item: dict[str, Any]) -> Task:
    verify = item.get("verify", [])
    commands = [verify] if isinstance(verify, str) else verify
    depends_on = item.get("dependsOn")
    return Task(
        id=item["id"],
        title=item["title"],
        description=item.get("description", ""),
        criteria=tuple(item.get("acceptanceCriteria", ())),
        priority=item.get("priority", float("inf")),
        passes=item.get("passes", False),
        notes=item.get("notes", ""),
        verify=tuple(command for command in commands if command.strip()),
        depends_on=None if depends_on is None else tuple(depends_on),
        investigation=item.get("kind") == "investigation",
        may_change=tuple(item.get("mayChange", ())),
        skills=tuple(item.get("skills", ())),
    )


def structural_faults(plan: Plan) -> list[str]:
    """What makes a plan impossible to work through."""
    if not plan.tasks:
        return ["it has no tasks"]
    uses = Counter(task.id for task in plan.tasks)
    faults = [f"{count} tasks have the id {name}" for name, count in uses.items() if count > 1]
    graph = {task.id: task.depends_on or () for task in plan.tasks}
    for name, needed in graph.items():
        faults += [f"{name} depends on {o}, which is no task" for o in needed if o not in graph]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        faults.append(f"dependsOn forms a cycle: {' -> '.join(reversed(error.args[1]))}")
    return faults
