"""Gets a result for each test from one run of a shell line, and leaves the line as it is."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from orchestrator.adapters.runners.hook_files import install_hooks
from orchestrator.adapters.runners.records import records_in, results_of
from orchestrator.adapters.runners.results import CaseResult, CaseSelection
from orchestrator.system.files import remove


class Recording:
    """Make it just before the line runs in `root`, and read it once the line has ended.

    The line can read `given` but not write it, and `temporary` is its TMPDIR.
    """

    def __init__(
        self, root: Path, given: Path, temporary: Path, only: CaseSelection | None = None
    ) -> None:
        self._root = root.resolve()
        self._hooks = install_hooks(given)
        temporary.mkdir(parents=True, exist_ok=True)
        self._folder = Path(tempfile.mkdtemp(prefix="results-", dir=temporary))
        (self._folder / "selection.json").write_text(json.dumps(self._names_by_file(only)))

    def _names_by_file(self, only: CaseSelection | None) -> dict[str, list[str]] | None:
        if only is None:
            return None
        names: dict[str, list[str]] = {}
        for file, name in sorted(only.cases):
            names.setdefault(str(self._root / file), []).append(name)
        return names

    def variables(self, current: Mapping[str, str]) -> dict[str, str]:
        """What to add to the line's environment, which is `current`."""
        python_path = [str(self._hooks / "python"), current.get("PYTHONPATH", "")]
        return {
            "COMPOUND_RECORDING": str(self._folder),
            "COMPOUND_INSIDE_RUNNER": "",
            "PYTHONPATH": os.pathsep.join(filter(None, python_path)),
        }

    def on_line(self, line: str) -> None:
        """Takes each line of the output as it comes, since a long output is not kept whole."""

    def read(self, output: str) -> tuple[CaseResult, ...]:
        try:
            return results_of(records_in(self._folder), self._root)
        finally:
            remove(self._folder)
