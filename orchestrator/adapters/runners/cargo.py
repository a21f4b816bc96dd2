"""Reads `cargo test` from its output, since stable Rust has no other form of report."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.adapters.runners.records import CaseRecord, RecordedOutcome, numbered_name
from orchestrator.adapters.runners.tree_files import files_in, text_in

_PROGRAM = re.compile(r" +Running (?:.*\.rs \((.+)\)|`(.+?/deps/[\w-]+-[0-9a-f]{16})(?: .*)?`)$")
_DOC_TESTS = re.compile(r" +Doc-tests \S+$")
_TEST = re.compile(r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_DETAILS = re.compile(r"---- (.+) stdout ----$")
_NOT_COMPILED = re.compile(r"error: could not compile `.*` \((?:.* )?test\b")
_PLACE = re.compile(r" *--> (.+\.rs):\d+")
_PANIC = re.compile(r"thread .* panicked at (.+:\d+):\d+:\n((?s:.*))")
_CRASH = re.compile(
    r"called `|index out of|attempt to |not (?:yet )?implemented|internal error|.* out of range"
)
_OWN_HARNESS = re.compile(r"^\[(?:\[test\]|lib)\][^[]*harness\s*=\s*false", re.MULTILINE)
_OUTCOMES: dict[str, RecordedOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_KEPT_LINES = 40


def write_filters(folder: Path, root: Path, selected: Mapping[str, Sequence[str]]) -> None:
    """Cargo runs the tests whose names hold one of these words. With no such file it runs all."""
    cases = [(file, name) for file in selected if file.endswith(".rs") for name in selected[file]]
    if not cases or (all(name for _, name in cases) and _takes_filters(root)):
        words = (
            Path(file).name if name.startswith("doc ") else name.partition(" ")[0]
            for file, name in cases
        )
        text = " ".join(dict.fromkeys(words))
        (folder / "cargo-filters").write_text(f"{text}\n", errors="surrogateescape")


def _takes_filters(root: Path) -> bool:
    """A test program with a harness of its own may refuse them."""
    return not any(_OWN_HARNESS.search(text_in(each)) for each in files_in(root, "Cargo.toml"))


@dataclass
class _Run:
    """Of one test program, or of a crate's doc tests, which have none."""

    program: str
    outcomes: dict[str, RecordedOutcome] = field(default_factory=dict)
    details: dict[str, list[str]] = field(default_factory=dict)


class CargoOutput:
    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._is_running = False
        self._unfinished = ""
        self._details: list[str] | None = None
        self._errors: list[str] = []
        self._broken_files: dict[str, None] = {}
        self._is_in_error = self._has_failed_build = False

    def take(self, line: str) -> None:
        if (program := _PROGRAM.match(line)) or _DOC_TESTS.match(line):
            self._runs.append(_Run((program[1] or program[2]) if program else ""))
            self._is_running, self._unfinished, self._details = True, "", None
        elif line.startswith(("test result: ", "error: test failed")):
            # Doc tests come in several batches.
            self._is_running = self._is_running and not self._runs[-1].program
            self._details = None
        elif _NOT_COMPILED.match(line):
            self._has_failed_build, self._is_in_error = True, False
        else:
            self._take_compiler_line(line)
            if self._is_running:
                self._take_test_line(self._runs[-1], line)

    def _take_test_line(self, run: _Run, line: str) -> None:
        if details := _DETAILS.match(line):
            self._details = run.details.setdefault(details[1], [])
        elif line in ("failures:", "successes:"):
            self._details = None
        elif self._details is not None:
            if len(self._details) < 10 * _KEPT_LINES:
                self._details.append(line)
        elif test := _TEST.match(line):
            outcome = _OUTCOMES.get(test[2].partition(",")[0], "started")
            run.outcomes[test[1]] = outcome
            self._unfinished = test[1] if outcome == "started" else ""
        elif self._unfinished and line in _OUTCOMES:  # It printed something in between.
            run.outcomes[self._unfinished], self._unfinished = _OUTCOMES[line], ""

    def _take_compiler_line(self, line: str) -> None:
        if self._details is not None:
            return
        if line.startswith(("error", "warning")):
            self._is_in_error = line.startswith("error")
        if self._is_in_error and len(self._errors) < _KEPT_LINES:
            self._errors.append(line)
        if self._is_in_error and (place := _PLACE.match(line)):
            self._broken_files[place[1]] = None

    def records(self, root: Path, selected: Mapping[str, object]) -> Iterator[CaseRecord]:
        if not (self._runs or self._has_failed_build):
            return
        packages = [manifest.parent for manifest in files_in(root, "Cargo.toml")]
        selectable, near = _takes_filters(root), root
        for run in self._runs:
            if not run.program:
                yield from _doc_records(run, packages, near, selectable)
            elif crate := _crate_file(run.program, packages):
                near = crate
                for test, outcome in run.outcomes.items():
                    file, name = _file_and_name(crate, test)
                    message, raised = _failure(run.details.get(test, []))
                    yield CaseRecord(file, name, outcome, message, raised, selectable)
        if self._has_failed_build:
            # One file that does not compile keeps every test from running.
            broken = (_nearest(file, packages, near) for file in self._broken_files)
            wanted = (Path(file) for file in selected if file.endswith(".rs"))
            message = "\n".join(self._errors)
            cause = f"{message}\ncould not compile"
            for path in filter(None, (*broken, *filter(os.path.isfile, wanted))):
                yield CaseRecord(str(path), "", "failed", message, cause, selectable)


def _nearest(file: str, packages: Sequence[Path], near: Path) -> Path | None:
    """Cargo gives a path from a workspace's or a package's folder, and does not say which."""
    found = filter(os.path.isfile, (package / file for package in packages))
    return max(found, key=lambda path: len(os.path.commonpath([path, near])), default=None)


def _crate_file(program: str, packages: Sequence[Path]) -> Path | None:
    """Beside each program the compiler lists its sources, with the crate's own file first."""
    listings = filter(os.path.isfile, (package / f"{program}.d" for package in packages))
    for listing in listings:
        if first := re.search(r": ((?:\\ |\S)+)", text_in(listing)):
            return _nearest(first[1].replace("\\ ", " "), packages, listing)
    return None


def _file_and_name(crate: Path, test: str) -> tuple[str, str]:
    """The file of the innermost module that has one, and the test's name from there on."""
    parts = test.split("::")
    file, folder, start = crate, crate.parent, 0
    for depth, module in enumerate(parts[:-1], start=1):
        folder = folder / module.removeprefix("r#")
        for path in filter(os.path.isfile, (Path(f"{folder}.rs"), folder / "mod.rs")):
            file, start = path, depth
    return str(file), "::".join(parts[start:])


def _doc_records(
    run: _Run, packages: Sequence[Path], near: Path, selectable: bool
) -> Iterator[CaseRecord]:
    """An item's examples are numbered, since their lines move with every edit above them."""
    seen: Counter[tuple[str, str]] = Counter()
    tests = filter(None, map(_DOC_TEST.fullmatch, run.outcomes))
    for test in sorted(tests, key=lambda each: int(each[3])):
        if file := _nearest(test[1], packages, near):
            name = numbered_name(seen, test[1], f"doc {test[2] or 'of the crate'}")
            message, raised = _failure(run.details.get(test[0], []))
            outcome, can_select = run.outcomes[test[0]], selectable and file.suffix == ".rs"
            yield CaseRecord(str(file), name, outcome, message, raised, can_select)


def _failure(details: Sequence[str]) -> tuple[str, str]:
    """An assertion with a message of its own is a plain panic, so only known crashes are such."""
    text = "\n".join(line for line in details if not line.startswith("note: run with `RUST_BACK"))
    if not (panic := _PANIC.search(text)):
        return text, ""
    words = panic[2].partition("stack backtrace:")[0].strip()
    return f"{words}\n  {panic[1]}", "panic: " if _CRASH.match(words) else "AssertionError"
