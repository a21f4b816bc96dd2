import pytest

from support.recorded import TinyProject

pytestmark = pytest.mark.scenario

FILES = {
    "app/dates.py": '''
        def double(n):
            """
            >>> double(2)
            5
            """
            return n * 2
    ''',
    "app/test_dates.py": """
        import unittest
        import pytest
        import dates

        class TestDouble:
            @pytest.mark.parametrize("n", [0, 1])
            def test_same(self, n):
                assert dates.double(n) == n

        def test_missing(): dates.triple(1)
        def test_crash(): 1 / 0
        def test_raises():
            with pytest.raises(ImportError): pass
        @pytest.mark.skip
        def test_skipped(): pass
        @pytest.mark.xfail
        def test_xfail(): assert False
        @pytest.fixture
        def leaky():
            yield
            raise OSError
        def test_teardown(leaky): pass

        class Old(unittest.TestCase):
            def test_parts(self):
                for n in (0, 1):
                    with self.subTest(n):
                        self.assertEqual(n, 0)
    """,
    "app/test_broken.py": "open('imported', 'w').close()\nfrom dates import triple",
    "app/test_syntax.py": "def (",
}
ALL = {
    "app/dates.py::dates.double": "assertion",
    "app/test_broken.py": "missing name",
    "app/test_syntax.py": "build",
    "app/test_dates.py::TestDouble::test_same[0]": "passed",
    "app/test_dates.py::TestDouble::test_same[1]": "assertion",
    "app/test_dates.py::test_missing": "missing name",
    "app/test_dates.py::test_crash": "crash",
    "app/test_dates.py::test_raises": "assertion",
    "app/test_dates.py::test_skipped": "skipped",
    "app/test_dates.py::test_xfail": "skipped",
    "app/test_dates.py::test_teardown": "crash",
    "app/test_dates.py::Old::test_parts": "assertion",
}
PASSING = "app/test_dates.py::TestDouble::test_same[0]"


def test_every_test_has_one_result_and_the_users_report_is_still_written(tmp_path):
    project = TinyProject(tmp_path, FILES)
    run = project.run("cd app && python -W error -m pytest -x --doctest-modules --junitxml=own.xml")
    assert (run.status, run.outcomes) == (1, ALL)
    message = run.cases["app/test_dates.py::TestDouble::test_same[1]"].message
    assert message.startswith("AssertionError: assert 2 == 1")
    assert "\n  app/test_dates.py:8 in test_same" in message
    assert "test_same" in (project.root / "app/own.xml").read_text()
    assert all(case.selectable for case in run.cases.values())
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("options", ["-p no:junitxml -p no:terminal", "-p xdist.plugin -n 2"])
def test_a_selection_imports_no_other_file(tmp_path, options):
    project = TinyProject(tmp_path, FILES)
    run = project.run(f"pytest {options}", only=[PASSING, "app/test_dates.py::test_gone"])
    assert (run.status, run.outcomes) == (0, {PASSING: "passed"})
    assert not (project.root / "imported").exists()


def test_a_runner_with_nothing_selected_lets_the_next_start(tmp_path):
    line = "pytest app/test_dates.py::test_crash app/test_syntax.py && pytest app"
    run = TinyProject(tmp_path, FILES).run(line, only=["app/test_broken.py::test_new"])
    assert run.outcomes == {"app/test_broken.py": "missing name"}


@pytest.mark.parametrize("line", ["pytest", "pytest a/b"])
def test_a_broken_conftest_fails_the_selected_files_below_it(tmp_path, line):
    files = {"a/b/conftest.py": "import gone", "a/b/test_a.py": "def test_a(): pass"}
    run = TinyProject(tmp_path, files).run(line, only=["a/b/test_a.py::test_a"])
    assert run.outcomes == {"a/b/conftest.py": "missing name", "a/b/test_a.py": "missing name"}


def test_a_runner_that_a_test_starts_is_neither_recorded_nor_narrowed(tmp_path):
    outer = """
        def test_outer(pytester):
            pytester.makepyfile(test_inner="def test_inner(): assert False")
            pytester.runpytest_inprocess().assert_outcomes(failed=1)
            pytester.runpytest_subprocess().assert_outcomes(failed=1)
    """
    project = TinyProject(tmp_path, {"test_outer.py": outer})
    run = project.run("pytest -p pytester --basetemp=inner", only=["test_outer.py::test_outer"])
    assert (run.status, run.outcomes) == (0, {"test_outer.py::test_outer": "passed"})


def test_a_test_that_ends_the_process_has_failed(tmp_path):
    tests = "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass"
    run = TinyProject(tmp_path, {"test_a.py": tests}).run("pytest")
    assert run.outcomes == {"test_a.py::test_a": "passed", "test_a.py::test_b": "crash"}
