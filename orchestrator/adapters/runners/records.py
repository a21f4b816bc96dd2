"""What the hooks and the readers report, and how that becomes one result for each test.

A recording has a folder, which `COMPOUND_RECORDING` names. In it `selection.json` holds null, or
the wanted names by their file's real path. Each runner's process appends its records to a `.jsonl`
file there, and sets `COMPOUND_INSIDE_RUNNER` so that a runner which a test starts is left alone.
"""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from orchestrator.adapters.runners.failures import cause_of
from orchestrator.adapters.runners.results import CaseOutcome, CaseResult
from orchestrator.core.text import printable, shorten

RecordedOutcome = CaseOutcome | Literal["started"]

_LARGEST_FILE_BYTES = 100_000_000
_LONGEST_MESSAGE = 2000
_WEIGHT = {"started": 0, "skipped": 1, "passed": 2, "failed": 3}


class CaseRecord(msgspec.Struct, frozen=True):
    """One thing that a runner said of a test. It may say several."""

    file: str
    """Absolute, or from the root."""
    name: str
    outcome: RecordedOutcome
    message: str = ""
    raised: str = ""
    """The exception's type and words, where they tell the cause better than the message."""
    selectable: bool = False


def numbered_name(seen: Counter[tuple[str, str]], file: str, name: str) -> str:
    """The second test of a file with the same name is `name #2`."""
    seen[file, name] += 1
    return name if seen[file, name] == 1 else f"{name} #{seen[file, name]}"


def content_of(path: Path) -> bytes:
    """Of a file that a check wrote, which may be huge, gone, or a pipe that never ends."""
    with suppress(OSError, ValueError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE_BYTES:
            return path.read_bytes()
    return b""


def records_in(folder: Path) -> Iterator[CaseRecord]:
    decoder = msgspec.json.Decoder(CaseRecord)
    for path in sorted(folder.glob("*.jsonl")):
        for line in content_of(path).splitlines():
            with suppress(ValueError, RecursionError):
                yield decoder.decode(line)


def results_of(records: Iterable[CaseRecord], root: Path) -> tuple[CaseResult, ...]:
    """A test that ran twice has its first failure, or else its pass."""
    kept: dict[tuple[str, str], CaseRecord] = {}
    for record in records:
        case = _from_root(record.file, root), _without_root(record.name, root)
        if case not in kept or _WEIGHT[record.outcome] > _WEIGHT[kept[case].outcome]:
            kept[case] = record
    return tuple(_result(*case, record, root) for case, record in kept.items())


def _result(file: str, name: str, record: CaseRecord, root: Path) -> CaseResult:
    result = partial(
        CaseResult,
        file,
        name,
        selectable=record.selectable and bool(file),
        is_respelled=name != record.name,
    )
    if record.outcome == "started":
        return result("failed", "The runner ended during this test.", "crash")
    if record.outcome != "failed":
        return result(record.outcome)
    message = shorten(_without_root(printable(record.message), root).strip(), _LONGEST_MESSAGE)
    return result("failed", message, cause_of(record.raised or message))


def _from_root(file: str, root: Path) -> str:
    path = os.path.normpath(f"{root}/{file}" if not file.startswith("/") else file)
    return path.removeprefix(f"{root}/") if path.startswith(f"{root}/") else ""


def _without_root(text: str, root: Path) -> str:
    return text.replace(f"file://{root}/", "").replace(f"{root}/", "").replace(str(root), ".")
