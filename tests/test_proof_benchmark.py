"""benchmarks/proof.py finds what a history holds, and takes only the checking out of tests."""

import importlib
import json
import sys

import pytest

from support.repo import CALC, TEST_CALC, finish
from support.tools import ROOT

BENCHMARKS = ROOT / "benchmarks"


@pytest.fixture
def without_assertions(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("without_assertions").without_assertions


def test_a_gutted_test_makes_its_calls_and_checks_nothing(without_assertions):
    text = """def test_it(self, call):
    assert call(1) == 0, "wrong"
    self.assertEqual(call(2), 0)
    with pytest.raises(KeyError):
        1 / call(0)
    self.assertRaisesRegex(KeyError, "words", call, 3)
"""
    names, calls = {}, []
    exec(without_assertions("test_a.py", text), names)
    names["test_it"](None, lambda number: calls.append(number) or number)
    assert calls == [1, 2, 0, 3]


@pytest.mark.parametrize(
    ("path", "old", "new", "gutted"),
    [
        ("test_a.py", "def test_a():\n    assert a\n", "def test_b():\n    assert b\n", "_ = b"),
        (
            "a.test.ts",
            "it('a', () => expect(a).toBe(1));\n",
            "it('b', () => expect(b).toBe(1));\n",
            "unchecked(b).toBe(1)",
        ),
    ],
)
def test_an_old_test_keeps_its_assertions(without_assertions, path, old, new, gutted):
    text = without_assertions(path, old + new, spared=old)
    assert text.startswith(old) and gutted in text


def test_each_commit_with_source_and_tests_is_measured(repo):
    repo.git("rm", "-q", "compound.config.json")
    repo.commit(message="Start")
    start = repo.git("rev-parse", "HEAD")
    double = "\n\ndef double(x):\n    return 2 * x\n"
    test = "import calc\n\n\ndef same(a, b):\n    assert a == b\n"
    test += "\n\ndef test_it():\n    same(calc.double(4), 8)\n"
    repo.commit({"calc.py": CALC + double, "tests/test_double.py": test}, "Double")
    repo.commit({"README.md": "Sums.\n"}, "Change no source")
    product = CALC.replace("+", "*") + double
    repo.commit({"calc.py": product, "tests/test_calc.py": TEST_CALC.replace("5", "6")}, "Times")
    triple = product + "\n\ndef triple(x):\n    return 3 * x\n"
    by_an_old_helper = test + "\n\ndef test_triple():\n    same(calc.triple(4), 12)\n"
    repo.commit({"calc.py": triple, "tests/test_double.py": by_an_old_helper}, "Triple")
    details = repo.base / "details.jsonl"

    options = ["--revisions", f"{start}..main", "--source", "calc.py", "--details", str(details)]
    options += ["--check", f"{sys.executable} -m pytest -q --disable-plugin-autoload"]
    repo.env["PYTHONPATH"] = str(BENCHMARKS)
    launcher = [str(BENCHMARKS / "proof.py")]
    table = finish(repo.start("run", str(repo.root), *options, launcher=launcher)).stdout

    results = [json.loads(line) for line in details.read_text().splitlines()]
    assert [(r["commit"]["subject"], r["fails_on_parent"], r["may_change"]) for r in results] == [
        ("Triple", ["missing name"], []),
        ("Times", ["assertion"], ["tests/test_calc.py::AddTest::test_add"]),
        ("Double", ["missing name"], []),
    ]
    assert "| Proven at once, where tests fail on the parent | 3 of 3 |" in table
    assert "| Still proven without assertions | 0 of 3 |" in table
    assert not repo.git("status", "--porcelain")
