"""Chooses a prd.json's list of tasks, or says why it has none."""

import re
from typing import Any

from orchestrator.state.dialects.entries import Entry, Unreadable, describe, quoted, some, spelling
from orchestrator.state.dialects.nesting import lists_in, read_list
from orchestrator.state.dialects.task_list import USUAL_NAMES, TaskList, one_of

_PUT_AWAY = re.compile(r"(?:archive|complete|done|history|previous|deferred|future|removed)")


def find_tasks(document: Any) -> tuple[TaskList, list[str]]:
    """The list, and a notice for each other one that a person might take for it."""
    if isinstance(document, list):
        return _checked(read_list(document, (), "")), []
    found = list(lists_in(document, ())) if isinstance(document, Entry) else []
    current = [each for each in found if not _PUT_AWAY.match(spelling(str(each.place[0])))] or found
    rivals = [
        each
        for each in current
        if each.entries and (each.is_usual or any("passes" in e.keys for e in each.entries))
    ]
    unusual = [each for each in current if each.is_plausible]
    empty = [each for each in current if each.is_usual and not any(each.phases)]
    misshapen = [each for each in current if each.is_usual and any(each.phases)]
    if chosen := one_of(rivals):
        passed_over = [each for each in rivals if each is not chosen]
    elif empty and not misshapen:
        chosen, passed_over = empty[0], unusual
    elif chosen := one_of(unusual) or next(iter(misshapen), None):
        passed_over = []
    else:
        raise _no_list(document)
    return _checked(chosen), [
        f'The list "{describe(each.place)}" is passed over, and "{describe(chosen.place)}" is read.'
        for each in passed_over
    ]


def _no_list(document: Any) -> Unreadable:
    fix = 'Put the tasks in a list called "tasks".'
    if not isinstance(document, Entry) or not document.values:
        return Unreadable((), "has no list of tasks", fix)
    for name in document.among(USUAL_NAMES):
        cause = f"is {quoted(document.get(name))}, not a list of tasks"
        return Unreadable((document.keys[name],), cause, fix)
    keys = some(list(map(quoted, document.values)), 8)
    return Unreadable((), f"has no list of tasks among its keys ({keys})", fix)


def _checked(found: TaskList) -> TaskList:
    for item in (item for phase in found.phases for item in phase):
        if not isinstance(item.value, Entry):
            raise Unreadable(
                item.place,
                f"is {quoted(item.value)}, not a task",
                'Write each task as an object, such as {"title": "…", "passes": false}.',
            )
    return found
