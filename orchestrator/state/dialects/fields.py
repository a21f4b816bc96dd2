"""Reads each task under whatever names its fields go, and links the tasks by their dependencies."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, get_args

from orchestrator.core.text import one_line, shorten, some_of
from orchestrator.state.dialects.json_values import (
    JsonObject,
    Place,
    Unreadable,
    as_lines,
    as_text,
    quoted,
)
from orchestrator.state.dialects.states import SKIP_KEYS, STATE_KEYS, State
from orchestrator.state.task import Task, TaskKind
from orchestrator.system.text import digest, numbered

ID_KEYS = ("id", "taskid", "storyid", "key", "number")
TITLE_KEYS = (
    "title",
    "name",
    "tasktitle",
    "taskname",
    "summary",
    "task",
    "story",
    "feature",
    "subject",
)
DESCRIPTION_KEYS = ("description", "desc", "details", "userstory", "text", "content", "prompt")
_GIST_KEYS = ("iwant", "action", "goal", "objective", "requirement")
CRITERIA_KEYS = (
    "acceptancecriteria", "acceptance", "criteria", "successcriteria", "definitionofdone",
    "donewhen", "acceptancetests", "stepstoverify", "verificationsteps", "validationsteps",
    "verification", "validation", "steps", "tests", "testcases", "teststeps", "test",
)  # fmt: skip
DEPENDENCY_KEYS = (
    "dependson", "dependencies", "depends", "deps", "blockedby", "requires", "after", "waitfor",
    "prerequisites",
)  # fmt: skip
_DEPENDENT_KEYS = ("blocks", "unblocks")
_ALWAYS_READ = frozenset((
    *STATE_KEYS, *SKIP_KEYS, *DEPENDENCY_KEYS,
    "priority", "notes", "finding", "verify", "kind", "maychange", "skills",
))  # fmt: skip
_KINDS: dict[str, TaskKind] = {kind: kind for kind in get_args(TaskKind)}
_LONGEST_ID = 100
LONGEST_TITLE = 100
_MOST_DETAILS = 20_000
_PRIORITY_WORDS = (
    (re.compile(r"critical|urgent|blocker|highest|very.high|紧急|緊急|긴급"), 0),
    (re.compile(r"lowest|very.low|trivial|won.?t|someday"), 4),
    (re.compile(r"\b(?:high|must|major|important)|高|높음"), 1),
    (re.compile(r"\b(?:med|mid|normal|should|moderate)|中|중간|보통"), 2),
    (re.compile(r"\b(?:low|could|minor|nice|optional)|低|낮음"), 3),
)
_SENTENCE = re.compile(r"\s*(?!Rscript|Xvfb)[A-Z][a-z]+:? [a-z]+(?:[ ,]|\.?$)")
_NUMBERED_PRIORITY = re.compile(r"(?:p|prio|priority)?[\s#]*(-?\d{1,15}(?:\.\d+)?)(?!\d)")
_NOTHING = ("", "none", "n/a", "-")
_NUMBERED_ID = re.compile(r"[A-Za-z]+[-_ ]?0*([1-9]\d{0,3})")


def read_task(item: JsonObject, place: Place, state: State, phase: int) -> Task:
    """Its `depends_on` is as written, and its id may be another task's too."""
    for key, _ in item.overwritten:
        if key in ("id", "title"):
            raise Unreadable(
                place,
                f'has two different "{key}" keys',
                'Delete one. If these are two tasks, put "}, {" between them.',
            )
    id_key, written_id = item.first_text(ID_KEYS)
    if not id_key and place and isinstance(place[-1], str):
        written_id = place[-1]
    if len(written_id) > _LONGEST_ID:
        raise Unreadable(place, f"has an id of more than {_LONGEST_ID} characters", "Shorten it.")
    title_key, title = item.first_text(TITLE_KEYS)
    description_key, description = item.first_text(DESCRIPTION_KEYS)
    criteria_key = next((key for key in item.among(CRITERIA_KEYS) if item.get(key)), "")
    criteria = _criteria(item.get(criteria_key))
    details = _details(item, {id_key, title_key, description_key, criteria_key})
    substance = title or description or "\n".join(criteria) or written_id or one_line(details)
    if not substance.strip():
        raise Unreadable(place, "does not say what to do", 'Give it a "title", or delete it.')
    heading = description or item.first_text(_GIST_KEYS)[1] or substance
    return Task(
        # Not its position, which would pass to another task when somebody adds one above it.
        id=written_id or f"T-{digest(one_line(substance))[:6]}",
        title=title or shorten(one_line(heading.strip().split("\n")[0]), LONGEST_TITLE),
        description=description,
        criteria=(*criteria, *sentences_in_verify(item)),
        priority=math.inf if (rank := read_priority(item.get("priority"))) is None else rank,
        passes=state == "done",
        skipped=state == "skipped",
        notes=as_text(item.get(notes_key(item)) or item.get("notes")),
        verify=tuple(line for line in _lines_in_verify(item) if not _SENTENCE.match(line)),
        depends_on=_tasks_named(item, DEPENDENCY_KEYS),
        kind=_KINDS.get(as_text(item.get("kind")).strip().lower(), "fix"),
        may_change=_may_change(item, place),
        skills=tuple(name for name in _listed(item.get("skills")) if isinstance(name, str)),
        phase=phase,
        details=details,
    )


def read_dependents(item: JsonObject) -> tuple[str, ...]:
    """The tasks that it says must wait for it, as written."""
    return _tasks_named(item, _DEPENDENT_KEYS) or ()


def _lines_in_verify(item: JsonObject) -> list[str]:
    return [part for part in _listed(item.get("verify")) if isinstance(part, str) and part.strip()]


def sentences_in_verify(item: JsonObject) -> list[str]:
    """Such as "Open the page and log in", which as a command could never pass."""
    return list(filter(_SENTENCE.match, _lines_in_verify(item)))


def notes_in_verify(item: JsonObject) -> list[Any]:
    """What is no text is no command. Other tools keep checklists and results under this key."""
    return [part for part in _listed(item.get("verify")) if not isinstance(part, str | None)]


def notes_key(item: JsonObject) -> str:
    """Where a finding goes. Notes that are a list or an object are not overwritten with text."""
    return "notes" if isinstance(item.get("notes"), str | None) else "finding"


def read_priority(value: Any) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    text = value.strip().lower() if isinstance(value, str) else ""
    if not text:
        return None
    if numbered := _NUMBERED_PRIORITY.match(text):
        return float(numbered[1])
    return next((rank for words, rank in _PRIORITY_WORDS if words.search(text)), None)


@dataclass(frozen=True)
class PlanFlaw:
    """Something wrong in a plan that does not stop the work."""

    problem: str
    fix: str
    """How the reader works around it. Both are sentences without their last full stop."""

    def __str__(self) -> str:
        return f"{self.problem}. {self.fix}."


def link(
    written: Sequence[Task], dependents: Sequence[Sequence[str]]
) -> tuple[tuple[Task, ...], list[PlanFlaw]]:
    """The tasks, and the flaws that had to be worked around.

    `dependents` has, for each task, the names of those that it says it blocks.
    """
    ids, flaws = _distinct_ids(written)
    names = _Names(written)
    tasks, dangling = [], []
    for at, task in enumerate(written):
        depends_on = task.depends_on
        if depends_on:
            meant = {name: names.meant_by(name, at) for name in names.split(depends_on)}
            unknown = [shorten(one_line(name), 60) for name in meant if not meant[name]]
            dangling += [f"{ids[at]} depends on {name}, which is no task" for name in unknown]
            found = tuple(dict.fromkeys(ids[other] for each in meant.values() for other in each))
            # With nothing left it is not known to be independent, so it waits its turn.
            depends_on = found or (None if unknown else ())
        tasks.append(replace(task, id=ids[at], depends_on=depends_on))
    if dangling:
        more = f"; and {len(dangling) - 5} more like it" if dangling[5:] else ""
        flaws.append(PlanFlaw("; ".join(dangling[:5]) + more, "Such a dependency is ignored"))
    both_ways = _with_blockers(tasks, dependents, names)
    if both_ways != tasks and (cycle := cycle_in(both_ways)):
        ignored = PlanFlaw(f'With "blocks", the tasks form a cycle: {cycle}', "That key is ignored")
        return tuple(tasks), [*flaws, ignored]
    return tuple(both_ways), flaws


def cycle_in(tasks: Sequence[Task]) -> str:
    """Empty if their dependencies form none."""
    try:
        TopologicalSorter({task.id: task.depends_on or () for task in tasks}).prepare()
    except CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _criteria(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list):
        return tuple(as_lines(value))
    return tuple(
        item if isinstance(item, str) else "; ".join(_without_state(item))
        for item in value
        if item is not None
    )


def _without_state(item: Any) -> list[str]:
    if isinstance(item, JsonObject):
        own_state = {item.keys[key] for key in item.among(STATE_KEYS)}
        item = JsonObject([member for member in item.values.items() if member[0] not in own_state])
    return as_lines(item)


def _may_change(item: JsonObject, place: Place) -> tuple[str, ...]:
    listed = [value for value in _listed(item.get("maychange")) if value is not None]
    for value in listed:
        if not isinstance(value, str):
            raise Unreadable(
                (*place, item.keys["maychange"]),
                f"holds {quoted(value)}, which is no string",
                "Make it a list of paths, or give the key another name.",
            )
    return tuple(listed)


def _is_group(value: Any) -> bool:
    """As in `"dependencies": {"dependsOn": [], "blocks": []}`. With an id it stands for a task."""
    if not isinstance(value, JsonObject) or value.among(ID_KEYS):
        return False
    return bool(value.among((*DEPENDENCY_KEYS, *_DEPENDENT_KEYS)))


def _tasks_named(item: JsonObject, keys: tuple[str, ...]) -> tuple[str, ...] | None:
    holders = [item, *filter(_is_group, map(item.get, item.among(DEPENDENCY_KEYS)))]
    values = (holder.get(key) for holder in holders for key in holder.among(keys))
    stated = [value for value in values if value is not None and not _is_group(value)]
    if not stated:
        return None
    named = (other for value in stated for other in _listed(value) if other is not False)
    return tuple(
        (isinstance(other, JsonObject) and other.first_text(ID_KEYS)[1]) or as_text(other)
        for other in named
    )


def _details(item: JsonObject, used: set[str]) -> str:
    rest = [key for name, key in item.keys.items() if name not in used and name not in _ALWAYS_READ]
    members = [(key, item.values[key]) for key in rest] + [("verify", notes_in_verify(item))]
    return shorten(as_text(JsonObject(members)), _MOST_DETAILS)


def _with_blockers(
    tasks: Sequence[Task], dependents: Sequence[Sequence[str]], names: "_Names"
) -> list[Task]:
    """A name that is no task's is passed over: "blocks" may as well list a page's parts."""
    blockers: dict[int, list[str]] = defaultdict(list)
    for at, named in enumerate(dependents):
        for name in names.split(named):
            for other in names.meant_by(name, at, below=True):
                blockers[other].append(tasks[at].id)
    return [
        replace(task, depends_on=tuple(dict.fromkeys((*(task.depends_on or ()), *blockers[at]))))
        if at in blockers
        else task
        for at, task in enumerate(tasks)
    ]


def _distinct_ids(tasks: Sequence[Task]) -> tuple[list[str], list[PlanFlaw]]:
    uses = Counter(task.id for task in tasks)
    spare: dict[str, Iterator[str]] = {}
    ids, renamed = [], []
    for task in tasks:
        if task.id in spare:
            renamed.append(next(name for name in spare[task.id] if name not in uses))
            ids.append(renamed[-1])
        else:
            spare[task.id] = numbered(task.id)
            ids.append(task.id)
    repeated = [f"{count} tasks have the id {name}" for name, count in uses.items() if count > 1]
    flaw = PlanFlaw(some_of(repeated), f"The later ones go by {some_of(renamed)}")
    return ids, [flaw] if repeated else []


class _Names:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks
        self._by_id: dict[str, list[int]] = defaultdict(list)
        self._loosely: dict[str, list[int]] = defaultdict(list)
        self._by_number: dict[str, list[int]] = defaultdict(list)
        for at, task in enumerate(tasks):
            if number := _NUMBERED_ID.fullmatch(task.id):
                self._by_number[number[1]].append(at)
            self._by_id[task.id].append(at)
            for name in {_loose(task.id), _loose(task.title)}:
                self._loosely[name].append(at)

    def _named(self, name: str) -> list[int]:
        named = self._by_id.get(name) or self._loosely.get(_loose(name))
        named = named or self._loosely.get(_loose(name.partition(" (")[0]))
        by_number = self._by_number.get(_loose(name).lstrip("0"), [])
        return named or (by_number if len(by_number) == 1 else [])

    def split(self, names: Sequence[str]) -> Iterator[str]:
        for name in dict.fromkeys(names):
            parts = [name] if self._named(name) else re.split("[,;]| and ", name)
            yield from (part for part in parts if self._named(part) or _loose(part) not in _NOTHING)

    def meant_by(self, name: str, asker: int, below: bool = False) -> list[int]:
        """Of several with that name: the nearest one above, or `below`, or else the first."""
        named = self._named(name)
        if len(named) < 2:
            return named
        others = [at for at in named if at != asker]
        phase = self._tasks[asker].phase
        near = [at for at in others if self._tasks[at].phase == phase] or others
        if below:
            return [min((at for at in near if at > asker), default=near[0])]
        return [max((at for at in near if at < asker), default=near[0])]


def _loose(name: str) -> str:
    return name.strip().removeprefix("#").casefold()
