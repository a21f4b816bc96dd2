"""The gate's pure rules: a check's kind, what an output shows, and the verdict on findings."""

import pytest

from orchestrator.gate.checks import Check, CheckResult, quality_check
from orchestrator.gate.output import shows_that_tests_ran
from orchestrator.gate.verdict import (
    ChecksPassed,
    ProtectedChanges,
    Rejection,
    VerifyBefore,
    VerifyPassed,
    verdict_on,
)
from orchestrator.state.events import ChangedExpectations, VerifyEvidence
from orchestrator.state.task import Task

GREEN = CheckResult(Check("make test", "suite"), 0)
RED = CheckResult(Check("make lint", "linter"), 1)
REVIEW = ProtectedChanges(review=ChangedExpectations("Why", (), "", "make test", ""))


def checked(*results, files=("calc.py",)):
    return ChecksPassed("commit", "tree", files, results)


def before(*failed, of_a_change=True):
    return VerifyBefore(tuple(VerifyEvidence("verify", each) for each in failed), of_a_change)


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("ruff check .", "linter"),
        ("cd web && npm run lint && npx prettier --check .", "linter"),
        ("cargo fmt --check", "linter"),
        ("mypy --strict src", "type checker"),
        ("npm run lint && npx tsc --noEmit", "type checker"),
        ("bash ci.sh --format short", "suite"),
        ("rspec --format progress", "suite"),
        ("npm run lint && npx jest", "suite"),
        ("ruff check . && ./ci.sh", "suite"),
        ("pytest tests/test_format.py", "suite"),
    ],
)
def test_a_line_is_a_linter_only_if_all_of_it_is(command, kind):
    assert quality_check(command).kind == kind


@pytest.mark.parametrize(
    ("output", "ran"),
    [
        ("Ran 3 tests in 0.001s\n\nFAILED (errors=1)", True),
        ("===== 1 error in 0.12s =====", True),
        ("1 failed, 2 passed in 0.50s", True),
        ("Tests:       1 failed, 1 total", True),
        ("--- FAIL: TestAdd (0.00s)", True),
        ("3 examples, 1 failure", True),
        ("tests/test_a.py:1:8: F401 `os` imported but unused\nFound 1 error.", False),
        ("  |\n3 |     raise AssertionError\n  |", False),
        ("  1:1  error  Expected indentation of 2 spaces\n\n1 problem (1 error)", False),
        ("Found 2 errors in 1 file (checked 3 source files)", False),
    ],
)
def test_a_test_runners_words_are_told_from_a_linters(output, ran):
    assert shows_that_tests_ran(output) is ran


@pytest.mark.parametrize(
    ("findings", "grade"),
    [
        ([checked(GREEN), before(False, True)], "proven"),
        ([checked(), before(True)], "proven"),
        ([checked(GREEN), before(False)], "checked"),
        ([checked(GREEN), before(None)], "checked"),
        ([checked(GREEN, files=()), before(True, of_a_change=False)], "checked"),
        ([checked(GREEN), REVIEW, before(True)], "needs review"),
        ([checked(RED), before()], "unverified"),
        ([checked(), before(False)], "unverified"),
    ],
)
def test_the_grade(findings, grade):
    assert verdict_on(Task("T-1", ""), findings).grade == grade


def test_an_investigation_is_graded_only_by_the_files_that_it_changed():
    task = Task("T-1", "", kind="investigation")
    assert verdict_on(task, [checked(GREEN, files=())]).grade == "unverified"
    assert verdict_on(task, [checked(GREEN)]).grade == "checked"


def test_a_rejection_outweighs_every_pass_and_carries_what_ran():
    findings = [checked(GREEN), VerifyPassed(()), Rejection("verify", "No.", results=(RED,))]
    assert verdict_on(Task("T-1", ""), findings) == Rejection("verify", "No.", results=(GREEN, RED))
