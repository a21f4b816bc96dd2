"""Notices for where a plan may mean something other than it is read as."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from orchestrator.state.dialects.entries import (
    Entry,
    Place,
    as_lines,
    as_text,
    quoted,
    some,
    spelling,
)
from orchestrator.state.dialects.fields import CRITERIA_KEYS, is_sentence
from orchestrator.state.dialects.states import STATE_KEYS, has_state, plain_state
from orchestrator.state.dialects.task_list import Item, TaskList
from orchestrator.state.task import Task

_TICK = re.compile(r"\s*(?:\[(?:x|done)\]|[✅☑✔✓])", re.IGNORECASE)
_DONE_LIST = re.compile(r"(?:completed|done|finished)(?:tasks|stories|features|ids)?")
_OUTCOME_KEYS = ("progress", "result", "outcome", "resolution", "stage", "column")


def doubts_about(
    document: Any, found: TaskList, tasks: Sequence[Task], overruled: Sequence[str]
) -> Iterator[str]:
    """`overruled` has, for each task, the key that disagrees with its state, if any."""
    torn = [
        f'{task.id} counts as {"done" if task.passes else "open"} despite its "{key}"'
        for task, key in zip(tasks, overruled, strict=True)
        if key
    ]
    if torn:
        yield f"{some(torn, 3)}. Make each task's keys agree."
    unranked = {
        quoted(entry.get("priority")): None
        for task, entry in zip(tasks, found.entries, strict=True)
        if task.priority == math.inf and entry.get("priority")
    }
    if unranked:
        yield f"A task with an unknown priority goes last: {some(list(unranked))}."
    if seeming := list(_seemingly_closed(document, found, tasks)):
        yield f'{some(seeming, 3)}. To keep it from being run, set its own "passes" or "skip".'
    elif not found.has_states and not any(task.passes for task in tasks):
        members = (member for entry in found.entries for member in entry.values.items())
        if flags := {quoted(key): None for key, value in members if value is True}:
            yield f'No task counts as done. If {some(list(flags))} says so, rename it to "passes".'


def sentences_in_verify(found: TaskList, tasks: Sequence[Task]) -> list[str]:
    worded = [
        task.id
        for task, entry in zip(tasks, found.entries, strict=True)
        if any(map(is_sentence, as_lines(entry.get("verify"))))
    ]
    if not worded:
        return []
    return [
        f"The verify of {some(worded)} is a sentence, not a shell line. It counts as a criterion, "
        "and is not run."
    ]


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


def _own_sign(task: Task, item: Item) -> str:
    entry: Entry = item.value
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
    keys = value.among(STATE_KEYS) if isinstance(value, Entry) else []
    return plain_state(value.get(keys[0])) if keys else None


def _state_of_group(document: Any, place: Place, list_depth: int) -> str | None:
    """Of the nearest phase around a task that has one."""
    state = None
    for depth, step in enumerate(place[:-1]):
        document = document.values[str(step)] if isinstance(document, Entry) else document[step]
        if depth >= list_depth - 1:
            state = _state_of(document) or state
    return state


def _listed_as_done(wrapper: Any) -> Iterator[tuple[str, str]]:
    """Ids in a list such as "completedTasks", each with that list in words."""
    for key, value in wrapper.values.items() if isinstance(wrapper, Entry) else ():
        if isinstance(value, list) and _DONE_LIST.fullmatch(spelling(key)):
            yield from ((as_text(name), f"being in {quoted(key)}") for name in value)
        elif spelling(key) in ("progress", "meta", "metadata", "state", "status"):
            yield from _listed_as_done(value)
