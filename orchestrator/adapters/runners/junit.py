"""Reads JUnit XML: what Bun and PHPUnit were asked for, and what a line left in the tree."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from orchestrator.adapters.runners.records import (
    CaseRecord,
    RecordedOutcome,
    content_of,
    numbered_name,
)
from orchestrator.adapters.runners.tree_files import files_in, text_in
from orchestrator.system.git import Git, GitError

_LINTERS = ("org.eslint", "org.ruff")
_COMPILED = (".java", ".kt", ".scala", ".groovy", ".cs", ".swift")
_SOURCES = (*_COMPILED, ".py", ".php", ".rb", ".dart", ".exs")
_BUNS_LOAD_FAILURE = "(unhandled error)"
_WORD_START = re.compile(r"(?<!\w)\S")


@dataclass(frozen=True)
class _Case:
    suites: tuple[str, ...]
    file: str
    """Its suite's, since an inherited test names the file of its base class."""
    classname: str
    name: str
    outcome: RecordedOutcome
    message: str
    raised: str


def _cases_in(path: Path) -> list[_Case]:
    content = content_of(path)
    if b"<testcase" in content:
        with suppress(ParseError, ValueError, LookupError, RecursionError):
            report = fromstring(content.lstrip())
            if report.tag in ("testsuites", "testsuite"):
                return list(_cases_below(report, (), ""))
    return []


def _cases_below(element: Element, suites: tuple[str, ...], file: str) -> Iterator[_Case]:
    if element.tag == "testcase":
        yield _case(element, suites, file or element.get("file", ""))
    elif element.get("package") not in _LINTERS:
        if element.tag == "testsuite":
            suites, file = (*suites, element.get("name", "")), element.get("file", file)
        for child in element:
            yield from _cases_below(child, suites, file)


def _case(element: Element, suites: tuple[str, ...], file: str) -> _Case:
    from junitparser import Skipped, TestCase

    case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    problems = [each for each in case.result if not isinstance(each, Skipped)]
    outcome: RecordedOutcome = "failed" if problems else "skipped" if case.result else "passed"
    message = raised = ""
    if problems:
        summary, text = (problems[0].message or "").strip(), (problems[0].text or "").strip()
        message = text if summary[:80] in text[:300] else f"{summary}\n{text}"
        # Where nothing else tells, a <failure> is an assertion and an <error> is not.
        default = "AssertionError" if element.find("failure") is not None else ""
        kind = f"{problems[0].type or ''}: {summary}"
        raised = "\n".join((kind if summary else "", message, kind, default))
    return _Case(suites, file, case.classname or "", case.name or "", outcome, message, raised)


def requested_records(folder: Path) -> Iterator[CaseRecord]:
    for report in sorted(folder.glob("bun-*.xml")):
        start = text_in(report.with_suffix(".folder")).removesuffix("\n")
        seen: Counter[tuple[str, str]] = Counter()
        for case in _cases_in(report):
            titles = "::".join((*case.suites[1:], case.name))
            name = "" if case.name == _BUNS_LOAD_FAILURE else numbered_name(seen, case.file, titles)
            file = str(Path(start, case.file))
            yield CaseRecord(file, name, case.outcome, case.message, case.raised, True)
    for report in sorted(folder.glob("phpunit-*.xml")):
        for case in _cases_in(report):
            name = f"{case.classname.rpartition('.')[2]}::{case.name}"
            message = case.message.partition("\n")[2]  # The first line is the test's name.
            yield CaseRecord(case.file, name, case.outcome, message, case.raised, True)


class ReportsInTree:
    """Make it before the line runs, so that it knows which files were there already."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._before = self._versions()

    def _versions(self) -> dict[Path, int]:
        versions = {}
        for path in files_in(self._root, ".xml"):
            with suppress(OSError):
                versions[path] = path.lstat().st_mtime_ns
        return versions

    def records(self, recorded: Sequence[CaseRecord]) -> Iterator[CaseRecord]:
        """Without the reports of a runner that `recorded` has already."""
        written = [path for path, at in self._versions().items() if self._before.get(path) != at]
        titles = {r.name.rpartition("::")[2] or Path(r.file).stem for r in recorded}
        files = {record.file for record in recorded}
        for report in written:
            if not (cases := _cases_in(report)) or report in self._tracked:
                continue
            found = [self._place(case, report) for case in cases]
            repeated = sum(
                file in files or (not file.endswith(_COMPILED) and _has_title(case.name, titles))
                for case, (file, _) in zip(cases, found, strict=True)
            )
            if 2 * repeated >= len(cases):
                continue
            seen: Counter[tuple[str, str]] = Counter()
            for case, (file, group) in zip(cases, found, strict=True):
                name = numbered_name(seen, file, "::".join(filter(None, (group, case.name))))
                if name:
                    yield CaseRecord(file, name, case.outcome, case.message, case.raised)

    @cached_property
    def _tracked(self) -> set[Path]:
        with suppress(GitError):
            return {self._root / name for name in Git(self._root).fields("ls-files", "-z", "*.xml")}
        return set()

    @cached_property
    def _sources(self) -> dict[str, list[Path]]:
        by_stem: dict[str, list[Path]] = {}
        for path in files_in(self._root, *_SOURCES):
            by_stem.setdefault(path.stem, []).append(path)
        return by_stem

    def _place(self, case: _Case, report: Path) -> tuple[str, str]:
        """Its file, if that can be told, and its group within the file."""
        folders = [folder for folder in report.parents if folder.is_relative_to(self._root)]
        for named in filter(None, (case.file, case.classname)):
            for path in filter(os.path.isfile, (folder / named for folder in folders)):
                return os.path.normpath(path), "" if named == case.classname else case.classname
        parts = re.split(r"[.$+\\]", case.classname)
        for end in range(len(parts), 0, -1):
            if paths := self._sources.get(parts[end - 1]):
                # The one in the class's package, and among those the one in the report's module.
                file = max(
                    paths,
                    key=lambda path: (
                        path.with_suffix("").parts[-end:] == tuple(parts[:end]),
                        len(os.path.commonpath([path, report])),
                    ),
                )
                return str(file), "::".join(parts[end - 1 :])
        return "", case.classname or "::".join(case.suites)


def _has_title(name: str, titles: set[str]) -> bool:
    """Reporters put a test's groups before its title, each in its own way."""
    return any(name[start.start() :] in titles for start in _WORD_START.finditer(name[:500]))
