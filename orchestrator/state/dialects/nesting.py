"""Gathers a prd.json's lists, through wrappers, phases and objects that are keyed by id."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from orchestrator.state.dialects.entries import Entry, Place, Unreadable, spelling
from orchestrator.state.dialects.fields import CRITERIA_KEYS, DESCRIPTION_KEYS, TITLE_KEYS
from orchestrator.state.dialects.states import STATE_KEYS, has_state, is_state_word
from orchestrator.state.dialects.task_list import ONE_LIST, USUAL_NAMES, Item, TaskList, one_of

_PHASES = re.compile(r"(?:phase|epic|milestone|sprint|stage|wave|group|section)(?:s|\d.*)")


def lists_in(wrapper: Entry, place: Place) -> Iterator[TaskList]:
    for key, lost in wrapper.overwritten:
        if spelling(key) in USUAL_NAMES and lost:
            raise Unreadable((*place, key), "is there twice", ONE_LIST)
    numbered_phases = []
    for key, value in wrapper.values.items():
        name, here = spelling(key), (*place, key)
        if _PHASES.fullmatch(name) and not name.endswith("s") and isinstance(value, list | Entry):
            numbered_phases.append(Item(here, value))
        elif isinstance(value, list) or _is_keyed_list(name, value):
            yield read_list(value, here, name)
        elif isinstance(value, Entry):
            yield from lists_in(value, here)
    if numbered_phases:
        yield _read_items(numbered_phases, numbered_phases[0].place, "phases")


def _is_keyed_list(name: str, value: Any) -> bool:
    """An object that holds its tasks, or its phases, under their names."""
    if not isinstance(value, Entry) or not (name in USUAL_NAMES or _PHASES.fullmatch(name)):
        return False
    members = value.values.values()
    if value.among(USUAL_NAMES) or not all(isinstance(member, list | Entry) for member in members):
        return False
    # Otherwise it is a table of settings.
    telling = (*TITLE_KEYS, *DESCRIPTION_KEYS, *CRITERIA_KEYS, *STATE_KEYS, *USUAL_NAMES)
    return not members or any(isinstance(each, list) or each.among(telling) for each in members)


def read_list(value: list[Any] | Entry, place: Place, name: str) -> TaskList:
    members = enumerate(value) if isinstance(value, list) else value.values.items()
    items = [Item((*place, step), member) for step, member in members if not _is_blank(member)]
    return _read_items(items, place, name)


def _is_blank(value: Any) -> bool:
    """An empty row, or what stands in for a comment."""
    if isinstance(value, Entry):
        return all(spelling(key) in ("comment", "//", "$comment") for key in value.values)
    return value is None or value == ""


def _read_items(items: list[Item], place: Place, name: str) -> TaskList:
    flat = TaskList(place, (tuple(items),), is_usual=name in USUAL_NAMES)
    inner = [_tasks_within(item, name) for item in items]
    phases = [phase for found in inner if found for phase in found.phases]
    nested = TaskList(place, tuple(phases), is_usual=True)
    if not any(inner) or not _holds_phases(flat, nested, name):
        return flat
    phases = []
    for item, found in zip(items, inner, strict=True):
        if found and (any(found.phases) or _PHASES.fullmatch(name)):
            phases += found.phases
        elif isinstance(item.value, Entry) and _is_task_among_phases(item.value, name):
            phases.append((item,))
    return replace(nested, phases=tuple(phases))


def _is_task_among_phases(entry: Entry, name: str) -> bool:
    if _PHASES.fullmatch(name):
        return "passes" in entry.keys
    return has_state(entry) or not entry.among(USUAL_NAMES)


def _tasks_within(item: Item, outer_name: str) -> TaskList | None:
    if isinstance(item.value, list) and (
        outer_name in USUAL_NAMES or _PHASES.fullmatch(outer_name)
    ):
        if isinstance(heading := item.place[-1], str) and is_state_word(heading):
            raise Unreadable(
                item.place,
                "gives its tasks' state by where they stand",
                'Put all tasks in one list, each with "passes": true or false.',
            )
        return read_list(item.value, item.place, "tasks")
    if not isinstance(item.value, Entry):
        return None
    # A phase's subtasks are its tasks, if it has no others. A task's are only its steps.
    is_bare_phase = _PHASES.fullmatch(outer_name) and not item.value.among(("passes", *USUAL_NAMES))
    names = (*USUAL_NAMES, "items", *(["subtasks"] if is_bare_phase else []))
    lists = [
        read_list(value, (*item.place, key), name)
        for name, key in item.value.keys.items()
        if (name in names or _PHASES.fullmatch(name))
        and (isinstance(value := item.value.values[key], list) or _is_keyed_list(name, value))
    ]
    return one_of([each for each in lists if each.entries]) or next(iter(lists), None)


def _holds_phases(outer: TaskList, inner: TaskList, name: str) -> bool:
    """Whether the outer list only groups the inner. If not, the inner are its tasks' steps."""
    if _PHASES.fullmatch(name):
        return bool(inner.entries) or not outer.has_states
    if inner.has_states:
        return not outer.has_states or name not in ("tasks", "userstories", "stories")
    described = any(entry.among((*TITLE_KEYS, *DESCRIPTION_KEYS)) for entry in inner.entries)
    is_work = outer.has_states or any(entry.among(CRITERIA_KEYS) for entry in outer.entries)
    return described and not is_work
