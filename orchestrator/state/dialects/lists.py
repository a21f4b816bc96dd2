"""Finds a prd.json's list of tasks, through wrappers, phases and objects that are keyed by id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.core.text import one_line, shorten, some_of
from orchestrator.state.dialects.fields import CRITERIA_KEYS, DESCRIPTION_KEYS, TITLE_KEYS
from orchestrator.state.dialects.json_values import (
    JsonObject,
    Place,
    Unreadable,
    describe,
    quoted,
    spelling,
)
from orchestrator.state.dialects.states import STATE_KEYS, has_known_state, has_state, is_state_word

_USUAL_NAMES = ("tasks", "userstories", "stories", "features")
_PLAUSIBLE = ("items", "workitems", "todos", "todo", "tickets", "issues", "backlog", "requirements")
_OUTRIGHT_CRITERIA = ("acceptancecriteria", "acceptance", "definitionofdone")
_ONE_LIST = "Keep the tasks in one list: merge them, or move the other to a file of its own."
_SEVERAL = "has more than one list that could be the tasks"
_MOST_TAGS_NAMED = 50
_PUT_AWAY = re.compile(r"(?:archive|complete|done|history|previous|deferred|future|removed)")
_PHASES = re.compile(r"(?:phase|epic|milestone|sprint|stage|wave|group|section)(?:s|\d.*)")


class SeveralLists(Unreadable):
    """Each stands under a key of its own at the top, as Task Master's tags do."""

    def __init__(self, tags: list[str]) -> None:
        names = some_of([shorten(one_line(tag), 60) for tag in tags], _MOST_TAGS_NAMED)
        super().__init__((), f"{_SEVERAL}: {names}", _ONE_LIST)
        self.tags = tags


@dataclass(frozen=True)
class ListItem:
    place: Place
    value: Any


@dataclass(frozen=True)
class TaskList:
    place: Place
    phases: tuple[tuple[ListItem, ...], ...]
    is_usual: bool
    """It goes by a name that lists of tasks have."""

    @property
    def entries(self) -> list[JsonObject]:
        items = (item.value for phase in self.phases for item in phase)
        return [value for value in items if isinstance(value, JsonObject)]

    @property
    def has_states(self) -> bool:
        return any(map(has_state, self.entries))

    @property
    def is_plausible(self) -> bool:
        """Whatever its name. Deep in a specification, a status is that of a package or a risk."""
        entries = self.entries
        tracked = all(map(has_state, entries)) and any(map(has_known_state, entries))
        testable = all(entry.among(_OUTRIGHT_CRITERIA) for entry in entries)
        is_near_the_top = len(self.place) <= 2
        return bool(entries) and (
            self.name in _PLAUSIBLE or (is_near_the_top and (tracked or testable))
        )

    @property
    def name(self) -> str:
        return spelling(str(self.place[-1])) if self.place else ""


def find_tasks(document: Any) -> tuple[TaskList, list[str]]:
    """The list, and a notice for each other one that a person might take for it."""
    if isinstance(document, list):
        return _checked(_read_list(document, (), "")), []
    found = list(_lists_in(document, ())) if isinstance(document, JsonObject) else []
    current = [each for each in found if not _PUT_AWAY.match(spelling(str(each.place[0])))] or found
    rivals = [
        each
        for each in current
        if each.entries and (each.is_usual or any("passes" in e.keys for e in each.entries))
    ]
    unusual = [each for each in current if each.is_plausible]
    empty = [each for each in current if each.is_usual and not any(each.phases)]
    misshapen = [each for each in current if each.is_usual and any(each.phases)]
    if chosen := _one_of(rivals):
        passed_over = [each for each in rivals if each is not chosen]
    elif empty and not misshapen:
        chosen, passed_over = empty[0], unusual
    elif chosen := _one_of(unusual) or next(iter(misshapen), None):
        passed_over = []
    else:
        raise _no_list(document)
    return _checked(chosen), [
        f'The list "{describe(each.place)}" is passed over, and "{describe(chosen.place)}" is read.'
        for each in passed_over
    ]


def under_tag(document: Any, tag: str) -> JsonObject:
    """The document with that key alone."""
    members = document.values if isinstance(document, JsonObject) else {}
    if tag not in members:
        keys = some_of(list(map(quoted, members)), _MOST_TAGS_NAMED) or "none"
        raise Unreadable((), f"has no tag {quoted(tag)}", f"Its keys are: {keys}.")
    return JsonObject([(tag, members[tag])])


def _one_of(rivals: list[TaskList]) -> TaskList | None:
    """Features that only describe the product give way to a list that keeps track of work."""
    tracked = [each for each in rivals if each.has_states or each.name == "tasks"]
    if len(tracked) == 1 and tracked[0].is_usual and tracked[0].has_states:
        return tracked[0]
    if len(rivals) > 1:
        tags = [each.place[0] for each in rivals]
        if len(set(tags)) == len(tags):
            raise SeveralLists(list(map(str, tags)))
        names = some_of([describe(each.place) for each in rivals])
        raise Unreadable((), f"{_SEVERAL}: {names}", _ONE_LIST)
    return next(iter(rivals), None)


def _no_list(document: Any) -> Unreadable:
    fix = 'Put the tasks in a list called "tasks".'
    if not isinstance(document, JsonObject) or not document.values:
        return Unreadable((), "has no list of tasks", fix)
    for name in document.among(_USUAL_NAMES):
        cause = f"is {quoted(document.get(name))}, not a list of tasks"
        return Unreadable((document.keys[name],), cause, fix)
    keys = some_of(list(map(quoted, document.values)), 8)
    return Unreadable((), f"has no list of tasks among its keys ({keys})", fix)


def _checked(found: TaskList) -> TaskList:
    for item in (item for phase in found.phases for item in phase):
        if not isinstance(item.value, JsonObject):
            raise Unreadable(
                item.place,
                f"is {quoted(item.value)}, not a task",
                'Write each task as an object, such as {"title": "…", "passes": false}.',
            )
    return found


def _lists_in(wrapper: JsonObject, place: Place) -> Iterator[TaskList]:
    for key, lost in wrapper.overwritten:
        if spelling(key) in _USUAL_NAMES and lost:
            raise Unreadable((*place, key), "is there twice", _ONE_LIST)
    numbered_phases = []
    for key, value in wrapper.values.items():
        name, here = spelling(key), (*place, key)
        if (
            _PHASES.fullmatch(name)
            and not name.endswith("s")
            and isinstance(value, list | JsonObject)
        ):
            numbered_phases.append(ListItem(here, value))
        elif isinstance(value, list) or _is_keyed_list(name, value):
            yield _read_list(value, here, name)
        elif isinstance(value, JsonObject):
            yield from _lists_in(value, here)
    if numbered_phases:
        yield _read_items(numbered_phases, numbered_phases[0].place, "phases")


def _is_keyed_list(name: str, value: Any) -> bool:
    """An object that holds its tasks, or its phases, under their names."""
    if not isinstance(value, JsonObject) or not (name in _USUAL_NAMES or _PHASES.fullmatch(name)):
        return False
    members = value.values.values()
    if value.among(_USUAL_NAMES) or not all(
        isinstance(member, list | JsonObject) for member in members
    ):
        return False
    # Otherwise it is a table of settings.
    telling = (*TITLE_KEYS, *DESCRIPTION_KEYS, *CRITERIA_KEYS, *STATE_KEYS, *_USUAL_NAMES)
    return not members or any(isinstance(each, list) or each.among(telling) for each in members)


def _read_list(value: list[Any] | JsonObject, place: Place, name: str) -> TaskList:
    members = enumerate(value) if isinstance(value, list) else value.values.items()
    items = [ListItem((*place, step), member) for step, member in members if not _is_blank(member)]
    return _read_items(items, place, name)


def _is_blank(value: Any) -> bool:
    """An empty row, or what stands in for a comment."""
    if isinstance(value, JsonObject):
        return all(spelling(key) in ("comment", "//", "$comment") for key in value.values)
    return value is None or value == ""


def _read_items(items: list[ListItem], place: Place, name: str) -> TaskList:
    flat = TaskList(place, (tuple(items),), is_usual=name in _USUAL_NAMES)
    inner = [_tasks_within(item, name) for item in items]
    phases = [phase for found in inner if found for phase in found.phases]
    nested = TaskList(place, tuple(phases), is_usual=True)
    if not any(inner) or not _holds_phases(flat, nested, name):
        return flat
    phases = []
    for item, found in zip(items, inner, strict=True):
        if found and (any(found.phases) or _PHASES.fullmatch(name)):
            phases += found.phases
        elif isinstance(item.value, JsonObject) and _is_task_among_phases(item.value, name):
            phases.append((item,))
    return replace(nested, phases=tuple(phases))


def _is_task_among_phases(entry: JsonObject, name: str) -> bool:
    if _PHASES.fullmatch(name):
        return "passes" in entry.keys
    return has_state(entry) or not entry.among(_USUAL_NAMES)


def _tasks_within(item: ListItem, outer_name: str) -> TaskList | None:
    if isinstance(item.value, list) and (
        outer_name in _USUAL_NAMES or _PHASES.fullmatch(outer_name)
    ):
        if isinstance(heading := item.place[-1], str) and is_state_word(heading):
            raise Unreadable(
                item.place,
                "gives its tasks' state by where they stand",
                'Put all tasks in one list, each with "passes": true or false.',
            )
        return _read_list(item.value, item.place, "tasks")
    if not isinstance(item.value, JsonObject):
        return None
    # A phase's subtasks are its tasks, if it has no others. A task's are only its steps.
    is_bare_phase = _PHASES.fullmatch(outer_name) and not item.value.among(
        ("passes", *_USUAL_NAMES)
    )
    names = (*_USUAL_NAMES, "items", *(["subtasks"] if is_bare_phase else []))
    lists = [
        _read_list(value, (*item.place, key), name)
        for name, key in item.value.keys.items()
        if (name in names or _PHASES.fullmatch(name))
        and (isinstance(value := item.value.values[key], list) or _is_keyed_list(name, value))
    ]
    return _one_of([each for each in lists if each.entries]) or next(iter(lists), None)


def _holds_phases(outer: TaskList, inner: TaskList, name: str) -> bool:
    """Whether the outer list only groups the inner. If not, the inner are its tasks' steps."""
    if _PHASES.fullmatch(name):
        return bool(inner.entries) or not outer.has_states
    if inner.has_states:
        return not outer.has_states or name not in ("tasks", "userstories", "stories")
    described = any(entry.among((*TITLE_KEYS, *DESCRIPTION_KEYS)) for entry in inner.entries)
    is_work = outer.has_states or any(entry.among(CRITERIA_KEYS) for entry in outer.entries)
    return described and not is_work
