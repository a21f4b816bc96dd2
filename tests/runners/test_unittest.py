import sys

import pytest

from support.recorded import TinyProject
from support.tools import tool_program

pytestmark = pytest.mark.scenario

FILES = {
    "dates.py": '''
        def double(n):
            """
            >>> double(2)
            4
            """
            return n * 2
    ''',
    "tests/__init__.py": "",
    "tests/test_dates.py": """
        import doctest, unittest
        import dates

        def load_tests(loader, tests, pattern):
            tests.addTests(doctest.DocTestSuite(dates))
            return tests

        class Dates(unittest.TestCase):
            def test_passes(self):
                inner = unittest.TestSuite([unittest.FunctionTestCase(self.fail)])
                self.assertEqual(len(inner.run(unittest.TestResult()).failures), 1)
            def test_fails(self): self.assertEqual(dates.double(1), 3)
            def test_missing(self): dates.triple
            def test_parts(self):
                for n in (0, 1):
                    with self.subTest(n=n): self.assertEqual(n, 0)
            @unittest.skip("later")
            def test_skipped(self): pass
            @unittest.expectedFailure
            def test_expected(self): self.fail()

        class Unready(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no database")
            def test_a(self): pass
    """,
    "tests/test_broken.py": "open('imported', 'w').close()\nfrom dates import triple",
}
PASSING = "tests/test_dates.py::Dates::test_passes"
ALL = {
    "dates.py::dates.double": "passed",
    "tests/test_broken.py": "missing name",
    PASSING: "passed",
    "tests/test_dates.py::Dates::test_fails": "assertion",
    "tests/test_dates.py::Dates::test_missing": "missing name",
    "tests/test_dates.py::Dates::test_parts": "assertion",
    "tests/test_dates.py::Dates::test_skipped": "skipped",
    "tests/test_dates.py::Dates::test_expected": "skipped",
    "tests/test_dates.py::Unready::test_a": "crash",
}


@pytest.mark.parametrize("is_old", [False, True])
def test_every_test_has_one_result(tmp_path, is_old):
    python = tool_program("python3.9", "python") if is_old else sys.executable
    run = TinyProject(tmp_path, FILES).run(f"{python} -W error -m unittest -f")
    assert (run.status, run.outcomes) == (1, ALL)
    message = run.cases["tests/test_dates.py::Dates::test_fails"].message
    assert message == "AssertionError: 2 != 3\n  tests/test_dates.py:12 in test_fails"


def test_the_output_is_as_without_a_recording(tmp_path):
    project = TinyProject(tmp_path, FILES)
    line = "python -m unittest -v tests.test_dates 2>&1 | grep -v '^Ran '"
    assert project.run(line).output == project.run_plainly(line).stdout


def test_a_selection_imports_no_other_file(tmp_path):
    project = TinyProject(tmp_path, FILES)
    run = project.run("python -m unittest", only=[PASSING])
    assert (run.status, run.outcomes) == (0, {PASSING: "passed"})
    assert not (project.root / "imported").exists()


def test_a_doctest_is_selected_through_the_file_that_loads_it(tmp_path):
    run = TinyProject(tmp_path, FILES).run("python -m unittest", only=["dates.py::dates.double"])
    assert (run.status, run.outcomes) == (0, {"dates.py::dates.double": "passed"})


def test_modules_that_the_line_names(tmp_path):
    project = TinyProject(tmp_path, FILES | {"tests/test_syntax.py": "def ("})
    names = ("test_broken", "test_dates.Dates.test_gone", "test_gone", "test_syntax")
    run = project.run("; ".join(f"python -m unittest tests.{name}" for name in names))
    assert run.outcomes == {"tests/test_broken.py": "missing name", "tests/test_syntax.py": "build"}


def test_doctest_alone(tmp_path):
    project = TinyProject(tmp_path, FILES | {"README.md": ">>> 1 + 1\n3\n"})
    run = project.run("python -m doctest dates.py README.md")
    assert run.status == 1
    assert run.outcomes == {"dates.py::dates.double": "passed", "README.md::README.md": "assertion"}


def test_django_in_parallel(tmp_path):
    files = {
        "settings.py": """
            SECRET_KEY = "x"
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
        """,
        "shop/__init__.py": "",
        "shop/tests.py": """
            from django.test import TestCase
            class Cart(TestCase):
                def test_a(self): pass
                def test_b(self): self.assertEqual(1, 2)
            class Till(TestCase):
                def test_a(self): pass
        """,
    }
    project = TinyProject(tmp_path, files)
    line = "python -m django test --settings settings --parallel 2"
    passing = {"shop/tests.py::Cart::test_a": "passed", "shop/tests.py::Till::test_a": "passed"}
    run = project.run(line)
    assert (run.status, run.outcomes) == (1, passing | {"shop/tests.py::Cart::test_b": "assertion"})
    run = project.run(line, only=passing)
    assert (run.status, run.outcomes) == (0, passing)
