"""Reads whether a task is done, and says so again in the file's own words."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.state.dialects.json_values import (
    JsonObject,
    Place,
    Unreadable,
    as_text,
    quoted,
    spelling,
)

State = Literal["open", "done", "skipped"]


def _words(listed: str) -> tuple[str, ...]:
    return tuple(map(spelling, listed.split(",")))


STATE_KEYS = _words("""passes, passed, pass, passing, done, is done, complete, completed,
    is complete, is completed, finished, status, state, implemented, verified, tested,
    task status, story status, implementation status, is passing, is finished, is implemented,
    checked""")
"""Of those that a task has, the first decides. Ralph's loops go by `passes` alone."""
SKIP_KEYS = _words("skip, skipped, cancelled, canceled, deferred")
_WORDED_KEYS = tuple(key for key in STATE_KEYS if key.endswith(("status", "state")))
_DATED_KEYS = _words("completed at, completed on, completed date, completion date, done at")

_DONE = _words("""true, yes, y, x, done, complete, completed, pass, passes, passed, passing,
    finished, closed, resolved, fixed, implemented, verified, shipped, merged, released, deployed,
    delivered, success, succeeded, ✅, ✓, ✔, ☑, 完成, 已完成, 完了, 완료""")
_FRESH = _words("""false, no, n, todo, pending, open, new, not started, unstarted, planned, backlog,
    ready, queued, draft, incomplete, not done, undone, not implemented, failing, proposed,
    scheduled, ⬜, ☐, 未完成, 未开始, 待办, 待处理, 未着手, 未完了, 대기, 미완료""")
_BEGUN = _words("""in progress, wip, doing, started, running, active, ongoing, partial, reopened,
    partially done, partially complete, partially implemented, review, in review, needs review,
    testing, blocked, waiting, stuck, fail, fails, failed, error, paused, planning, assigned,
    under review, in development, ❌, ⏳, 🚧, 🔄, 进行中, 進行中, 진행중""")
_SKIPPED = _words("""skip, skipped, cancelled, canceled, wontfix, wont do, dropped, abandoned,
    obsolete, deprecated, superseded, duplicate, removed, rejected, deferred, postponed, on hold,
    out of scope, descoped, na, not applicable, 已取消, 取消, 跳过, 中止, 취소""")
_NO = ("", "false", "no", "n", "0", "none", "null")
_MEANINGS: dict[str, State] = {
    **dict.fromkeys(("", *_FRESH, *_BEGUN), "open"),
    **dict.fromkeys(_DONE, "done"),
    **dict.fromkeys(_SKIPPED, "skipped"),
}
_PAIRS = {"false": "true", "no": "yes", "n": "y", "0": "1", "fail": "pass", "failing": "passing"}
_PAIRS |= {"failed": "passed", "incomplete": "complete", "未完成": "已完成", "未完了": "完了"}
_OPPOSITES = {True: _PAIRS, False: {done: undone for undone, done in _PAIRS.items()}}
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")
_REMARK = re.compile(r"\s*[(:,]|\s[-\u2013—]\s")
_REFERENCE = re.compile(r"(?i)(?:\W|\b(?:pr|commit|in|on|[\da-f]{7,40})\b|\d[TZ]?)*+")
_NOT_YET = re.compile(r"(?i)\W*(?:pending|ready|needs|awaiting|waiting|blocked)[\W_]")
_NEGATED = re.compile(r"(?i)\W*not[\W_]+(?:yet[\W_]+)?(.+)")


def _word(text: str) -> str:
    """The same for "In-Progress" and "🚧 in progress". A lone sign stands for itself."""
    text = unicodedata.normalize("NFKC", text)
    return re.sub(r"[\W_]", "", text.lower()) or re.sub(r"[\s\[\]\ufe0f]", "", text)


def _meaning(key: str, value: Any) -> State | None:
    if isinstance(value, str):
        if key not in _WORDED_KEYS and _DATE.fullmatch(value):
            return "done"
        value = value.strip()
        if value in ("0", "1"):
            return _meaning(key, int(value))
        return _MEANINGS.get(_word(value)) or _meaning_of_phrase(value)
    if value is None or isinstance(value, bool):
        return "done" if value else "open"
    # As a status, 1 could as well be "under way".
    if value == 0 or (value == 1 and key not in _WORDED_KEYS):
        return "done" if value else "open"
    return None


def _meaning_of_phrase(text: str) -> State | None:
    """As in "blocked: no key" or "done (PR #12)". "Done, but untested" would be a guess."""
    negated = _NEGATED.match(text)
    if _NOT_YET.match(text) or (negated and _word(negated[1]) in (*_DONE, "started")):
        return "open"
    word, *remark = _REMARK.split(text, maxsplit=1)
    state = _MEANINGS.get(_word(word)) if word else None
    return None if state == "done" and not _REFERENCE.fullmatch("".join(remark)) else state


def plain_state(value: Any) -> State | None:
    """Of a value under a key that is not known to hold states."""
    return _meaning("status", value) if isinstance(value, str | bool) else None


def _is_dated(task: JsonObject) -> bool:
    return any(_DATE.fullmatch(str(task.get(key))) for key in task.among(_DATED_KEYS))


def _stated(task: JsonObject) -> list[str]:
    """The keys that speak of its state, the deciding one first. Null says nothing."""
    return sorted(task.among(STATE_KEYS), key=lambda key: task.get(key) in (None, ""))


def has_state(task: JsonObject) -> bool:
    return not task.keys.keys().isdisjoint(STATE_KEYS)


def has_known_state(task: JsonObject) -> bool:
    return any(_meaning(key, task.get(key)) for key in task.among(STATE_KEYS))


def is_state_word(text: str) -> bool:
    return _word(text) in _MEANINGS


def read_state(task: JsonObject, place: Place) -> tuple[State, str]:
    """The state, and the key that was overruled, if one says otherwise."""
    keys = _stated(task)
    meanings = [_meaning(key, task.get(key)) for key in keys]
    # Any other text there is the reason for skipping it.
    skips = (task.get(key) for key in task.among(SKIP_KEYS))
    if "skipped" in meanings or any(_word(as_text(skip)) not in _NO for skip in skips):
        return "skipped", ""
    if not keys:
        return "done" if _is_dated(task) else "open", ""
    if (state := meanings[0]) is None:
        raise Unreadable(
            (*place, task.keys[keys[0]]),
            f"is {quoted(task.get(keys[0]))}, which is no known state",
            'Write "done", "todo" or "skipped" there, or true or false.',
        )
    for key, meaning in zip(keys, meanings, strict=True):
        if meaning not in (None, state) and _follows(task.get(key)):
            return state, task.keys[key]
    return state, ""


def _follows(value: Any) -> bool:
    """Whether a second key is about being done. Beside `passes`, "active" only means in use."""
    return value not in (None, "", "active")


@dataclass(frozen=True, eq=False)
class StateWording:
    """How one file says that a task is done or open."""

    usual_key: str
    examples: Mapping[tuple[str, bool], Any]

    @classmethod
    def of(cls, tasks: Iterable[JsonObject]) -> "StateWording":
        usual_key = ""
        examples: dict[tuple[str, bool], Any] = {}
        for task in tasks:
            for key in _stated(task):
                usual_key, value = usual_key or task.keys[key], task.get(key)
                word = _word(value) if isinstance(value, str) else ""
                if word in _DONE or word in _FRESH:
                    examples.setdefault((key, word in _DONE), value)
        return cls(usual_key or "passes", examples)

    def changes(self, task: JsonObject, done: bool) -> dict[str, Any]:
        """The members to set, so that a task in the other state is in this one."""
        keys = _stated(task)
        if not keys:
            return {self.usual_key: self._value(spelling(self.usual_key), None, done)}
        before = "open" if done else "done"
        agreeing = [
            key
            for key in keys[1:]
            if _follows(task.get(key)) and _meaning(key, task.get(key)) == before
        ]
        return {
            task.keys[key]: self._value(key, task.get(key), done) for key in (keys[0], *agreeing)
        }

    def _value(self, key: str, old: Any, done: bool) -> Any:
        if isinstance(old, bool):
            return done
        if isinstance(old, int | float):
            return done if key in _WORDED_KEYS else int(done)
        if (key, done) in self.examples:
            return self.examples[key, done]
        old = old or self.examples.get((key, not done), "")
        word = _OPPOSITES[done].get(_word(old))
        if key in _WORDED_KEYS and word in (None, "1"):
            word = "done" if done else "pending"
        if word is None:
            return done
        return word.upper() if old.isupper() else word.title() if old[:1].isupper() else word
