"""Turns events into the lines of journal.jsonl, and the lines of any release back into events."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.state.analysis import Analysis
from orchestrator.state.events import (
    Accepted,
    Analysed,
    BaselineTaken,
    Branched,
    Event,
    Planned,
    Published,
    TaskEvent,
)
from orchestrator.state.plan import parse_plan
from orchestrator.system.errors import BadInput
from orchestrator.system.records import (
    DamagedRecord,
    FromNewerRelease,
    UnixTime,
    is_newer,
    parse_record,
)
from orchestrator.system.redaction import redact

JOURNAL_VERSION = 1
_SAFE = "Its run's finished tasks are safe on their branch."
# What the readers of an event take to have happened before it.
_NEEDS: dict[type[Event], tuple[type[Event], ...]] = {
    Accepted: (Planned, Branched, BaselineTaken),
    Published: (Planned, Branched),
}
_ANALYSES = ("analysis", "shared")
# A variable in `passEnv` may hold a commit's id, which then looks like a secret.
_COMMIT_IDS = ("commit", "parent", "base", "fork")


def _kinds_under(kind: type[Event]) -> Iterator[type[Event]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _kinds_under(subclass)


def name_of(kind: type[Event]) -> str:
    return str(kind.__struct_config__.tag)


KINDS = {name_of(kind): kind for kind in _kinds_under(Event) if kind is not TaskEvent}


class _AnyLine(msgspec.Struct):
    v: int
    at: UnixTime
    event: str


def to_line(event: Event) -> bytes:
    """With its secrets masked."""
    fields = msgspec.to_builtins(event)
    del fields["seq"], fields["elapsed"]
    if isinstance(event, Analysed):
        fields |= {name: getattr(event, name).to_json() for name in _ANALYSES}
    first = {"v": JOURNAL_VERSION, "at": event.at, "worked": event.worked}
    commits = {name: fields[name] for name in _COMMIT_IDS if name in fields}
    return json.dumps(first | _redacted(fields) | commits).encode() + b"\n"


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {redact(key): _redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def read_events(path: Path, content: bytes) -> list[Event]:
    """`content` is whole lines of the file at `path`."""
    lines = content.split(b"\n")[:-1]
    events: list[Event] = []
    kinds: set[type[Event]] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            event = from_line(line, events)
            _require_usable(event, kinds)
        except ValueError as fault:
            if any(map(_is_from_a_newer_release, lines)):
                raise FromNewerRelease(path) from fault
            raise DamagedRecord(f"{path} is damaged at line {number} ({fault}).", _SAFE) from fault
        events.append(event)
        kinds.add(type(event))
    return events


def from_line(line: bytes, earlier: Sequence[Event] = ()) -> Event:
    """Raises ValueError. Unknown events and fields are passed over."""
    try:
        fields = parse_record(line)
    except ValueError as error:
        raise ValueError("it is not JSON") from error
    head = msgspec.convert(fields, _AnyLine)
    if head.v != JOURNAL_VERSION:
        raise ValueError(f"its version is {head.v}")
    kind = KINDS.get(head.event, Event)
    try:
        fields = _filled_in(fields, earlier) | {"event": name_of(kind)}
        if kind is Analysed:
            fields |= {name: Analysis.from_json(fields.get(name)) for name in _ANALYSES}
        return msgspec.convert(fields, kind)
    except ValueError as error:
        raise ValueError(f"{head.event}: {error}") from error


def _filled_in(fields: dict[str, Any], earlier: Sequence[Event]) -> dict[str, Any]:
    """Adds the fields that release f9572da did not write, from those that it did."""
    name = fields["event"]
    added: dict[str, Any] = {}
    if earlier:
        added["worked"] = max(0, fields["at"] - earlier[-1].at)
    if name == "called":
        added["call"] = f"{fields['at']}-{len(earlier)}"
    if name == "started" and (key := msgspec.convert(fields.get("report"), str | None)):
        added |= {"allowance": _allowance_in(key), "night": key}
    return added | fields


def _allowance_in(key: str) -> dict[str, str]:
    prefix, _, rest = key.partition(":")
    kind = {"carried": "carried", "round": "review", "retry": "retry"}.get(prefix)
    return {"kind": kind, "id": rest} if kind else {"kind": "report", "id": key}


def _require_usable(event: Event, earlier: set[type[Event]]) -> None:
    needs = _NEEDS.get(type(event), ())
    if isinstance(event, Planned):
        needs = (Analysed,) if event.origin == "run" else ()
        try:
            parse_plan(event.text, "its plan")
        except BadInput as error:
            raise ValueError(error.problem.removesuffix(".")) from error
    if missing := [kind for kind in needs if kind not in earlier]:
        raise ValueError(f"{name_of(type(event))} comes before any {name_of(missing[0])}")


def _is_from_a_newer_release(line: bytes) -> bool:
    with suppress(ValueError, KeyError, TypeError):
        return is_newer(parse_record(line)["v"], JOURNAL_VERSION)
    return False


def unreadable(path: Path, error: OSError) -> DamagedRecord:
    return DamagedRecord(f"{path} cannot be read ({error.strerror}).", _SAFE)
