"""Gives each task an id of its own, and finds the tasks that its dependencies mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from orchestrator.core.text import one_line, shorten
from orchestrator.state.dialects.entries import some
from orchestrator.state.task import Task
from orchestrator.system.text import numbered

_NOTHING = ("", "none", "n/a", "-")
_NUMBERED_ID = re.compile(r"[A-Za-z]+[-_ ]?0*([1-9]\d{0,3})")


def link(
    written: Sequence[Task], dependents: Sequence[Sequence[str]]
) -> tuple[tuple[Task, ...], list[str]]:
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
        if (ids[at], depends_on) != (task.id, task.depends_on):
            task = replace(task, id=ids[at], depends_on=depends_on)
        tasks.append(task)
    if dangling:
        more = f"; and {len(dangling) - 5} more like it" if dangling[5:] else ""
        flaws.append(f"{'; '.join(dangling[:5])}{more}. Such a dependency is ignored.")
    both_ways = _with_blockers(tasks, dependents, names)
    if both_ways != tasks and (cycle := cycle_in(both_ways)):
        ignored = f'With "blocks", the tasks form a cycle: {cycle}. That key is ignored.'
        return tuple(tasks), [*flaws, ignored]
    return tuple(both_ways), flaws


def cycle_in(tasks: Sequence[Task]) -> str:
    """Empty if their dependencies form none."""
    try:
        TopologicalSorter({task.id: task.depends_on or () for task in tasks}).prepare()
    except CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return ""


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


def _distinct_ids(tasks: Sequence[Task]) -> tuple[list[str], list[str]]:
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
    return ids, [f"{some(repeated)}. The later ones go by {some(renamed)}."] if repeated else []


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
