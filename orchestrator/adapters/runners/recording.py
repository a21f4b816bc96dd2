"""Gets a result for each test from one run of a shell line, and leaves the line as it is."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from orchestrator.adapters.runners import cargo, go, junit
from orchestrator.adapters.runners.hook_files import hook_variables, install_hooks
from orchestrator.adapters.runners.records import records_in, results_of
from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.core.text import printable
from orchestrator.system.files import remove

_LONGEST_LINE = 2000


class Recording:
    """Make it just before the line runs in `root`, and read it once the line has ended.

    The line can read `given` but not write it, and `temporary` is its TMPDIR.
    """

    def __init__(
        self, root: Path, given: Path, temporary: Path, only: CaseSelection | None = None
    ) -> None:
        self._root = root.resolve()
        self._only = only
        self._hooks = install_hooks(given)
        temporary.mkdir(parents=True, exist_ok=True)
        self._folder = Path(tempfile.mkdtemp(prefix="results-", dir=temporary))
        self._selected: dict[str, list[str]] = {}
        for file, name in sorted(only.cases if only else ()):
            self._selected.setdefault(str(self._root / file), []).append(name)
        (self._folder / "selection.json").write_text(json.dumps(self._selected if only else None))
        if only:
            go.write_patterns(self._folder, self._selected)
            cargo.write_filters(self._folder, self._root, self._selected)
        self._reports = junit.ReportsInTree(self._root)
        self._go_builds = go.BuildFailures()
        self._cargo = cargo.CargoOutput()

    def variables(self, current: Mapping[str, str]) -> dict[str, str]:
        """What to add to the line's environment, which is `current`."""
        own = {"COMPOUND_RECORDING": str(self._folder), "COMPOUND_INSIDE_RUNNER": ""}
        return own | hook_variables(self._hooks, current)

    def on_line(self, line: str) -> None:
        """Takes each line that is not empty as it comes, since a long output is not kept whole."""
        line = printable(line[:_LONGEST_LINE])
        self._go_builds.take(line)
        self._cargo.take(line)

    def read(self) -> tuple[CaseResult, ...]:
        try:
            records = [
                *records_in(self._folder),
                *junit.requested_records(self._folder),
                *go.logged_records(self._folder),
                *self._go_builds.records(self._root),
                *self._cargo.records(self._root, self._selected),
            ]
            records += list(self._reports.records(records))
        finally:
            remove(self._folder)
        return tuple(filter(self._was_asked_for, results_of(records, self._root)))

    def _was_asked_for(self, result: CaseResult) -> bool:
        """Some runners report a test as skipped when it is only not selected."""
        if self._only is None or result.outcome != "skipped" or not result.selectable:
            return True
        return not self._only.cases.isdisjoint({(result.file, result.name), (result.file, "")})
