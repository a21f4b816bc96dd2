"""Reads one task, under whatever names its fields go."""

import math
import re
from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.state.dialects.entries import Entry, Place, Unreadable, as_lines, as_text, quoted
from orchestrator.state.dialects.states import SKIP_KEYS, STATE_KEYS, State
from orchestrator.state.task import Task
from orchestrator.system.text import digest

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
_LONGEST_ID = 100
_LONGEST_TITLE = 100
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


def read_task(item: Entry, place: Place, state: State, phase: int) -> Task:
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
    verify = [line for line in _strings(item, "verify", place) if line.strip()]
    details = _details(item, {id_key, title_key, description_key, criteria_key})
    substance = title or description or "\n".join(criteria) or written_id or one_line(details)
    if not substance.strip():
        raise Unreadable(place, "does not say what to do", 'Give it a "title", or delete it.')
    heading = description or item.first_text(_GIST_KEYS)[1] or substance
    return Task(
        # Not its position, which would pass to another task when somebody adds one above it.
        id=written_id or f"T-{digest(one_line(substance))[:6]}",
        title=title or shorten(one_line(heading.strip().split("\n")[0]), _LONGEST_TITLE),
        description=description,
        criteria=(*criteria, *filter(is_sentence, verify)),
        priority=math.inf if (rank := read_priority(item.get("priority"))) is None else rank,
        passes=state == "done",
        skipped=state == "skipped",
        notes=as_text(item.get(notes_key(item)) or item.get("notes")),
        verify=tuple(line for line in verify if not is_sentence(line)),
        depends_on=_tasks_named(item, DEPENDENCY_KEYS),
        investigation=as_text(item.get("kind")).strip().lower() == "investigation",
        may_change=_strings(item, "maychange", place),
        skills=tuple(name for name in _listed(item.get("skills")) if isinstance(name, str)),
        phase=phase,
        details=details,
    )


def read_dependents(item: Entry) -> tuple[str, ...]:
    """The tasks that it says must wait for it, as written."""
    return _tasks_named(item, _DEPENDENT_KEYS) or ()


def is_sentence(line: str) -> bool:
    """As in "Open the page and log in", which as a `verify` could never pass."""
    return bool(_SENTENCE.match(line))


def notes_key(item: Entry) -> str:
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
    if isinstance(item, Entry):
        own_state = {item.keys[key] for key in item.among(STATE_KEYS)}
        item = Entry([member for member in item.values.items() if member[0] not in own_state])
    return as_lines(item)


def _strings(item: Entry, key: str, place: Place) -> tuple[str, ...]:
    listed = [value for value in _listed(item.get(key)) if value is not None]
    for value in listed:
        if not isinstance(value, str):
            wanted = "shell lines" if key == "verify" else "paths"
            raise Unreadable(
                (*place, item.keys[key]),
                f"holds {quoted(value)}, which is no string",
                f"Make it a list of {wanted}, or give the key another name.",
            )
    return tuple(listed)


def _is_group(value: Any) -> bool:
    """As in `"dependencies": {"dependsOn": [], "blocks": []}`. With an id it stands for a task."""
    if not isinstance(value, Entry) or value.among(ID_KEYS):
        return False
    return bool(value.among((*DEPENDENCY_KEYS, *_DEPENDENT_KEYS)))


def _tasks_named(item: Entry, keys: tuple[str, ...]) -> tuple[str, ...] | None:
    holders = [item, *filter(_is_group, map(item.get, item.among(DEPENDENCY_KEYS)))]
    values = (holder.get(key) for holder in holders for key in holder.among(keys))
    stated = [value for value in values if value is not None and not _is_group(value)]
    if not stated:
        return None
    named = (other for value in stated for other in _listed(value) if other is not False)
    return tuple(
        (isinstance(other, Entry) and other.first_text(ID_KEYS)[1]) or as_text(other)
        for other in named
    )


def _details(item: Entry, used: set[str]) -> str:
    rest = [key for name, key in item.keys.items() if name not in used and name not in _ALWAYS_READ]
    if not rest:
        return ""
    return shorten(as_text(Entry([(key, item.values[key]) for key in rest])), _MOST_DETAILS)
