"""What a task's `mayChange` allows: files by pattern, and tests by id."""

import re
from collections.abc import Iterable, Iterator

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.core.protected import Patterns

_PARAMETERS = re.compile(r"\[.*\]$")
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
        """By its own name. A group's name alone would open every test in the group."""
        if self.names_file(test.file) or not self._ids.isdisjoint(_spellings(test)):
            return True
        return test.file.endswith("_test.go") and self._names_a_relative(test)

    def _names_a_relative(self, test: CaseResult) -> bool:
        """In Go a test function holds its subtests, and fails when one of them does."""
        own = f"{test.name}::"
        prefix = f"{test.file}::"
        names = (id.removeprefix(prefix) for id in self._ids if id.startswith(prefix))
        named = (f"{name.replace('/', '::').replace(' ', '_')}::" for name in names)
        return any(own.startswith(name) or name.startswith(own) for name in named)


def _spellings(test: CaseResult) -> Iterator[str]:
    """Its groups and its parameters may be left out."""
    for name in filter(None, {test.name, _PARAMETERS.sub("", test.name)}):
        parts = name.split("::")
        for start in range(len(parts)):
            yield "::".join(filter(None, (test.file, *parts[start:])))
        yield f"{test.file}::{' '.join(parts)}"
        yield ".".join((test.file.removesuffix(".py").replace("/", "."), *parts))
