"""The verdict on what the gate's steps found: the grade, and any doubt that makes a draft."""

from dataclasses import replace

import pytest

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.gate.changes import SortedChanges
from orchestrator.gate.checks import Check, CheckResult
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.verdict import (
    ChecksPassed,
    CodeReached,
    ProofFound,
    ProtectedChanges,
    Rejection,
    Submission,
    VerifyPassed,
    verdict_on,
)
from orchestrator.state.events import (
    ChangedExpectations,
    Probes,
    ProvingTest,
    Survivor,
    VerifyEvidence,
)
from orchestrator.state.task import Task

SUITE = CheckResult(Check("make test"), 0, tests=(CaseResult("test_a.py", "test_a", "passed"),))
LINT = CheckResult(Check("make lint"), 0)
RED = replace(LINT, status=1)
REVIEW = ProtectedChanges(review=ChangedExpectations("Why", (), "", "make test", ""))
FILE = (FileChange("a", None, None),)
SOURCE, DOCS, TESTS = (SortedChanges(**{part: FILE}) for part in ("source", "documents", "tests"))
NOTHING = SortedChanges()
BY_A_TEST = ProofFound(tests=(ProvingTest("test_a.py", "test_a"),))


def checked(changes=SOURCE, results=(SUITE,)):
    return ChecksPassed("commit", "tree", changes, Standing("commit", results))


def before(*failed, **more):
    return ProofFound(tuple(VerifyEvidence("verify", each) for each in failed), **more)


def probes(caught, survived):
    return Probes(caught, (Survivor("a", 1, "", ""),) * survived)


def verdict(findings, kind="fix", **more):
    task, none = Task("T-1", "", kind=kind), frozenset()
    return verdict_on(Submission(task, "", "", "", None, "", none, none, **more), findings)


@pytest.mark.parametrize(
    ("findings", "grade", "doubt"),
    [
        ([checked(), before(False, True)], "proven", None),
        ([checked(results=()), before(True)], "proven", None),
        ([checked(), BY_A_TEST], "proven", None),
        ([checked(), BY_A_TEST, probes(1, 1)], "proven", None),
        ([checked(), BY_A_TEST, probes(0, 0)], "proven", None),
        ([checked(), BY_A_TEST, probes(1, 2)], "checked", "weak tests"),
        ([checked(replace(SOURCE, is_empty=True)), BY_A_TEST], "checked", "empty"),
        ([checked(), before(False)], "checked", "passed before"),
        ([checked(), before(None)], "checked", "no proof"),
        ([checked(), before(None, was_flaky=True)], "checked", "flaky proof"),
        ([checked()], "checked", None),
        ([checked(), probes(0, 1)], "checked", "weak tests"),
        ([checked(results=(LINT,))], "checked", "no suite"),
        ([checked(results=(RED,))], "unverified", "no suite"),
        ([checked(), REVIEW, before(True)], "needs review", None),
        ([checked(NOTHING), before(True, of_a_change=False)], "checked", None),
        ([checked(NOTHING)], "needs review", "no change"),
    ],
)
def test_a_fix_in_a_persons_plan(findings, grade, doubt):
    found = verdict(findings)
    assert (found.grade, found.doubt) == (grade, doubt)


def test_a_planners_fix_needs_proof_and_a_repair_only_the_checks():
    assert verdict([checked()], standard="proof").doubt == "no proof"
    assert verdict([checked(), before(False)], standard="checks").doubt is None


@pytest.mark.parametrize(
    ("kind", "findings", "grade", "doubt"),
    [
        ("refactor", [checked(), CodeReached(True)], "checked", None),
        ("refactor", [checked(), before(True), CodeReached(False)], "checked", "not reached"),
        ("refactor", [checked(), ProtectedChanges(edited=("t",))], "checked", "tests changed"),
        ("docs", [checked(DOCS)], "checked", None),
        ("docs", [checked(SOURCE)], "checked", "no proof"),
        ("check", [checked(NOTHING)], "checked", None),
        ("check", [checked(TESTS), before(False)], "checked", None),
        ("check", [checked(replace(TESTS, is_empty=True))], "checked", "empty"),
        ("check", [checked(SOURCE), before(False)], "checked", "passed before"),
        ("investigation", [checked(NOTHING)], "unverified", None),
        ("investigation", [checked(SOURCE)], "checked", "no proof"),
    ],
)
def test_evidence_fits_the_kind_of_task(kind, findings, grade, doubt):
    found = verdict(findings, kind, standard="proof")
    assert (found.grade, found.doubt) == (grade, doubt)


def test_a_rejection_outweighs_every_pass_and_carries_what_ran():
    findings = [checked(), VerifyPassed(()), Rejection("verify", "No.", results=(RED,))]
    assert verdict(findings) == Rejection("verify", "No.", results=(SUITE, RED))
