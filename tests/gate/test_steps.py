"""The gate on a real repository whose checks only pass or fail. There is no agent and no loop."""

import os

import pytest

from orchestrator.gate.checks import verify_checks
from orchestrator.gate.verdict import Rejection, TaskProof

pytestmark = pytest.mark.quick

# The code is one number, and a test is a script that expects it. So a round takes milliseconds.
SUITE = 'for each in tests/*.sh; do sh "$each" || exit 1; done'
BROKEN = {"sum.txt": "6\n"}
TOKEN = "ghp_" + "a1" * 18


def expects(text, path="sum.txt"):
    return f"grep -qx {text} {path} || {{ echo AssertionError: no {text}; exit 1; }}\n"


@pytest.fixture
def judge(repo, judge_files):
    repo.commit({"sum.txt": "5\n", "tests/sum.sh": expects(5), "ci.sh": SUITE})
    return lambda files, checks=(SUITE,), **more: judge_files(files, checks, **more)


def outcome(verdict):
    return verdict.kind if isinstance(verdict, Rejection) else verdict.grade


NEW = {"double.txt": "8\n", "tests/double.sh": expects(8, "double.txt")}
WEAKENED = BROKEN | {"tests/sum.sh": expects(6)}


@pytest.mark.parametrize(
    ("files", "task", "expected"),
    [
        (NEW, {"verify": ("sh tests/double.sh",)}, "proven"),
        (NEW, {"verify": ("sh tests/sum.sh",)}, "checked"),
        ({"tests/more.sh": expects(5)}, {"verify": ("sh tests/more.sh",)}, "checked"),
        (NEW, {"verify": ("false",)}, "verify"),
        (BROKEN, {}, "check"),
        ({}, {}, "no change"),
        ({}, {"verify": ("true",)}, "no change"),
        ({}, {"kind": "investigation"}, "no finding"),
        (WEAKENED, {}, "expectations"),
        (BROKEN | {"tests/sum.sh": None, "tests/other.sh": "true\n"}, {}, "expectations"),
        (BROKEN | {"tests/sum.sh": "exit 0\n" + expects(5)}, {}, "expectations"),
        (WEAKENED, {"may_change": ("tests/sum.sh",)}, "checked"),
        ({"tests/sum.sh": None, "tests/moved.sh": expects(5)}, {}, "checked"),
        ({"key.txt": TOKEN}, {}, "secret"),
    ],
)
def test_the_verdict(judge, files, task, expected):
    assert outcome(judge(files, task=task)) == expected


def test_a_stated_reason_turns_an_objection_into_a_review(judge):
    verdict = judge(WEAKENED, reason="Six is right.")
    assert (verdict.grade, verdict.tests.advanced) == ("needs review", ("tests/sum.sh",))
    assert "no 5" in verdict.tests.review.output and "+grep -qx 6" in verdict.tests.review.diff


@pytest.mark.parametrize(
    "check", ["sh ci.sh --format short", "sh ci.sh lint", "true lint; sh ci.sh"]
)
def test_a_suite_that_is_named_like_a_linter_still_holds_the_work_to_its_tests(judge, check):
    assert outcome(judge(WEAKENED, checks=[check])) == "expectations"


def test_what_a_check_rewrites_joins_the_work_and_is_screened_too(judge):
    tidy = "test ! -f note.txt || echo tidy > sum.txt"
    assert judge({"note.txt": "x"}, checks=[tidy]).checks.files == ("note.txt", "sum.txt")
    leaks = f"test ! -f note.txt || echo {TOKEN} > sum.txt"
    assert outcome(judge({"note.txt": "x"}, checks=[leaks])) == "secret"


def test_a_dummy_key_may_be_used_again_and_no_other_that_is_part_of_it(judge, repo):
    repo.commit({"tests/keys.txt": f"{TOKEN}zz\n"})
    assert outcome(judge({"tests/more_keys.txt": f"key = '{TOKEN}zz'\n"})) == "checked"
    assert outcome(judge({"tests/more_keys.txt": f"key = '{TOKEN}'\n"})) == "secret"


def test_our_own_file_is_left_out_where_a_check_objects_to_it(judge):
    own = {"prd.json": b"{}", "progress.txt": b"Notes"}
    verdict = judge(NEW, checks=["! ls progress.txt"], own_files=own)
    assert (verdict.grade, verdict.checks.left_out) == ("checked", ("progress.txt",))


def test_work_that_undid_a_done_task_before_is_held_to_that_tasks_proof(judge, repo):
    repo.commit({"done.txt": "x"})
    head = repo.git("rev-parse", "HEAD")
    proof = TaskProof("T-0", verify_checks(["test -f done.txt"]), head, ("done.txt",), frozenset())
    verdict = judge({"done.txt": None}, proofs=[proof], broke={"T-0"})
    assert verdict.summary.startswith("It undoes T-0")


def test_checks_do_not_read_what_is_typed_at_compound(judge):
    reading, writing = os.pipe()
    os.write(writing, b"typed\n")
    os.close(writing)
    ours = os.dup(0)
    os.dup2(reading, 0)
    try:
        verdict = judge(NEW, checks=['test -z "$(cat)"'])
        assert outcome(verdict) == "checked" and os.read(0, 10) == b"typed\n"
    finally:
        os.dup2(ours, 0)
        os.close(ours)
        os.close(reading)
