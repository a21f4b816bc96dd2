"""What a task's `mayChange` allows: files by pattern, and tests by id."""

import re
from collections.abc import Iterable, Iterator

from orchestrator.adapters.runners.go_subtests import holds, is_test_file, result_name
from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import without_parameters
from orchestrator.core.patterns import Patterns

# As Jest and Vitest print the groups of a test.
_OTHER_SEPARATORS = re.compile(" [>\u203a] ")


class MayChange:
    def __init__(self, entries: Iterable[str]) -> None:
        entries = [entry.strip() for entry in entries]
        self._paths = Patterns(entry for entry in entries if "::" not in entry)
        self._ids = {_OTHER_SEPARATORS.sub("::", entry).removeprefix("./") for entry in entries}

    def names_file(self, path: str) -> bool:
        return bool(path) and self._paths.match(path)

    def names_test(self, test: CaseResult) -> bool:
        """Whether the plan names the test or its file. Naming a class or another group opens no
        test."""
        if self.names_file(test.file) or not self._ids.isdisjoint(_spellings(test)):
            return True
        return is_test_file(test.file) and self._names_a_go_relative(test)

    def _names_a_go_relative(self, test: CaseResult) -> bool:
        """Naming a function opens its subtests. Naming a subtest opens the function too, which
        fails with it."""
        prefix = f"{test.file}::"
        names = (result_name(id.removeprefix(prefix)) for id in self._ids if id.startswith(prefix))
        return any(holds(name, test.name) or holds(test.name, name) for name in names)


def _spellings(test: CaseResult) -> Iterator[str]:
    """The ways in which a plan may name the test, with or without its groups and parameters."""
    for name in filter(None, {test.name, without_parameters(test.name)}):
        parts = name.split("::")
        for start in range(len(parts)):
            yield "::".join(filter(None, (test.file, *parts[start:])))
        yield f"{test.file}::{' '.join(parts)}"
        yield ".".join((test.file.removesuffix(".py").replace("/", "."), *parts))
