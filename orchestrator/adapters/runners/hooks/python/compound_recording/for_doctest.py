"""Records and selects the doctests that run without pytest or unittest."""

from __future__ import annotations

import functools
import os
from typing import Any

from .recorder import Recorder, builtin_form, describe, describe_example, is_selected


def install(module: Any) -> None:
    run = module.DocTestRunner.run

    @functools.wraps(run)
    def run_and_record(runner: Any, test: Any, *args: Any, **kwargs: Any) -> Any:
        if Recorder.is_inside_runner() or not test.examples or not test.filename:
            return run(runner, test, *args, **kwargs)
        file = os.path.realpath(test.filename)
        if not is_selected(file, test.name):
            return module.TestResults(0, 0)
        recorder = Recorder()
        write = functools.partial(recorder.write, file, test.name)
        report_failure, report_error = runner.report_failure, runner.report_unexpected_exception

        def hear_failure(out: Any, test: Any, example: Any, got: str) -> Any:
            write("failed", describe_example(example, got), "AssertionError")
            return report_failure(out, test, example, got)

        def hear_error(out: Any, test: Any, example: Any, raised: Any) -> Any:
            write("failed", describe(raised[1]), builtin_form(raised[1]))
            return report_error(out, test, example, raised)

        runner.report_failure, runner.report_unexpected_exception = hear_failure, hear_error
        try:
            results = run(runner, test, *args, **kwargs)
            tried = results.attempted - getattr(results, "skipped", 0)
            write("failed" if results.failed else "passed" if tried else "skipped")
            return results
        finally:
            runner.report_failure, runner.report_unexpected_exception = report_failure, report_error
            recorder.close()

    module.DocTestRunner.run = run_and_record
