"""Reads a journal's lines as events, and refuses a journal that its readers would trip over."""

import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.state.history import Event
from orchestrator.system.errors import BadInput
from orchestrator.system.records import DamagedRecord, FromNewerRelease, is_newer, parse_record
from orchestrator.system.schema import load_schema, violations

JOURNAL_VERSION = 1
_SAFE = "Its run's finished tasks are safe on their branch."
# What the readers of an event take to have happened before it.
_AFTER = {
    "accepted": ("planned", "branched", "baseline"),
    "published": ("planned", "branched"),
}
_sound: dict[Path, tuple[int, int]] = {}
"""The length and checksum of what was examined. A command reads a journal many times."""


def read_events(path: Path, content: bytes) -> list[Event]:
    """`content` is whole lines of the file at `path`."""
    length, checksum = _sound.get(path, (0, 0))
    examined = content.count(b"\n", 0, length) if zlib.crc32(content[:length]) == checksum else 0
    lines = content.split(b"\n")[:-1]
    events: list[Event] = []
    names: set[str] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            event = parse_record(line)
            fault = _fault_in(event, names) if number > examined else None
        except ValueError:
            fault = "it is not JSON"
        if fault:
            if any(map(_is_from_a_newer_release, lines)):
                raise FromNewerRelease(path)
            raise DamagedRecord(f"{path} is damaged at line {number} ({fault}).", _SAFE)
        events.append(event)
        names.add(event["event"])
    _sound[path] = len(content), zlib.crc32(content)
    return events


def unreadable(path: Path, error: OSError) -> DamagedRecord:
    return DamagedRecord(f"{path} cannot be read ({error.strerror}).", _SAFE)


def _is_from_a_newer_release(line: bytes) -> bool:
    with suppress(ValueError, KeyError, TypeError):
        return is_newer(parse_record(line)["v"], JOURNAL_VERSION)
    return False


def _fault_in(event: Any, earlier: set[str]) -> str | None:
    if faults := violations(event, _schema_of(None)):
        return faults[0]
    name = event["event"]
    if name in load_schema("journal")["events"] and (faults := violations(event, _schema_of(name))):
        return f"{name}, {faults[0]}"
    if missing := [needed for needed in _AFTER.get(name, ()) if needed not in earlier]:
        return f"{name} comes before any {missing[0]}"
    if name == "planned" and event["origin"] == "run" and "analysed" not in earlier:
        return "planned comes before any analysed"
    return _fault_in_plan(event["text"]) if name == "planned" else None


@cache
def _schema_of(name: str | None) -> dict[str, Any]:
    schema = load_schema("journal")
    shape = schema["events"][name] if name else schema["$defs"]["any event"]
    return {**shape, "$defs": schema["$defs"]}


def _fault_in_plan(text: str) -> str | None:
    from orchestrator.state.plan import parse_plan

    try:
        parse_plan(text, "its plan")
    except BadInput as error:
        return error.problem.removesuffix(".")
    return None
