"""A prd.json: its tasks, and its text with a task's state written back into it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from orchestrator.state.dialects.fields import PlanFlaw, cycle_in, notes_key
from orchestrator.state.dialects.json_values import JsonObject, Place, spelling
from orchestrator.state.dialects.reader import decode, read_plan
from orchestrator.state.dialects.states import StateWording
from orchestrator.state.task import Task
from orchestrator.system.files import BOM
from orchestrator.system.jsonedit import set_member, spans


@dataclass(frozen=True)
class _Source:
    """The file as it was read. Every plan that is derived from it shares this."""

    bom: str
    """The byte order mark, if the file starts with one."""
    text: str
    places: Mapping[str, Place]
    wording: StateWording

    @cached_property
    def index(self) -> dict[str, int]:
        return {task_id: at for at, task_id in enumerate(self.places)}

    @cached_property
    def pieces(self) -> tuple[str, ...]:
        """The text, cut so that the odd pieces are the tasks."""
        cuts = [cut for span in spans(self.text, self.places.values()) for cut in span]
        return tuple(self.text[start:end] for start, end in pairwise([0, *cuts, len(self.text)]))


@dataclass(frozen=True)
class Plan:
    text: str
    """Its JSON. To store the plan, use `file_text`."""
    branch_name: str
    description: str
    tasks: tuple[Task, ...]
    """In the file's order."""
    source: _Source = field(compare=False, repr=False)
    flaws: tuple[PlanFlaw, ...] = field(default=(), compare=False)
    """Repeated ids, and dependencies on no task. They are worked around."""
    notices: tuple[str, ...] = field(default=(), compare=False)
    """The flaws, and whatever else the user should know of how the file was read."""
    edited_pieces: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def in_order(self) -> list[Task]:
        return sorted(self.tasks, key=lambda task: (task.phase, task.priority))

    @property
    def file_text(self) -> str:
        """What the file holds: the JSON, after its byte order mark if it had one."""
        return self.source.bom + self.text

    @property
    def names(self) -> list[tuple[str, str]]:
        return [(task.id, task.title) for task in self.tasks]

    @property
    def _pieces(self) -> tuple[str, ...]:
        return self.edited_pieces or self.source.pieces

    def with_added(self, tasks: Sequence[Task]) -> "Plan":
        """With tasks that the file does not hold, and never will."""
        new = [task for task in tasks if task.id not in self.by_id]
        return replace(self, tasks=(*self.tasks, *new)) if new else self

    def with_state(self, task_id: str, passes: bool, notes: str = "") -> "Plan":
        return self.with_states({task_id: (passes, notes)})

    def with_states(self, states: Mapping[str, tuple[bool, str]]) -> "Plan":
        """Sets `passes`, and the notes unless they are empty. A skipped task stays as it is."""
        if not states:
            return self
        tasks, pieces = list(self.tasks), list(self._pieces)
        for task_id, (passes, notes) in states.items():
            if (at := self.source.index.get(task_id)) is None:
                tasks = [replace(t, passes=passes) if t.id == task_id else t for t in tasks]
            elif not tasks[at].skipped:
                tasks[at], pieces[2 * at + 1] = _restated(
                    tasks[at], pieces[2 * at + 1], self.source.wording, passes, notes
                )
        return replace(self, text="".join(pieces), tasks=tuple(tasks), edited_pieces=tuple(pieces))

    def entry(self, task_id: str) -> JsonObject:
        """The task as the file has it."""
        entry: JsonObject = decode(self._pieces[2 * self.source.index[task_id] + 1])
        return entry

    def text_with(self, members: Mapping[str, Mapping[str, object]]) -> str:
        """The file's text, with these members set in the tasks of these ids."""
        pieces = list(self._pieces)
        for task_id, values in members.items():
            at = 2 * self.source.index[task_id] + 1
            pieces[at] = _with_members(pieces[at], values)
        return self.source.bom + "".join(pieces)


def parse_plan(file_text: str, name: object) -> Plan:
    """Reads any dialect. `name` is the file's, for messages."""
    bom = BOM if file_text.startswith(BOM) else ""
    text = file_text.removeprefix(bom)
    read = read_plan(text, name)
    places = {task.id: place for task, place in zip(read.tasks, read.places, strict=True)}
    notices = tuple(f"{name}: {notice}" for notice in (*read.flaws, *read.remarks))
    source = _Source(bom, text, places, read.wording)
    return Plan(text, read.branch_name, read.description, read.tasks, source, read.flaws, notices)


def structural_faults(plan: Plan) -> list[str]:
    """What makes a plan impossible to work through."""
    if not plan.tasks:
        return ["it has no tasks"]
    cycle = cycle_in(plan.tasks)
    return [f"dependsOn forms a cycle: {cycle}"] if cycle else []


def counterparts(earlier: Sequence[tuple[str, str]], plan: Plan) -> list[str | None]:
    """For each id and title of an earlier version of the plan, that task's id in this version.

    People renumber tasks, so a title counts for more than an id. If several tasks have no title in
    common with the earlier ones, this is another plan that happens to use the same ids.
    """
    then = Counter(title for _, title in set(earlier))
    now = Counter(task.title for task in plan.tasks)
    if then.keys().isdisjoint(now) and max(len(earlier), len(plan.tasks)) > 1:
        return [None] * len(earlier)
    by_title = {t.title: t.id for t in plan.tasks if then[t.title] == now[t.title] == 1}
    unclaimed = plan.by_id.keys() - by_title.values()
    return [by_title.get(title, old if old in unclaimed else None) for old, title in earlier]


def _with_members(text: str, values: Mapping[str, object]) -> str:
    written = decode(text).keys
    for key, value in values.items():
        text = set_member(text, [], written.get(spelling(key), key), value)
    return text


def _restated(
    task: Task, text: str, wording: StateWording, passes: bool, notes: str
) -> tuple[Task, str]:
    item = decode(text)
    changes = wording.changes(item, passes) if passes != task.passes else {}
    if notes and notes != task.notes:
        changes[notes_key(item)] = notes
    return replace(task, passes=passes, notes=notes or task.notes), _with_members(text, changes)
