"""The order of a repository's runs. It is written down, since a clock can be set back."""

import json
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from orchestrator.system.files import write_text

ORDER_VERSION = 1
JOURNAL_NAME = "journal.jsonl"


class By(StrEnum):
    FIRST_EVENT = "first_event"
    LAST_START = "last_start"
    LAST_EVENT = "last_event"


class RunOrder:
    def __init__(self, runs: Path) -> None:
        self._runs = runs
        self._path = runs.with_name("run-order.json")
        self._dates: dict[str, dict[By, float]] = {}

    def oldest_first(self, by: By) -> list[str]:
        """The names of the runs' folders."""
        return self._completed(self._saved()[by], self._present(), by)

    def note(self, name: str, orders: list[By]) -> None:
        """Makes that run the newest in those orders."""
        saved = self._saved()
        if all(saved[by][-1:] == [name] for by in orders):
            return
        present = self._present()
        for by in By:
            saved[by] = self._completed(saved[by], present, by)
            if by in orders:
                saved[by] = [*(other for other in saved[by] if other != name), name]
        write_text(self._path, json.dumps({"version": ORDER_VERSION, **saved}) + "\n")

    def _present(self) -> set[str]:
        return {path.parent.name for path in self._runs.glob(f"*/{JOURNAL_NAME}")}

    def _saved(self) -> dict[By, list[str]]:
        """Without the file, the dates in the journals stand in."""
        try:
            document = json.loads(self._path.read_bytes())
            return {by: list(dict.fromkeys(map(str, document[by]))) for by in By}
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return {by: [] for by in By}

    def _completed(self, listed: list[str], present: set[str], by: By) -> list[str]:
        """A run of an earlier release, or one that a person put back, goes in by its date."""
        known = [name for name in listed if name in present]
        others = sorted(present.difference(known), key=lambda name: (self._date(name, by), name))
        newest_first = []
        while known and others:
            is_later = self._date(others[-1], by) > self._date(known[-1], by)
            newest_first.append((others if is_later else known).pop())
        return [*known, *others, *reversed(newest_first)]

    def _date(self, name: str, by: By) -> float:
        if name not in self._dates:
            self._dates[name] = _dates_in(self._runs / name / JOURNAL_NAME)
        return self._dates[name][by]


def _dates_in(path: Path) -> dict[By, float]:
    try:
        lines, changed_at = path.read_bytes().splitlines(), path.stat().st_mtime
    except OSError:
        return dict.fromkeys(By, 0)

    def first_date(candidates: list[bytes]) -> float:
        for line in candidates:
            with suppress(ValueError, KeyError, TypeError, RecursionError, OverflowError):
                return float(json.loads(line)["at"])
        return changed_at

    starts = [line for line in lines if b'"event": "started"' in line]
    return {
        By.FIRST_EVENT: first_date(lines),
        By.LAST_START: first_date(starts[::-1]),
        By.LAST_EVENT: first_date(lines[::-1]),
    }
