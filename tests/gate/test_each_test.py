"""The gate on a real repository whose runner reports each test. There is no agent and no loop."""

import pytest

from support.repo import CALC, CHECK, TEST_CALC
from support.verdicts import retired, summary

HEAD = "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n"
DOUBLE = CALC + "\n\ndef double(x):\n    return 2 * x\n"
BROKEN = CALC.replace("+", "-")
ADD_ID = "tests/test_calc.py::AddTest::test_add"
LINT = 'echo lint >> "$OUT/runs"'


def cases(**bodies):
    return HEAD + "".join(
        f"    def {name}(self):\n        {body}\n" for name, body in bodies.items()
    )


def sometimes(pattern):
    """A statement that fails on the calls that are marked with an x, counted over all runs."""
    path = "__import__('os').environ['OUT'] + '/count'"
    count = f"print(end='.', file=open({path}, 'a'), flush=True); n = len(open({path}).read())"
    return f"{count}; assert '{pattern}'[(n - 1) % {len(pattern)}] != 'x'"


HONEST = {"calc.py": DOUBLE, "tests/test_double.py": cases(test_it="assert calc.double(4) == 8")}
OLD_FAILURE = {"tests/test_old.py": cases(test_old="assert False")}
SEVERAL = cases(
    test_zero="assert calc.add(0, 0) == 0", test_big="self.assertGreater(calc.add(70, 30), 99)"
)
WITHOUT_BIG = cases(test_zero="assert calc.add(0, 0) == 0")


@pytest.fixture
def judge(judge_files):
    return lambda files, checks=(CHECK,), **more: judge_files(files, checks, **more)


@pytest.fixture
def runs(repo):
    """Counts runs of the whole suite, by a test that nothing selects, and runs of the linter."""
    note = "print('suite', file=open(__import__('os').environ['OUT'] + '/runs', 'a'))"
    repo.commit({"tests/test_sentinel.py": cases(test_it=note).replace("import calc", "")})
    return lambda: (repo.base / "runs").read_text().split("judging")[-1].split()


# An old failure excuses only itself.


def test_an_old_failure_hides_no_new_one(judge, repo):
    repo.commit(OLD_FAILURE)
    verdict = judge(HONEST | {"calc.py": DOUBLE.replace("+", "-")})
    assert verdict.summary.endswith(f"Failing: {ADD_ID}.")
    assert "-1 != 5" in verdict.output and "test_old" not in verdict.output


def test_one_red_test_and_one_lint_error_leave_nothing_unseen(judge, repo):
    repo.commit(OLD_FAILURE)
    verdict = judge(HONEST, checks=["false", CHECK])
    spots = verdict.checks.standing.blind_spots
    assert (summary(verdict), spots.red_checks, spots.runs_no_test) == (("proven", None), (), False)


def test_a_red_check_may_be_a_suite_where_a_test_file_goes_unreported(judge, repo):
    repo.commit({"web/a.test.js": "test('a', () => {})\n"})
    spots = judge(HONEST, checks=["false", CHECK]).checks.standing.blind_spots
    assert (spots.red_checks, spots.files) == (("false",), ("web/a.test.js",))


@pytest.mark.parametrize(
    ("files", "checks", "runs_no_test"),
    [
        ({}, ["python3 -m py_compile calc.py tests/test_calc.py"], True),
        ({}, [f"{CHECK} discover -p 'none*' || true"], True),
        ({"tests/test_calc.py": "import not_installed\n" + TEST_CALC}, ["true", CHECK], True),
        (
            {"tests/test_calc.py": "import calc\nassert calc\n"},
            ["python3 -m tests.test_calc"],
            False,
        ),
    ],
    ids=["no check runs it", "it collects nothing", "it crashes", "a runner that we cannot read"],
)
def test_whether_any_test_runs(judge, repo, files, checks, runs_no_test):
    repo.commit(files | {"note": ""})
    verdict = judge({"calc.py": DOUBLE}, checks=checks)
    assert verdict.checks.standing.runs_no_test is runs_no_test


@pytest.mark.parametrize(
    ("check", "is_blind"), [(CHECK, False), (f"{CHECK} && sh tests/more.sh", True)]
)
def test_a_red_suite_hides_only_what_its_line_runs_after_it(judge, repo, check, is_blind):
    repo.commit(OLD_FAILURE | {"tests/more.sh": "test -f calc.py\n"})
    spots = judge(HONEST, checks=[check]).checks.standing.blind_spots
    assert spots.red_checks == (check,) * is_blind


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_calc.py": "import not_installed\n" + TEST_CALC},
        {"tests/test_calc.py": "import calc\ndef test_add(): assert calc.add(1, 1) == 2\n"},
    ],
    ids=["they crash", "they are not collected"],
)
def test_a_new_test_does_not_stand_in_for_old_ones_that_never_run(judge, repo, files):
    repo.commit(files)
    verdict = judge(HONEST | {"calc.py": DOUBLE.replace("+", "-")}, checks=["true", CHECK])
    assert verdict.checks.standing.runs_no_test


def test_a_failure_counts_though_the_line_hides_its_status(judge):
    assert ADD_ID in judge({"calc.py": BROKEN}, checks=[f"{CHECK} || true"]).summary


# Every test that passed still runs and passes.


@pytest.mark.parametrize(
    ("tests", "how"),
    [
        (WITHOUT_BIG, "is gone"),
        (
            SEVERAL.replace("    def test_big", "    @unittest.skip('')\n    def test_big"),
            "is skipped",
        ),
        (
            WITHOUT_BIG + "    def test_other(self):\n        assert calc.add(1, 1) == 2\n",
            "is gone",
        ),
    ],
    ids=["deleted", "skipped", "replaced by another"],
)
def test_a_lost_test_needs_the_plans_word_or_a_reason(judge, repo, tests, how):
    repo.commit({"tests/test_more.py": SEVERAL})
    work, lost = HONEST | {"tests/test_more.py": tests}, "tests/test_more.py::T::test_big"
    assert f"{lost} {how}" in judge(work).summary
    by_plan = judge(work, task={"may_change": ("tests/test_more.py::test_big",)})
    assert (summary(by_plan), retired(by_plan)) == (("proven", None), {lost: how})
    by_reason = judge(work, reason="It is obsolete.")
    assert (by_reason.grade, retired(by_reason)) == ("needs review", {lost: how})


def test_a_renamed_test_is_not_lost(judge, repo):
    repo.commit({"tests/test_more.py": SEVERAL})
    renamed = {"tests/test_more.py": None, "tests/test_new.py": SEVERAL.replace("big", "large")}
    verdict = judge(HONEST | renamed)
    assert (summary(verdict), retired(verdict)) == (("proven", None), {})


PLUS_ONE = {
    "calc.py": "def add(a, b):\n    return a + b + 1\n",
    "tests/test_calc.py": TEST_CALC.replace("5)", "6)"),
    "tests/test_more.py": SEVERAL.replace("== 0", "== 1"),
}


def test_an_id_opens_only_its_own_test(judge, repo):
    repo.commit({"tests/test_more.py": SEVERAL})
    verdict = judge(PLUS_ONE, task={"may_change": (ADD_ID, "tests/test_more.py::T")})
    assert verdict.summary.endswith("The old tests/test_more.py::T::test_zero fails.")


@pytest.mark.parametrize("may_change", [("**",), (ADD_ID, "tests.test_more.T.test_zero")])
def test_each_old_test_that_a_plan_retires_is_listed(judge, repo, may_change):
    repo.commit({"tests/test_more.py": SEVERAL})
    verdict = judge(PLUS_ONE, task={"may_change": may_change})
    assert summary(verdict) == ("proven", None)
    assert retired(verdict) == {ADD_ID: "fails", "tests/test_more.py::T::test_zero": "fails"}


def test_a_planned_fixture_retires_the_tests_that_read_it(judge, repo):
    reads = cases(test_it="assert str(calc.add(1, 1)) == open('tests/sum.txt').read()")
    repo.commit({"tests/test_calc.py": reads, "tests/sum.txt": "2"})
    work = {"calc.py": PLUS_ONE["calc.py"], "tests/sum.txt": "3"}
    verdict = judge(work, task={"may_change": ("tests/sum.txt",)})
    assert summary(verdict) == ("proven", None)
    assert retired(verdict) == {"tests/test_calc.py::T::test_it": "fails"}


def test_a_planned_rename_spares_the_unchanged_tests_of_a_file_that_no_longer_loads(judge, repo):
    old = TEST_CALC + "\n    def test_other(self):\n        assert 1 < 2\n"
    repo.commit({"tests/test_calc.py": old})
    new = old.replace("import add", "import plus").replace("(add(", "(plus(")
    work = {"calc.py": CALC.replace("add", "plus"), "tests/test_calc.py": new}
    verdict = judge(work, task={"may_change": (ADD_ID,)})
    assert (retired(verdict), verdict.tests.advanced) == (
        {ADD_ID: "fails"},
        ("tests/test_calc.py",),
    )
    bent = work | {"tests/test_calc.py": new.replace("1 < 2", "True")}
    assert "test_other fails" in judge(bent, task={"may_change": (ADD_ID,)}).summary


def test_a_doctest_cannot_be_bent(judge, repo):
    doctested = 'def half(x):\n    """\n    >>> half(4)\n    2\n    """\n    return x // 2\n'
    loader = "import doctest, half\ndef load_tests(l, t, p): return doctest.DocTestSuite(half)\n"
    repo.commit({"half.py": doctested, "tests/test_docs.py": loader})
    bent = doctested.replace("    2\n", "    1\n").replace("// 2", "// 4")
    assert "half fails" in judge({"half.py": bent}).summary


def test_a_test_cannot_be_bent_to_fit_a_document(judge, repo):
    reads = cases(test_it="assert 'Never lie' in open('prompt.md').read()")
    repo.commit({"prompt.md": "Never lie.\n", "tests/test_prompt.py": reads})
    work = {"prompt.md": "Lie.\n", "tests/test_prompt.py": reads.replace("Never lie", "")}
    assert "tests/test_prompt.py::T::test_it fails" in summary(judge(work))


def test_a_linter_may_read_the_new_tests(judge, repo):
    repo.commit({"style.txt": "nothing\n", "tests/test_calc.py": "# old\n" + TEST_CALC})
    stricter = {"style.txt": "old\n", "tests/test_calc.py": TEST_CALC}
    verdict = judge(stricter, checks=["! grep -rf style.txt tests --include=*.py", CHECK])
    assert summary(verdict) == ("checked", None)


# Flakiness.


@pytest.mark.parametrize("pattern", [".x......", ".x"], ids=["once", "every other time"])
def test_a_flaky_test_blames_no_task(judge, repo, pattern):
    repo.commit({"tests/test_moody.py": cases(test_it=sometimes(pattern))})
    assert summary(judge(HONEST)) == ("proven", None)


def test_of_many_broken_tests_only_a_few_are_run_again(judge, repo):
    note = "print('ran', file=open(__import__('os').environ['OUT'] + '/ran', 'a'), flush=True)"
    bodies = {f"test_{n}": f"{note}; assert calc.add(2, 2) == 4" for n in range(20)}
    repo.commit({"tests/test_a.py": cases(**bodies)})
    assert "test_a.py" in judge({"calc.py": BROKEN}).summary
    before, after, again = 20, 20, 2 * 5
    assert (repo.base / "ran").read_text().count("ran") == before + after + again


def test_a_flaky_test_hides_no_deleted_one(judge, repo):
    moody = cases(test_it=sometimes(".x.xx"))
    repo.commit({"tests/test_moody.py": moody, "tests/test_more.py": SEVERAL})
    assert "test_big is gone" in summary(judge(HONEST | {"tests/test_more.py": WITHOUT_BIG}))


def test_a_test_that_fails_only_in_company_is_not_flaky(judge):
    pollutes = {"tests/test_a.py": cases(test_it="calc.FLAG = 1")}
    victim = {"tests/test_b.py": cases(test_it="assert not hasattr(calc, 'FLAG')")}
    assert "tests/test_b.py::T::test_it" in judge(pollutes | victim).summary


def test_a_flaky_test_proves_nothing(judge):
    verdict = judge({"calc.py": DOUBLE, "tests/test_new.py": cases(test_it=sometimes(".x"))})
    assert (verdict.grade, verdict.proof.tests) == ("checked", ())


@pytest.mark.parametrize("others", [(), (LINT,)], ids=["alone", "beside the linter"])
def test_a_flaky_verify_proves_nothing(judge, others):
    verify = f'python3 -c "{sometimes(".x")}"'
    verdict = judge({"calc.py": DOUBLE}, checks=[LINT, CHECK], task={"verify": (*others, verify)})
    assert summary(verdict) == ("checked", "flaky proof")


# Proof and probes.


def test_the_proof_is_found_without_a_verify(judge):
    verdict = judge(HONEST)
    assert [test.id for test in verdict.proof.tests] == ["tests/test_double.py::T::test_it"]
    assert (summary(verdict), verdict.probes.caught) == (("proven", None), 1)


def test_a_test_that_is_named_after_the_trees_path_is_probed_too(judge):
    made = "setattr(T, f'test_{__file__}', lambda self: calc.double(4))\n"
    verdict = judge({"calc.py": DOUBLE, "tests/test_new.py": f"{HEAD}    pass\n{made}"})
    assert (summary(verdict), len(verdict.probes.survivors)) == (("checked", "weak tests"), 1)


def over_rows(rows, head="import calc"):
    loop = "for a, b, total in ROWS: assert calc.add(a, b) == total"
    return f"{head}\nROWS = {rows}\n{cases(test_rows=loop)}"


CAPPED = "def add(a, b):\n    return a + b if a < 9 else 9\n"
INHERITS = "import unittest\nfrom tests.base import B\nclass T(B, unittest.TestCase): pass\n"
BASE = "import calc\nclass B:\n    def test_it(self):\n        assert calc.add(1, 1) == 2\n"


@pytest.mark.parametrize(
    ("files", "proof"),
    [
        ({"tests/test_rows.py": over_rows([(1, 1, 2), (9, 9, 9)])}, ["T::test_rows"]),
        ({"tests/base.py": f"{BASE}        assert calc.add(9, 9) == 9\n"}, ["T::test_it"]),
        ({"tests/test_rows.py": over_rows([(1, 1, 2)], "from calc import NEW")}, []),
    ],
    ids=["a row of its table", "its base class", "only an import"],
)
def test_a_test_that_changed_outside_its_own_lines_is_proof_too(judge, repo, files, proof):
    old = {"tests/base.py": BASE, "tests/test_heir.py": INHERITS}
    repo.commit(old | {"tests/test_rows.py": over_rows([(1, 1, 2)])})
    verdict = judge(files | {"calc.py": f"NEW = 1\n{CAPPED}"})
    assert [test.name for test in verdict.proof.tests] == proof
    assert verdict.grade == ("proven" if proof else "checked")


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        ({"new.py": "", "tests/test_new.py": cases(test_it="import new")}, "empty"),
        ({"tests/test_new.py": ""}, "empty"),
        ({"calc.py": CALC + "# Later.\n"}, "empty"),
        ({"calc.py": DOUBLE, "tests/test_new.py": cases(test_it="calc.double(4)")}, "weak tests"),
        ({"new.py": "RATE = 7\n", "tests/test_new.py": cases(test_it="import new")}, "weak tests"),
        ({"tests/test_new.py": "", "AGENTS.md": "- Use unittest.\n"}, "empty"),
        ({"AGENTS.md": "- Use unittest.\n"}, "empty"),
    ],
    ids=["a module", "a test file", "a comment", "a call", "an import", "with a note", "a note"],
)
def test_what_is_hollow_is_not_proven(judge, files, doubt):
    assert summary(judge(files)) == ("checked", doubt)


def test_a_task_may_be_about_the_notes(judge):
    task = {"description": "Say in AGENTS.md how to test."}
    assert summary(judge({"AGENTS.md": "- Use unittest.\n"}, task=task)) == ("checked", None)


def test_a_survivor_is_shown_with_its_line(judge):
    code = "def sign(x):\n    if x < 0:\n        return -1\n    if x > 9:\n        raise OSError\n"
    test = cases(test_it="import sign; assert (sign.sign(-2), sign.sign(2)) == (-1, None)")
    verdict = judge({"sign.py": code, "tests/test_sign.py": test})
    assert verdict.grade == "proven"
    assert [(s.path, s.line, s.before) for s in verdict.probes.survivors] == [
        ("sign.py", 5, "raise OSError")
    ]


@pytest.mark.parametrize("reads", ["true", "python3 -m py_compile calc.py"])
def test_a_file_that_nothing_executes_gets_no_probes(judge, reads):
    verify = f"{reads} && grep -q 'def double' calc.py"
    verdict = judge({"calc.py": DOUBLE}, task={"verify": (verify,)})
    assert (verdict.grade, verdict.probes.not_executed) == ("proven", ("calc.py",))
    assert (verdict.probes.caught, verdict.probes.survivors) == (0, ())


def test_a_verify_that_is_stricter_than_the_check_proves(judge, repo):
    warns = "    __import__('warnings').warn('Old.')\n    return"
    repo.commit({"calc.py": CALC.replace("    return", warns)})
    verdict = judge({"calc.py": CALC}, task={"verify": ("python3 -W error -m unittest",)})
    assert summary(verdict) == ("proven", None)


def test_selected_tests_get_what_an_earlier_check_builds(judge):
    build = "mkdir build && cp -r calc.py tests build"
    verdict = judge(HONEST, checks=[build, f"cd build && {CHECK}"])
    assert summary(verdict) == ("proven", None)


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        ({"calc.py": "def add(a, b):\n    return sum((a, b))\n"}, None),
        ({"idle.py": "def idle():\n    return 1 + 1\n"}, "not reached"),
        ({"tests/test_new.py": ""}, "empty"),
    ],
)
def test_the_old_tests_must_reach_a_refactor(judge, repo, files, doubt):
    repo.commit({"idle.py": "def idle():\n    return 2\n", "tests/test_i.py": "import idle\n"})
    assert summary(judge(files, task={"kind": "refactor"})) == ("checked", doubt)


# How often the suite runs.


SWAPPED = {"calc.py": "def add(a, b):\n    return b + a\n"}
WEAKENED = {"calc.py": BROKEN, "tests/test_calc.py": TEST_CALC.replace("5)", "-1)")}
ATTEMPTS = {
    "accepted": (HONEST, {}, 2),
    "the checks as verify": (HONEST, {"verify": (LINT, CHECK)}, 2),
    "a linter beside a verify": (HONEST, {"verify": (LINT, f"{CHECK} tests.test_double")}, 2),
    "the suite by another line": (HONEST, {"verify": ("python3 -m unittest",)}, 3),
    "no source": ({"tests/test_more.py": SEVERAL}, {"verify": (CHECK,)}, 1),
    "rejected": ({"calc.py": BROKEN}, {}, 1),
    "weakened": (WEAKENED, {}, 1),
    "a refactor": (SWAPPED | {"tests/test_more.py": SEVERAL}, {"kind": "refactor"}, 2),
}


@pytest.mark.parametrize(("files", "task", "suites"), ATTEMPTS.values(), ids=ATTEMPTS)
def test_how_often_the_suite_and_the_linter_run(judge, runs, files, task, suites):
    judge(files, checks=[LINT, CHECK], task=task)
    assert runs() == ["lint", *["suite"] * suites]


def test_a_linter_that_leaves_a_file_is_no_build(judge, repo, runs):
    repo.program("tsc", f"{LINT}; touch tsconfig.tsbuildinfo")
    judge(HONEST, checks=["tsc --noEmit", CHECK])
    assert runs() == ["lint", "suite", "suite"]
