"""Maps a prd.json of any dialect onto tasks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.state.dialects.doubts import doubts_about, sentences_in_verify
from orchestrator.state.dialects.entries import Entry, Place, Unreadable, describe
from orchestrator.state.dialects.fields import read_dependents, read_priority, read_task
from orchestrator.state.dialects.links import link
from orchestrator.state.dialects.lists import find_tasks
from orchestrator.state.dialects.states import Wording, read_state
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json
from orchestrator.system.jsonedit import BOM, line_of

MAX_TASKS = 1000
MAX_DEPTH = 40
_ABOUT_KEYS = ("description", "projectdescription", "summary", "overview", "goal", "title", "name")
_ORDER_KEYS = ("order", "executionorder", "sequence")


@dataclass(frozen=True)
class Reading:
    branch_name: str
    description: str
    tasks: tuple[Task, ...]
    places: tuple[Place, ...]
    wording: Wording
    flaws: tuple[str, ...]
    remarks: tuple[str, ...]


def read_plan(text: str, name: object) -> Reading:
    if _is_deeper(parse_json(text.removeprefix(BOM), name), MAX_DEPTH):
        raise BadInput(f"{name} is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")
    try:
        return _read(decode(text))
    except Unreadable as fault:
        where = f"{name}, line {line_of(text, fault.place)}: {describe(fault.place)}"
        raise BadInput(f"{where if fault.place else name} {fault.cause}.", fault.fix) from fault


def decode(text: str) -> Any:
    return json.loads(text.removeprefix(BOM), object_pairs_hook=Entry)


def _is_deeper(document: Any, most: int) -> bool:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(most):
        held = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for each in held for value in each if isinstance(value, dict | list)]
    return bool(level)


def _read(document: Any) -> Reading:
    found, remarks = find_tasks(document)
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
    flaws += sentences_in_verify(found, tasks)
    remarks += doubts_about(document, found, tasks, overruled)
    wrappers = list(_wrappers(document, found.place))
    # A plan with no branch gets one named after its description, so ours keep to the one key.
    about = _ABOUT_KEYS[:1] if found.place == ("tasks",) else _ABOUT_KEYS
    return Reading(
        branch_name=_first_string(wrappers, ("branchname",)),
        description=_first_string(wrappers, about),
        tasks=tasks,
        places=tuple(places),
        wording=Wording.of(found.entries),
        flaws=tuple(flaws),
        remarks=tuple(remarks),
    )


def _ranked_by_order(tasks: Sequence[Task], entries: Sequence[Entry]) -> Sequence[Task]:
    """Numbers that repeat may count within groups that we cannot see, so the file's order stays."""
    if any(entry.get("priority") is not None for entry in entries):
        return tasks
    ranks = (read_priority(entry.first_text(_ORDER_KEYS)[1]) for entry in entries)
    pairs = zip(tasks, ranks, strict=True)
    ranked = [replace(task, priority=rank) for task, rank in pairs if rank is not None]
    return ranked if len({(task.phase, task.priority) for task in ranked}) == len(tasks) else tasks


def _wrappers(document: Any, place: Place) -> Iterator[Entry]:
    """The objects that may speak of the whole plan."""
    for step in place:
        yield document
        yield from (
            about
            for key in document.among(("metadata", "meta", "project", "feature"))
            if isinstance(about := document.get(key), Entry)
        )
        document = document.values[step]


def _first_string(wrappers: list[Entry], keys: tuple[str, ...]) -> str:
    values = (wrapper.get(key) for key in keys for wrapper in wrappers)
    return next((value for value in values if isinstance(value, str) and value), "")
