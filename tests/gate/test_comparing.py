"""The gate's pure comparisons of tests' results."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.gate.checks import Check, CheckResult, Round
from orchestrator.gate.lost_tests import lost_tests
from orchestrator.gate.may_change import MayChange
from orchestrator.gate.probes import outcome_of
from orchestrator.gate.standing import Standing
from orchestrator.gate.verdict import Witnesses

OUTCOMES = {".": "passed", "F": "failed", "s": "skipped"}


def cases(text):
    """Each word is a file, a name and an outcome, as in `a:one.` or `a:F`."""
    words = (word.split(":") for word in text.split())
    return tuple(CaseResult(file, rest[:-1], OUTCOMES[rest[-1]]) for file, rest in words)


def result(text, status=None, **more):
    return CheckResult(
        Check("suite"), "F" in text if status is None else status, **more, tests=cases(text)
    )


def ids(tests):
    return " ".join(test.id for test in tests)


@pytest.mark.parametrize(
    ("before", "now", "new"),
    [
        ("a:xF a:y.", "a:xF a:y.", ""),
        ("a:xF a:y.", "a:xF a:yF", "a::y"),
        ("a:xF", "a:xF a:newF", "a::new"),
        ("a:xF b:y.", "a:xF b:F", "b"),
        ("a:xs", "a:xF", "a::x"),
        ("a:xF", "changed:xF", ""),
        ("a:F", "a:xF a:y.", ""),
        ("changed:F", "changed:xF", "changed::x"),
    ],
)
def test_which_failures_are_new(before, now, new):
    assert ids(Standing("", [result(before)]).new_failures(result(now), {"changed"})) == new


@pytest.mark.parametrize(
    ("before", "now", "must_pass", "objects"),
    [
        (result("a:xF a:y."), result("a:xF a:y."), False, False),
        (result("a:xF a:y."), result("", 2), False, True),
        (result("a:xF a:y."), result("a:xF", timed_out=True), False, True),
        (result("a:x."), result("a:x.", 1), True, True),
        (result("", 1), result("", 1), False, False),
    ],
    ids=["an old failure", "a crash", "a time-out", "the rest of the line", "an old lint error"],
)
def test_when_a_red_check_counts_against_the_work(before, now, must_pass, objects):
    assert Standing("", [before]).objects_to(now, [], must_pass) is objects


def lost(before, now, sources=None):
    before, now = ({test.id: test for test in cases(text)} for text in (before, now))

    def source(test):
        return None if sources is None else sources.get(test.name, test.name * 2)

    return ids(each.test for each in lost_tests(before, now, source, source))


def test_a_new_test_carries_on_for_one_old_one_at_most():
    assert lost("a:x[1]. a:x[2].", "a:x[one]. a:x[two].", {}) == ""
    assert lost("a:x[1]. a:x[2].", "a:x[1].", {}) == "a::x[2]"
    merged = {"x": "f(1) == 2", "y": "f(3) == 4", "z[1]": "f 1 2 3 4", "z[3]": "f 1 2 3 4"}
    assert lost("a:x. a:y.", "a:z[1]. a:z[3].", merged) == ""
    assert lost("a:x. a:y.", "a:z[1].", merged) == "a::y"


def test_names_that_are_made_at_run_time_are_only_counted():
    assert lost("a:at1200.", "a:at1201.") == ""
    assert lost("a:at1200.", "b:other.") == "a::at1200"


@given(st.sets(st.from_regex(r"[ab]:[a-d]{2}[.Fs]", fullmatch=True)), st.data())
def test_exactly_the_passing_tests_that_were_taken_out_are_lost(words, data):
    words = list({word[2:-1]: word for word in sorted(words)}.values())
    kept = [word for word in words if data.draw(st.booleans())]
    gone = [word for word in words if word not in kept and word.endswith(".")]
    assert lost(" ".join(words), " ".join(kept), {}) == ids(cases(" ".join(gone)))


@pytest.mark.parametrize(
    ("entry", "is_named"),
    [
        ("tests/a.py::Dates::test_zero[utc]", True),
        ("./tests/a.py::Dates::test_zero", True),
        ("tests/a.py::test_zero", True),
        ("tests/a.py > Dates > test_zero", True),
        ("tests.a.Dates.test_zero", True),
        ("tests/*.py", True),
        ("tests/a.py::test_zero[cet]", False),
        ("tests/a.py::Dates", False),
        ("tests/a.py::test_ze", False),
        ("tests/b.py::test_zero", False),
    ],
)
def test_how_a_plan_may_name_a_test(entry, is_named):
    test = CaseResult("tests/a.py", "Dates::test_zero[utc]", "passed")
    assert MayChange([entry]).names_test(test) is is_named


@pytest.mark.parametrize("name", ["testA[1]", 'testA with data set "one"', "testA(int)[1]"])
def test_a_tests_name_opens_all_its_cases_however_its_runner_writes_them(name):
    assert MayChange(["file::testA"]).names_test(CaseResult("file", f"Group::{name}", "failed"))


@pytest.mark.parametrize(
    ("entry", "named"),
    [("TestA", "TestA TestA::b_c TestA::d"), ("TestA/b c", "TestA TestA::b_c"), ("Test", "")],
)
def test_a_go_test_is_named_with_its_subtests(entry, named):
    names_test = MayChange([f"a_test.go::{entry}"]).names_test
    names = ["TestA", "TestA::b_c", "TestA::d", "TestAB"]
    assert [n for n in names if names_test(CaseResult("a_test.go", n, "failed"))] == named.split()


@pytest.mark.parametrize(
    ("wanted", "ran", "outcome"),
    [
        ("a:x.", result("a:xF"), "caught"),
        ("a:x.", result("", timed_out=True), "caught"),
        ("a:x.", result("a:x. a:oldF"), "survived"),
        ("a:x.", result("a:F"), "void"),
        ("a:x.", result("", 2), "void"),
        ("", result("", 0), "survived"),
        ("", result("", 1, output="AssertionError"), "caught"),
        ("", result("", 1, output="SyntaxError: invalid syntax"), "void"),
    ],
)
def test_what_became_of_a_probe(wanted, ran, outcome):
    assert outcome_of(Round((ran,)), Witnesses((ran.check,), cases(wanted))) == outcome
