"""Reads a prd.json of any dialect, with notices where it may mean something else."""

import json
import math
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.core.text import some_of
from orchestrator.state.dialects.fields import (
    CRITERIA_KEYS,
    PlanFlaw,
    link,
    notes_in_verify,
    read_dependents,
    read_priority,
    read_task,
    sentences_in_verify,
)
from orchestrator.state.dialects.json_values import (
    JsonObject,
    Place,
    Unreadable,
    as_text,
    describe,
    quoted,
    spelling,
)
from orchestrator.state.dialects.lists import (
    ListItem,
    SeveralLists,
    TaskList,
    find_tasks,
    under_tag,
)
from orchestrator.state.dialects.states import (
    STATE_KEYS,
    StateWording,
    has_state,
    plain_state,
    read_state,
)
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json
from orchestrator.system.jsonedit import line_of

MAX_TASKS = 1000
MAX_DEPTH = 40
_ABOUT_KEYS = ("description", "projectdescription", "summary", "overview", "goal", "title", "name")
_ORDER_KEYS = ("order", "executionorder", "sequence")
_TICK = re.compile(r"\s*(?:\[(?:x|done)\]|[✅☑✔✓])", re.IGNORECASE)
_DONE_LIST = re.compile(r"(?:completed|done|finished)(?:tasks|stories|features|ids)?")
_OUTCOME_KEYS = ("progress", "result", "outcome", "resolution", "stage", "column")


@dataclass(frozen=True)
class PlanReading:
    branch_name: str
    description: str
    tasks: tuple[Task, ...]
    places: tuple[Place, ...]
    wording: StateWording
    flaws: tuple[PlanFlaw, ...]
    remarks: tuple[str, ...]


def read_plan(text: str, name: object, tag: str = "") -> PlanReading:
    """With a `tag`, the tasks are those under that key of the top level."""
    if _is_deeper(parse_json(text, name), MAX_DEPTH):
        raise BadInput(f"{name} is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")
    try:
        return _read(decode(text), tag)
    except SeveralLists as several:
        command = shlex.join(["compound", "plan", str(name), "--tag", several.tags[0]])
        raise BadInput(
            f"{name} {several.cause}.", f"Choose one by its tag, as in `{command}`."
        ) from several
    except Unreadable as fault:
        where = f"{name}, line {line_of(text, fault.place)}: {describe(fault.place)}"
        raise BadInput(f"{where if fault.place else name} {fault.cause}.", fault.fix) from fault


def decode(text: str) -> Any:
    return json.loads(text, object_pairs_hook=JsonObject)


def _is_deeper(document: Any, most: int) -> bool:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(most):
        held = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for each in held for value in each if isinstance(value, dict | list)]
    return bool(level)


def _read(document: Any, tag: str) -> PlanReading:
    found, remarks = find_tasks(under_tag(document, tag) if tag else document)
    if len(found.entries) > MAX_TASKS:
        raise Unreadable((), f"has more than {MAX_TASKS} tasks", "Split it into several plans.")
    written, places, overruled = [], [], []
    for phase, items in enumerate(found.phases):
        for item in items:
            state, other_key = read_state(item.value, item.place)
            written.append(read_task(item.value, item.place, state, phase))
            places.append(item.place)
            overruled.append(other_key)
    tasks, flaws = link(
        _ranked_by_order(written, found.entries), list(map(read_dependents, found.entries))
    )
    flaws += _no_commands_in_verify(found, tasks)
    remarks += _doubts_about(document, found, tasks, overruled)
    wrappers = list(_wrappers(document, found.place))
    # A plan with no branch gets one named after its description, so ours keep to the one key.
    about = _ABOUT_KEYS[:1] if found.place == ("tasks",) else _ABOUT_KEYS
    return PlanReading(
        branch_name=_first_string(wrappers, ("branchname",)),
        description=_first_string(wrappers, about),
        tasks=tasks,
        places=tuple(places),
        wording=StateWording.of(found.entries),
        flaws=tuple(flaws),
        remarks=tuple(remarks),
    )


def _ranked_by_order(tasks: Sequence[Task], entries: Sequence[JsonObject]) -> Sequence[Task]:
    """Numbers that repeat may count within groups that we cannot see, so the file's order stays."""
    if any(entry.get("priority") is not None for entry in entries):
        return tasks
    ranks = (read_priority(entry.first_text(_ORDER_KEYS)[1]) for entry in entries)
    pairs = zip(tasks, ranks, strict=True)
    ranked = [replace(task, priority=rank) for task, rank in pairs if rank is not None]
    return ranked if len({(task.phase, task.priority) for task in ranked}) == len(tasks) else tasks


def _wrappers(document: Any, place: Place) -> Iterator[JsonObject]:
    """The objects that may speak of the whole plan."""
    for step in place:
        yield document
        yield from (
            about
            for key in document.among(("metadata", "meta", "project", "feature"))
            if isinstance(about := document.get(key), JsonObject)
        )
        document = document.values[step]


def _first_string(wrappers: list[JsonObject], keys: tuple[str, ...]) -> str:
    values = (wrapper.get(key) for key in keys for wrapper in wrappers)
    return next((value for value in values if isinstance(value, str) and value), "")


def _doubts_about(
    document: Any, found: TaskList, tasks: Sequence[Task], overruled: Sequence[str]
) -> Iterator[str]:
    """`overruled` has, for each task, the key that disagrees with its state, if any."""
    torn = [
        f'{task.id} counts as {"done" if task.passes else "open"} despite its "{key}"'
        for task, key in zip(tasks, overruled, strict=True)
        if key
    ]
    if torn:
        yield f"{some_of(torn, 3)}. Make each task's keys agree."
    unranked = {
        quoted(entry.get("priority")): None
        for task, entry in zip(tasks, found.entries, strict=True)
        if task.priority == math.inf and entry.get("priority")
    }
    if unranked:
        yield f"A task with an unknown priority goes last: {some_of(list(unranked))}."
    if seeming := list(_seemingly_closed(document, found, tasks)):
        yield f'{some_of(seeming, 3)}. To keep it from being run, set its own "passes" or "skip".'
    elif not found.has_states and not any(task.passes for task in tasks):
        members = (member for entry in found.entries for member in entry.values.items())
        if flags := {quoted(key): None for key, value in members if value is True}:
            named = some_of(list(flags))
            yield f'No task counts as done. If {named} says so, rename it to "passes".'


def _no_commands_in_verify(found: TaskList, tasks: Sequence[Task]) -> Iterator[PlanFlaw]:
    pairs = list(zip(tasks, found.entries, strict=True))
    if worded := [task.id for task, entry in pairs if sentences_in_verify(entry)]:
        problem = f"The verify of {some_of(worded)} is a sentence, not a shell line"
        yield PlanFlaw(problem, "It counts as a criterion, and is not run")
    if noted := [task.id for task, entry in pairs if notes_in_verify(entry)]:
        problem = f"The verify of {some_of(noted)} holds something that is no shell line"
        yield PlanFlaw(problem, "The agent gets that as a note, and it is not run")


def _seemingly_closed(document: Any, found: TaskList, tasks: Sequence[Task]) -> Iterator[str]:
    listed = dict(_listed_as_done(document))
    items = (item for phase in found.phases for item in phase)
    for task, item in zip(tasks, items, strict=True):
        if task.passes or task.skipped:
            continue
        group = _state_of_group(document, item.place, len(found.place))
        sign = "its phase being called off" if group == "skipped" else ""
        if not has_state(item.value):
            sign = sign or "its phase being done" * (group == "done")
            sign = sign or listed.get(task.id) or _own_sign(task, item)
        if sign:
            yield f"{task.id} counts as open despite {sign}"


def _own_sign(task: Task, item: ListItem) -> str:
    entry: JsonObject = item.value
    if _TICK.match(task.title):
        return "the tick in its title"
    for name, key in entry.keys.items():
        value = entry.values[key]
        parts = value if isinstance(value, list) and name in CRITERIA_KEYS else [value]
        has_ended = name in _OUTCOME_KEYS and (
            plain_state(value) == "done" or value in (100, "100%")
        )
        if has_ended or (parts and all(_state_of(part) == "done" for part in parts)):
            return f"its {quoted(key)}"
    return ""


def _state_of(value: Any) -> str | None:
    keys = value.among(STATE_KEYS) if isinstance(value, JsonObject) else []
    return plain_state(value.get(keys[0])) if keys else None


def _state_of_group(document: Any, place: Place, list_depth: int) -> str | None:
    """Of the nearest phase around a task that has one."""
    state = None
    for depth, step in enumerate(place[:-1]):
        document = (
            document.values[str(step)] if isinstance(document, JsonObject) else document[step]
        )
        if depth >= list_depth - 1:
            state = _state_of(document) or state
    return state


def _listed_as_done(wrapper: Any) -> Iterator[tuple[str, str]]:
    """Ids in a list such as "completedTasks", each with that list in words."""
    for key, value in wrapper.values.items() if isinstance(wrapper, JsonObject) else ():
        if isinstance(value, list) and _DONE_LIST.fullmatch(spelling(key)):
            yield from ((as_text(name), f"being in {quoted(key)}") for name in value)
        elif spelling(key) in ("progress", "meta", "metadata", "state", "status"):
            yield from _listed_as_done(value)
