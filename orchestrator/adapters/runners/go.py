"""Reads the logs that `hooks/go-test.sh` keeps, and from the output what did not build."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from orchestrator.adapters.runners.go_subtests import function_of, holds, is_test_file, result_name
from orchestrator.adapters.runners.records import CaseRecord, RecordedOutcome
from orchestrator.adapters.runners.tree_files import files_in, text_in

_TEST_FUNCTION = re.compile(r"^func\s+((?:Test|Example|Fuzz)\w*)\s*\(", re.MULTILINE)
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
# A test may print without ending its line, so these can stand anywhere in one.
_EVENT = re.compile(r"(?:=== (RUN|PAUSE|CONT|NAME) +|--- (PASS|FAIL|SKIP): )(\S*)")
_NOT_BUILT = re.compile(r"FAIL(?:\t|\\t)(\S+) \[(?:build|setup) failed\]")
_COMPILER_ERROR = re.compile(r"[^\s\"]*\.go:\d+:\d+: .*")
_OUTCOMES: dict[str, RecordedOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_KEPT_LINES = 40


def write_patterns(folder: Path, selected: Mapping[str, Sequence[str]]) -> None:
    """For each package's folder, the `-run` pattern of its wanted tests."""
    wanted: dict[Path, list[str]] = {}
    for file, names in selected.items():
        if is_test_file(file):
            tests = _TEST_FUNCTION.findall(text_in(Path(file))) if "" in names else names
            wanted.setdefault(Path(file).parent, []).extend(map(function_of, tests))
    lines = (
        f"{package}\t^({'|'.join(map(re.escape, dict.fromkeys(tests)))})$\n"
        for package, tests in wanted.items()
    )
    (folder / "go-patterns").write_text("".join(lines), errors="surrogateescape")


def logged_records(folder: Path) -> Iterator[CaseRecord]:
    for log in sorted(folder.glob("go-*.log")):
        package, *lines = text_in(log).split("\n")
        yield from _package_records(_test_files(Path(package)), lines)


def _test_files(package: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        return sorted(package.glob("*_test.go")) if package.is_absolute() else []
    return []


def _package_records(files: Sequence[Path], lines: Sequence[str]) -> Iterator[CaseRecord]:
    file_of = {test: file for file in files for test in _TEST_FUNCTION.findall(text_in(file))}
    outcomes: dict[str, RecordedOutcome] = {}
    said: dict[str, list[str]] = {"": []}
    current = ""
    for line in lines:
        if not (event := _EVENT.search(line)):
            said[current].append(line.strip("\x16 "))
        elif function_of(name := result_name(event[3])) in file_of:
            current = name
            said.setdefault(current, [])
            if outcomes.get(current) == "failed":
                continue
            if event[1] == "PAUSE":
                outcomes.pop(current, None)
            elif event[1] != "NAME":
                outcomes[current] = _OUTCOMES.get(event[2], "started")
    for test, outcome in outcomes.items():
        message, raised = _failure(test, said) if outcome == "failed" else ("", "")
        file = str(file_of[function_of(test)])
        yield CaseRecord(file, test, outcome, message, raised, True)
    if not outcomes and any(line.startswith("panic: ") for line in said[""]):
        message = "\n".join(said[""][:_KEPT_LINES])
        yield from (CaseRecord(str(f), "", "failed", message, "panic: ", True) for f in files)


def _failure(test: str, said: Mapping[str, Sequence[str]]) -> tuple[str, str]:
    """A test that only has a failing subtest fails for that one's reason."""
    family = [lines for name, lines in said.items() if holds(test, name)]
    lines = [line for each in family for line in each if line not in ("", "FAIL", "PASS")]
    panic = next((at for at, line in enumerate(lines) if line.startswith("panic: ")), None)
    if panic is not None:
        return "\n".join(lines[panic : panic + _KEPT_LINES]), "panic: "
    return "\n".join(lines[:_KEPT_LINES]), "AssertionError"


class BuildFailures:
    """A package that does not build has no test program, so only `go test` itself tells of it."""

    def __init__(self) -> None:
        self._errors: dict[str, list[str]] = {}
        self._latest: deque[str] = deque(maxlen=_KEPT_LINES)
        self._compiling = ""
        self._failed: dict[str, str] = {}

    def take(self, line: str) -> None:
        if line.startswith("# "):
            self._compiling = line[2:].partition(" ")[0].removesuffix("_test")
        elif ".go:" in line and (error := _COMPILER_ERROR.search(line[:500])):
            self._latest.append(error[0])
            if len(errors := self._errors.setdefault(self._compiling, [])) < _KEPT_LINES:
                errors.append(error[0])
        elif failed := _NOT_BUILT.search(line):
            # Without errors of its own, it imports a package that has some.
            self._failed[failed[1]] = "\n".join(self._errors.get(failed[1], self._latest)) or line

    def records(self, root: Path) -> Iterator[CaseRecord]:
        for manifest in files_in(root, "go.mod") if self._failed else ():
            for module in _MODULE.findall(text_in(manifest)):
                for package, message in self._failed.items():
                    if f"{package}/".startswith(f"{module}/"):
                        folder = manifest.parent / package[len(module) + 1 :]
                        for file in _test_files(folder):
                            yield CaseRecord(str(file), "", "failed", message, "", True)
