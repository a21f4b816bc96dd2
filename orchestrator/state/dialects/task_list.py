"""A list in a prd.json that could be the tasks, and which of several it is."""

from dataclasses import dataclass
from typing import Any

from orchestrator.state.dialects.entries import Entry, Place, Unreadable, describe, some, spelling
from orchestrator.state.dialects.states import has_known_state, has_state

USUAL_NAMES = ("tasks", "userstories", "stories", "features")
_PLAUSIBLE = ("items", "workitems", "todos", "todo", "tickets", "issues", "backlog", "requirements")
_OUTRIGHT_CRITERIA = ("acceptancecriteria", "acceptance", "definitionofdone")
ONE_LIST = "Keep the tasks in one list: merge them, or move the other to a file of its own."


@dataclass(frozen=True)
class Item:
    place: Place
    value: Any


@dataclass(frozen=True)
class TaskList:
    place: Place
    phases: tuple[tuple[Item, ...], ...]
    is_usual: bool
    """It goes by a name that lists of tasks have."""

    @property
    def entries(self) -> list[Entry]:
        items = (item.value for phase in self.phases for item in phase)
        return [value for value in items if isinstance(value, Entry)]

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


def one_of(rivals: list[TaskList]) -> TaskList | None:
    """Features that only describe the product give way to a list that keeps track of work."""
    tracked = [each for each in rivals if each.has_states or each.name == "tasks"]
    if len(tracked) == 1 and tracked[0].is_usual and tracked[0].has_states:
        return tracked[0]
    if len(rivals) > 1:
        names = some([describe(each.place) for each in rivals])
        raise Unreadable((), f"has more than one list that could be the tasks: {names}", ONE_LIST)
    return next(iter(rivals), None)
