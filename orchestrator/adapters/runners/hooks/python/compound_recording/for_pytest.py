"""A pytest plugin. It is registered from inside, so no option or variable has to name it."""

from __future__ import annotations

import os
import sys
from collections import Counter
from typing import Any, Callable, Generator

from .recorder import (
    Recorder,
    builtin_form,
    describe,
    describe_example,
    is_selected,
    selected_files,
    selection,
)

_NO_TESTS_COLLECTED = 5


def install(module: Any) -> None:
    get_config = module.get_config

    def get_config_with_plugin(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        config.pluginmanager.register(_Starter(config), "compound-starter")
        return config

    module.get_config = get_config_with_plugin


def _hook(**options: bool) -> Callable[[Any], Any]:
    marker: Callable[[Any], Any] = sys.modules["pluggy"].HookimplMarker("pytest")(**options)
    return marker


def _path(node: Any) -> str:
    return os.path.realpath(str(getattr(node, "path", None) or node.fspath))


def _cause(error: BaseException) -> BaseException:
    """pytest wraps what an import or a doctest raised."""
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        return _cause(error.__cause__) if error.__cause__ else error
    if type(error).__name__ == "UnexpectedException":
        raised: BaseException = getattr(error, "exc_info", (None, error))[1]
        return raised
    return error


def _failure(error: Any) -> tuple[str, str]:
    """Its message, and what tells its cause."""
    kind = type(error).__name__
    if kind == "MultipleDoctestFailures":
        return _failure(_cause(error.failures[0]))
    if kind == "DocTestFailure":
        return describe_example(error.example, error.got), "AssertionError"
    message = describe(error)
    is_expectation = kind == "Failed" and not message.startswith("Failed: Timeout")
    return message, "AssertionError" if is_expectation else builtin_form(error)


def _record_load_failure(recorder: Recorder, place: str, error: BaseException) -> None:
    """A conftest.py that fails takes the files of its folder with it."""
    if os.path.isdir(place):
        place = os.path.join(place, "conftest.py")
    is_shared = os.path.basename(place) == "conftest.py"
    for file in {place, *(selected_files(os.path.dirname(place)) if is_shared else ())}:
        recorder.write_load_failure(file, _cause(error))


class _Starter:
    """Records the outermost pytest and its xdist workers, and none that a test starts."""

    def __init__(self, config: Any) -> None:
        self._config = config
        self._recorder: Recorder | None = None

    def _start(self) -> Recorder:
        self._recorder = Recorder()
        self._config.add_cleanup(self._recorder.close)
        return self._recorder

    @_hook(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        recorder = None if Recorder.is_inside_runner() else self._start()
        outcome = yield
        if recorder and outcome.excinfo:
            error = outcome.excinfo[1]
            if type(error).__name__ == "ConftestImportFailure":
                _record_load_failure(recorder, os.path.realpath(error.path), error)
            recorder.close()

    def pytest_configure(self, config: Any) -> None:
        if getattr(config, "workerinput", {}).get("compound"):
            self._start()
        if self._recorder:
            config.pluginmanager.register(_Plugin(config, self._recorder), "compound-recorder")


class _Plugin:
    def __init__(self, config: Any, recorder: Recorder) -> None:
        self._config = config
        self._recorder = recorder
        self._cases: dict[str, tuple[str, str]] = {}
        # A run with a failure fails either way, and this way one failure hides no other test.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0
        if selection is not None:
            # A part of the suite cannot reach the coverage that is asked of the whole.
            config.option.cov_fail_under = config.known_args_namespace.cov_fail_under = 0

    @_hook(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["compound"] = True

    @_hook(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if selection is None or self._must_collect(collector):
            return None
        return sys.modules["_pytest.reports"].CollectReport(collector.nodeid, "passed", None, [])

    def _must_collect(self, collector: Any) -> bool:
        place = _path(collector)
        if collector is collector.session or selected_files(place):
            return True
        if self._config.option.pyargs or os.path.basename(place) == "__init__.py":
            return True
        # pytest takes it for a mistake if it cannot find what an argument names.
        for argument in self._config.args:
            path, has_name, _ = str(argument).partition("::")
            named = os.path.realpath(path)
            if named.startswith(place + os.sep) or (has_name and named == place):
                return True
        return False

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect" and call and call.excinfo:
            error = call.excinfo.value
            _record_load_failure(self._recorder, _path(node), error)

    @_hook(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        # Named before any plugin shuffles or drops them.
        cases = {}
        seen: Counter[tuple[str, str]] = Counter()
        for item in items:
            file, name = case = _path(item), _name(item)
            seen[case] += 1
            cases[id(item)] = case if seen[case] == 1 else (file, f"{name} #{seen[case]}")
        yield
        named = [(item, cases.get(id(item)) or (_path(item), _name(item))) for item in items]
        self._cases.update((item.nodeid, case) for item, case in named)
        items[:] = [item for item, case in named if is_selected(*case)]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid in self._cases:
            self._recorder.write(*self._cases[nodeid], "started")

    @_hook(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        outcome = yield
        if call.excinfo and not outcome.excinfo and outcome.get_result().failed:
            report, error = outcome.get_result(), _cause(call.excinfo.value)
            # The report carries them, since a plugin may run the test in another process.
            report.compound_message, report.compound_raised = _failure(error)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.nodeid not in self._cases:
            return
        file, name = self._cases[report.nodeid]
        is_subtest = hasattr(report, "context")
        if report.failed:
            message = getattr(report, "compound_message", "") or report.longreprtext
            raised = getattr(report, "compound_raised", "")
            self._recorder.write(file, name, "failed", message, raised)
        elif not is_subtest and report.when != "setup":
            # A test that is allowed to fail holds nothing, even when it passes. A teardown counts
            # as a skip, which any other result of the test outweighs.
            holds = report.passed and report.when == "call" and not hasattr(report, "wasxfail")
            self._recorder.write(file, name, "passed" if holds else "skipped")

    @_hook(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        if selection is not None and session.exitstatus == _NO_TESTS_COLLECTED:
            session.exitstatus = 0


def _name(item: Any) -> str:
    names: list[str] = []
    for node in item.listchain():
        is_file = isinstance(node, sys.modules["_pytest.nodes"].FSCollector)
        names = [] if is_file or node is item.session else [*names, node.name]
    return "::".join(name for name in names if name != "()")
