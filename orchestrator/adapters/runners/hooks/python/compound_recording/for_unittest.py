"""Records and selects for unittest, and for the runners that build on it, such as Django's."""

from __future__ import annotations

import functools
import os
import re
import sys
import unittest
from contextlib import suppress
from fnmatch import fnmatch
from typing import Any, Callable, Iterator

from .recorder import Recorder, builtin_form, describe, is_selected, selected_files, selection

# unittest leaves the frames of a module with this name out of its tracebacks.
__unittest = True

_NO_TESTS_RAN = 5
_MAY_HOLD_TESTS = (".py", ".txt", ".rst", ".md")
_OUTCOMES = {
    "startTest": "started",
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
}


def install(module: Any) -> None:
    _wrap(module.BaseTestSuite, "__call__", _run_suite)
    _wrap(module.TestSuite, "run", _run_suite)
    _wrap(module.TestLoader, "loadTestsFromName", _load_name)
    if selection is not None:
        _wrap(module.TestLoader, "discover", _discover)
        _wrap(module.TestLoader, "_match_path", _match_path)
        _wrap(module.TestProgram, "runTests", _run_program)


def _wrap(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if Recorder.is_inside_runner():
            return original(*args, **kwargs)
        return replacement(original, *args, **kwargs)

    setattr(owner, name, wrapper)


# Names


def _tests_in(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for member in suite:
            yield from _tests_in(member)
    elif isinstance(suite, unittest.TestCase):
        yield suite


def _is_placeholder(test: Any) -> bool:
    """The loader makes one for a module that it could not import, or that skipped itself."""
    return type(test).__module__ == "unittest.loader"


def _module_file(dotted: str) -> str:
    """Without importing it. The name may go on into a class and a test."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        for entry in sys.path:
            base = os.path.join(entry, *parts[:length])
            package = [os.path.join(base, "__init__.py")] if length == len(parts) else []
            for file in filter(os.path.isfile, [base + ".py", *package]):
                return os.path.realpath(file)
    return ""


def _case(test: Any) -> tuple[str, str]:
    if _is_placeholder(test):
        return _module_file(getattr(test, "compound_name", test._testMethodName)), ""
    if hasattr(test, "_dt_test"):
        return os.path.realpath(test._dt_test.filename or ""), test._dt_test.name
    owner = getattr(test, "_testFunc", type(test))
    file = getattr(sys.modules.get(owner.__module__), "__file__", None)
    name, prefix = test.id(), f"{owner.__module__}.{type(test).__qualname__}."
    if name.startswith(prefix):
        name = f"{type(test).__qualname__}::{name[len(prefix) :]}"
    return os.path.realpath(file) if file else "", name


# Selecting


def _is_wanted(test: Any) -> bool:
    if not isinstance(test, unittest.TestCase):
        return True
    file, name = _case(test)
    return is_selected(file, name) if name else bool(_selected_with(file))


def _selected_with(file: str) -> list[str]:
    """A package that cannot be imported takes its modules with it."""
    is_package = os.path.basename(file) == "__init__.py"
    return selected_files(os.path.dirname(file) if is_package else file) if file else []


def _prune(suite: Any) -> Any:
    if selection is not None and isinstance(suite, unittest.BaseTestSuite):
        suite._tests = [_prune(test) for test in suite._tests if _is_wanted(test)]
    return suite


def _discover(original: Any, *args: Any, **kwargs: Any) -> Any:
    return _prune(original(*args, **kwargs))


def _match_path(original: Any, loader: Any, path: str, full_path: str, pattern: str) -> bool:
    files = [file for file in selection or () if file.endswith(_MAY_HOLD_TESTS)]
    # A doctest, or a class in a file of another name, may be loaded by any of the test files.
    is_elsewhere = not all(fnmatch(os.path.basename(file), pattern) for file in files)
    is_needed = is_elsewhere or os.path.realpath(full_path) in files
    return is_needed and bool(original(loader, path, full_path, pattern))


def _load_name(original: Any, loader: Any, name: str, module: Any = None) -> Any:
    try:
        suite = original(loader, name, module)
    except Exception as error:
        if module is None and (file := _module_file(name)):
            if selection is not None and not _selected_with(file):
                return loader.suiteClass()
            recorder = Recorder()
            recorder.write_load_failure(file, error)
            recorder.close()
        raise
    for test in filter(_is_placeholder, _tests_in(suite)):
        if test._testMethodName in name.split("."):  # It knows only one part of the name.
            test.compound_name = name
    return _prune(suite)


def _run_program(original: Any, program: Any) -> None:
    try:
        original(program)
    except SystemExit as ending:
        if ending.code == _NO_TESTS_RAN:
            ending.code = 0
        raise


# Recording


def _run_suite(original: Any, suite: Any, result: Any, *args: Any, **kwargs: Any) -> Any:
    """Listens on the outermost suite's result, to which Django's workers report as well."""
    try:
        listener = _Listener(_prune(suite), result)
    except Exception:
        return original(suite, result, *args, **kwargs)
    try:
        return original(suite, result, *args, **kwargs)
    finally:
        listener.close()


class _Listener:
    def __init__(self, suite: Any, result: Any) -> None:
        self._result = result
        self._own_attributes = dict(vars(result))
        # By identity and class name, since holding a test would keep its memory in use.
        self._cases: dict[int, tuple[str, str]] = {}
        self._groups: dict[str, list[tuple[str, str]]] = {}
        for test in _tests_in(suite):
            self._cases[id(test)] = case = _case(test)
            kind = type(test)
            for group in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                self._groups.setdefault(group, []).append(case)
        # A run with a failure fails either way, and this way one failure hides no other test.
        for stopper in (suite, result):
            if getattr(stopper, "failfast", False):
                stopper.failfast = False
        self._events = [event for event in _OUTCOMES if hasattr(result, event)]
        for event in self._events:
            setattr(result, event, functools.partial(self._hear, event, getattr(result, event)))
        self._recorder = Recorder()

    def close(self) -> None:
        self._recorder.close()
        for event in self._events:
            vars(self._result).pop(event, None)
            if event in self._own_attributes:
                setattr(self._result, event, self._own_attributes[event])

    def _hear(self, event: str, original: Any, test: Any, *args: Any, **kwargs: Any) -> Any:
        with suppress(Exception):
            self._record(event, test, [*args, *kwargs.values()])
        return original(test, *args, **kwargs)

    def _record(self, event: str, test: Any, details: list[Any]) -> None:
        if _is_placeholder(test):
            error = getattr(test, "_exception", None)
            if event == "addError" and error and not isinstance(error, AttributeError):
                self._record_import_failure(_case(test)[0], str(error))
            return
        message = raised = ""
        if event in ("addFailure", "addError", "addSubTest"):
            if details[-1] is None:
                return
            _, error, trace = details[-1]
            message, raised = describe(error, trace), builtin_form(error)
            if event == "addSubTest":
                message += f"\n  in {details[0]}"
        elif event == "addUnexpectedSuccess":
            message, raised = "It passed, and is marked as an expected failure.", "AssertionError"
        for file, name in self._cases_of(test):
            self._recorder.write(file, name, _OUTCOMES[event], message, raised)

    def _cases_of(self, test: Any) -> list[tuple[str, str]]:
        if hasattr(test, "test_case") and type(test).__name__ == "_SubTest":
            return self._cases_of(test.test_case)
        if isinstance(test, unittest.TestCase):
            return [self._cases.get(id(test)) or _case(test)]
        # What fails in a class's or a module's fixture is named "setUpClass (module.Class)".
        return self._groups.get(test.id().partition(" (")[2][:-1], [])

    def _record_import_failure(self, file: str, text: str) -> None:
        """The loader keeps only the text of the traceback."""
        last = re.findall(r"(?m)^[\w.]+(?:Error|Exception)\b.*", text)[-1:]
        for each in {file, *_selected_with(file)} - {""}:
            self._recorder.write(each, "", "failed", "\n".join([*last, text]), "".join(last))
