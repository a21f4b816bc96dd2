"""The test files that the reviewer added, and the parts of them that may reach the branch."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import definition_of, own_name
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.gate.protected import Protected
from orchestrator.gate.trees.store import GitStore
from orchestrator.run.loop.given_tests import Files


@dataclass(frozen=True)
class AddedTests:
    store: GitStore
    protected: Protected
    files: Files

    def needed_by(self, tests: Iterable[CaseResult]) -> Files:
        """The files that hold these tests, with the helpers and data that the reviewer added."""
        own = {path for test in tests for path in self.files if self._holds(path, test)}
        helpers = {path for path in self.files if own and not self._has_tests(path)}
        return {path: self.files[path] for path in sorted(own | helpers)}

    def without(
        self, files: Files, failing: Iterable[CaseResult], kept: Collection[CaseResult]
    ) -> Files:
        """Takes failing tests out of files that are wanted for other tests, since the gate lets
        no new failure in. The cases of one parametrised test can't be parted."""
        files = dict(files)
        for test in (test for test in failing if test.file in files and test.name):
            text = self.store.text(files[test.file])
            wanted = {definition_of(t.file, text, t.name) for t in kept if t.file == test.file}
            if (source := definition_of(test.file, text, test.name)) and source not in wanted:
                before, _, after = text.partition(source)
                after = after.removeprefix(";").lstrip("\r\n")
                head = before.rstrip(" \t") if after.strip() else before.rstrip() + "\n"
                files[test.file] = self.store.add_text(head + after, like=files[test.file])
        return files

    def _holds(self, path: str, test: CaseResult) -> bool:
        if test.file:
            return path == test.file
        return own_name(test.name) in self.store.text(self.files[path])

    def _has_tests(self, path: str) -> bool:
        """Cargo and Mocha take any file that lies directly in their folder for tests."""
        folder, _, name = path.rpartition("/")
        is_taken = folder.rpartition("/")[2] in ("test", "tests", "__tests__") and is_code(path)
        return self.protected.is_case(path) or (is_taken and not self._is_imported(name))

    def _is_imported(self, name: str) -> bool:
        stem = name.partition(".")[0]
        others = (entry for path, entry in self.files.items() if not path.endswith(f"/{name}"))
        return stem == "__init__" or any(stem in self.store.text(entry) for entry in others)
