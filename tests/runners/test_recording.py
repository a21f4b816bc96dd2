"""What holds for every runner."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.runners.recording import Recording
from orchestrator.adapters.runners.records import CaseRecord, results_of
from support.recorded import TinyProject
from support.tools import system_program

TESTS = {
    "src/dates.py": "",
    "test_a.py": """
        import unittest, dates
        class A(unittest.TestCase):
            def test_a(self): pass
    """,
}
PASSED = {"test_a.py::A::test_a": "passed"}
RECORD = {"file": "a.py", "name": "a", "outcome": "passed"}
FRAGMENTS = [
    *("=== RUN   TestA", "=== PAUSE TestA", "--- FAIL: TestA/b (0s)", "panic: ", "# shop", "/"),
    *("FAIL\tshop [build failed]", "a.go:1:1: x", "   Doc-tests shop", "test a ... ", "ok"),
    *("test a.rs - b (line 1) ... FAILED", "  Running a.rs (b)", "---- a stdout ----"),
    *("error: could not compile `a` (lib test)", "test result: ", "\n", "\n", "\0", "x" * 300),
    *("<testsuite>", "<testcase/>", "</testsuite>", json.dumps(RECORD)[:-1]),
    *('"\\ud800"', "[" * 999, " --> a.rs:1"),
]  # fmt: skip


@given(st.permutations(["started", "skipped", "passed", "failed"]), st.integers(1, 4))
def test_a_test_that_ran_twice_has_one_result(outcomes, count):
    said = outcomes[:count]
    (result,) = results_of([CaseRecord("/a/b.py", "c", each) for each in said], Path("/a"))
    expected = next((each for each in ("failed", "passed", "skipped") if each in said), "failed")
    assert (result.id, result.outcome) == ("b.py::c", expected)


def test_a_message_is_bounded_and_the_same_in_every_tree():
    record = CaseRecord("/elsewhere/b.py", "c", "failed", "\x1b[31m/a/b.py " * 999, "", True)
    (result,) = results_of([record], Path("/a"))
    assert result.message.startswith("b.py b.py") and len(result.message) <= 2000
    assert (result.file, result.selectable) == ("", False)


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3)).map("".join))
def test_damaged_files_and_output_cost_no_other_result(tmp_path_factory, text):
    place = tmp_path_factory.getbasetemp() / "damaged"
    (place / "tree").mkdir(parents=True, exist_ok=True)
    (place / "tree/Cargo.toml").touch()
    recording = Recording(place / "tree", place / "given", place / "tmp")
    folder = Path(recording.variables({})["COMPOUND_RECORDING"])
    for name in ("1.jsonl", "go-1.log", "bun-1.xml", "bun-1.folder", "phpunit-1.xml"):
        (folder / name).write_text(text)
    (folder / "2.jsonl").write_text(json.dumps(RECORD))
    for line in text.split("\n"):
        recording.on_line(line)
    assert "a.py::a" in [result.id for result in recording.read()]


def test_the_users_variables_are_extended(tmp_path):
    names = ("PATH", "PYTHONPATH", "NODE_OPTIONS", "SPEC_OPTS", "PHP_INI_SCAN_DIR")
    recording = Recording(tmp_path, tmp_path / "given", tmp_path / "tmp")
    variables = recording.variables(dict.fromkeys(names, "mine"))
    assert all("mine" in variables[name].replace(":", " ").split() for name in names)


@pytest.mark.scenario
class TestLines:
    def test_a_script_that_resets_the_search_path(self, tmp_path):
        makefile = "test:\n\tPYTHONPATH=src python -m unittest"
        run = TinyProject(tmp_path, TESTS | {"Makefile": makefile}).run("make test")
        assert (run.status, run.outcomes) == (0, PASSED)

    def test_a_runner_that_escapes_the_hook_still_runs(self, tmp_path):
        run = TinyProject(tmp_path, TESTS).run(f"PYTHONPATH=src {sys.executable} -m pytest")
        assert (run.status, run.outcomes) == (0, {})

    def test_tox(self, tmp_path):
        settings = (
            "[testenv]\nskip_install=true\nset_env=PYTHONPATH=src\ncommands=python -m unittest"
        )
        project = TinyProject(tmp_path, TESTS | {"tox.ini": settings}, VIRTUALENV_NO_SEED="1")
        run = project.run("tox")
        assert (run.status, run.outcomes) == (0, PASSED), run.output

    def test_other_programs_run_as_they_would(self, tmp_path):
        system_program("node")
        files = {
            "own/sitecustomize.py": "print('mine')",
            "a.py": "import sys, sitecustomize as s; print(sys.path, s.__file__, sys.executable)",
        }
        project = TinyProject(tmp_path, files, PYTHONPATH="own")
        line = """
            python -W error a.py; python -c 'exit(3)'; echo $?
            node -p 'process.execArgv'; echo piped | node -e 'process.stdin.pipe(process.stdout)'
            node --no-warnings --experimental-permission -p 1; command -v bun poetry | wc -l
        """
        assert project.run(line).output == project.run_plainly(line).stdout

    def test_a_version_manager_that_looks_further_along_path(self, tmp_path):
        shim = '#!/bin/bash\nPATH=${PATH/"${0%/*}:"/} exec python "$@"'
        project = TinyProject(
            tmp_path, {"shims/python": shim}, [tmp_path / "the tree/shims/python"]
        )
        (project.root / "shims/python").chmod(0o755)
        assert project.run("python -c 'print(1)'").output == "1\n"
