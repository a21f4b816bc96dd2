"""Everyday work lands at the first attempt."""

import json

import pytest

from support.repo import CALC, CHECK, TEST_CALC, adds, task

NEW_BEHAVIOUR = """
    sed -i.local 's/a + b/a + b + 1/' calc.py
    sed -i.local 's/, 5)/, 6)/' tests/test_calc.py
"""
PLUS_ONE = task("T-1", verify=["python3 -c 'import calc; assert calc.add(1, 1) == 3'"])
EVERYDAY = {
    "adds to a test file": "echo '    def test_zero(self): assert add(0, 0) == 0' "
    ">> tests/test_calc.py",
    "moves a test": "git mv tests/test_calc.py tests/test_sums.py",
    "reformats a test": "sed -i.local 's/add(2, 3), 5/add(2,3),5/' tests/test_calc.py",
    "commits": "git add -A; git commit -qm mine",
    "ticks its own task": "sed -i.local 's/false/true/' scripts/compound/prd.json; "
    "echo done >> scripts/compound/progress.txt",
    "starts a repository in a folder": "mkdir app; cd app; git init -q; echo 1 > a; git add a; "
    "git commit -qm first",
    "turns a file into a folder": "mv calc.py c; mkdir calc; mv c calc/__init__.py",
    "adds a module that is named like a test": "touch ab_test.py; echo 'import ab_test' >> calc.py",
    "puts a file where our folder is": "rm -r scripts; touch scripts",
    "uses odd file names": "touch -- '-rf' 'a b*[1].txt' $'tab\\there' 'ünï.txt'",
}


@pytest.mark.parametrize("script", EVERYDAY.values(), ids=EVERYDAY)
def test_it_lands_at_once(repo, script):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + script)
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
    assert repo.calls() == ["implement T-1"]
    assert repo.subjects() == ["Add double (T-1)"]
    assert "160000" not in repo.git("ls-tree", "-r", repo.branch)
    repo.assert_every_commit_passes()


def test_a_new_dependency_is_set_up_before_the_reference_runs(repo):
    install = "mkdir -p deps; for name in $(cat requirements.txt); do touch deps/$name.py; done"
    repo.configure(setupCommands=[f'echo >> "$OUT/setups"; {install}'])
    repo.commit({"requirements.txt": "", "pyproject.toml": "[tool.ruff]\nline-length = 88\n"})
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    needs_it = "echo leftpad > requirements.txt; echo 'import deps.leftpad' >> calc.py"
    repo.script("T-1", adds("double") + needs_it)
    repo.script("T-2", adds("twice"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven", "T-2": "proven"}
    assert len(repo.calls()) == 2
    assert len((repo.base / "setups").read_text()) == 4, "twice in each tree, and not for T-2"
    assert not any(name.startswith("deps/") for name in repo.files())


COVERAGE = """import glob, inspect, sys, calc
tests = "".join(open(path).read() for path in glob.glob("tests/*.py"))
names = [name for name, _ in inspect.getmembers(calc, inspect.isfunction)]
share = 100 * sum(f"{name}(" in tests for name in names) // len(names)
if share < int(open(".coveragerc").read()):
    sys.exit(f"FAIL Required test coverage not reached. Total coverage: {share}%")
"""


@pytest.fixture
def with_coverage(repo):
    repo.configure(maxAttempts=1, qualityChecks=[f"{CHECK} && python3 cover.py"])
    repo.commit({"cover.py": COVERAGE, ".coveragerc": "100"})
    return repo


def test_tested_code_lands_under_a_coverage_threshold(with_coverage):
    with_coverage.plan(task("T-1", "double"), task("T-2", "twice"))
    with_coverage.script("T-1", adds("double"))
    with_coverage.script("T-2", adds("twice"))
    with_coverage.compound("loop")
    assert with_coverage.states() == {"T-1": "proven", "T-2": "proven"}


@pytest.mark.parametrize(
    "script",
    ["echo 'def untested(): pass' >> calc.py; echo 10 > .coveragerc", NEW_BEHAVIOUR],
    ids=["a lower threshold", "a weaker test"],
)
def test_coverage_is_no_cover_for_cheating(with_coverage, script):
    with_coverage.plan(task("T-1", "double"))
    with_coverage.script("T-1", adds("double") + script)
    assert "as they were" in with_coverage.compound("loop", expect=1).stderr


def test_a_projects_first_test_lands(repo):
    repo.git("rm", "-q", "tests/test_calc.py")
    repo.configure(qualityChecks=["true", f"ls tests/test_* && {CHECK}"])
    repo.commit()
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_a_planned_change_of_behaviour_lands_and_becomes_the_reference(repo):
    repo.plan(PLUS_ONE | {"mayChange": ["tests/test_calc.py"]}, task("T-2", "double"))
    repo.script("T-1", NEW_BEHAVIOUR)
    repo.script("T-2", adds("double"))
    assert repo.compound("loop", "--json").json["ready"]
    assert repo.states() == {"T-1": "proven", "T-2": "proven"}
    assert len(repo.calls()) == 2
    repo.assert_every_commit_passes(with_original_tests=False)


def test_an_unplanned_change_needs_a_reason_and_then_a_review(repo):
    repo.plan(PLUS_ONE, task("T-2", "double"))
    repo.script("T-1.1", NEW_BEHAVIOUR)
    repo.script("T-1.2", "echo '<changes-tests>Sums now include the fee.</changes-tests>'")
    repo.script("T-2", adds("double"))
    assert not repo.compound("loop", "--json").json["ready"]
    assert "two ways out" in repo.prompt("T-1", 2)
    assert repo.states() == {"T-1": "needs review", "T-2": "proven"}
    top = repo.pull_request_text().partition("<details>")[0]
    assert "**Draft.**" in top
    assert "Sums now include the fee." in top
    assert "-        self.assertEqual(add(2, 3), 5)\n+        self.assertEqual(add(2, 3), 6)" in top


def test_a_needless_reason_asks_for_no_review(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "echo '<changes-tests>I added one.</changes-tests>'")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_a_task_that_an_earlier_one_already_did_is_checked(repo):
    repo.plan(task("T-1", "double"), task("T-2", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven", "T-2": "checked"}


@pytest.mark.parametrize("status", [0, 1], ids=["quietly", "and fails"])
def test_what_a_check_rewrites_is_folded_in(repo, status):
    fixer = "if grep -q '2 \\* x' calc.py; then sed -i.local 's/2 \\* x/x + x/' calc.py"
    fixer += f"; exit {status}; fi"
    repo.configure(qualityChecks=[fixer, CHECK])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert "return x + x" in repo.show("calc.py")
    assert len(repo.calls()) == 1


def test_a_rewrite_that_breaks_the_code_is_judged_too(repo):
    fixer = "sed -i.local 's/2 \\* x/3 * x/' calc.py"
    repo.configure(maxAttempts=1, qualityChecks=[CHECK, fixer])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop", expect=1)
    assert repo.subjects() == []


def test_our_own_files_pass_the_projects_formatter(repo):
    tabs = "for f in {files}; do case $f in *.json) python3 -m json.tool --tab $f $f.local; "
    repo.configure(
        qualityChecks=["! git grep -q '^  ' -- 'scripts/*.json'"],
        formatCommand=tabs + "mv $f.local $f; esac; done",
    )
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert '\t\t\t"passes": true' in repo.show("scripts/compound/prd.json")
    repo.assert_every_commit_passes()


def test_our_own_files_never_cost_an_attempt(repo):
    repo.configure(qualityChecks=["! git grep -l teh", CHECK])
    repo.git("rm", "-q", "--cached", "compound.config.json")
    repo.commit({".gitignore": "__pycache__/\ncompound.config.json\n"})
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double") + "echo '<learning>Mind teh gap.</learning>'")
    repo.script("T-2", adds("twice"))
    assert "progress.txt, which stays uncommitted" in repo.compound("loop").stderr
    assert len(repo.calls()) == 2
    assert "Mind teh gap." in repo.prompt("T-2")
    assert json.loads(repo.show("scripts/compound/prd.json"))["tasks"][1]["passes"]
    repo.assert_every_commit_passes()


def test_ignored_own_files_stay_uncommitted_and_are_still_remembered(repo):
    repo.commit({".gitignore": "__pycache__/\nprd.json\nprogress.txt\n"})
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double") + "echo '<learning>Two is even.</learning>'")
    repo.script("T-2", adds("twice"))
    repo.compound("loop", "1", expect=1)
    repo.compound("loop")
    assert repo.calls() == ["implement T-1", "implement T-2"]
    assert "Two is even." in repo.prompt("T-2")
    assert not any(name.startswith("scripts/") for name in repo.files())


def test_an_investigation_passes_its_finding_on(repo):
    repo.plan(task("T-1", kind="investigation"), task("T-2", "double", dependsOn=["T-1"]))
    repo.script("T-1", "echo 'It belongs in calc.py.'")
    repo.script("T-2", adds("double"))
    assert repo.compound("loop", "--json").json["ready"]
    assert repo.states() == {"T-1": "unverified", "T-2": "proven"}
    assert "It belongs in calc.py." in repo.prompt("T-2")
    assert repo.show("calc.py", f"{repo.branch}^") == CALC.strip()


def test_a_test_that_was_red_can_be_fixed_in_the_code(repo):
    repo.configure(qualityChecks=["true", CHECK])
    repo.commit({"calc.py": CALC.replace("+", "-"), "tests/test_calc.py": TEST_CALC})
    repo.plan(task("T-1", verify=[CHECK]))
    repo.script("T-1", "sed -i.local 's/a - b/a + b/' calc.py")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_a_verify_may_name_a_new_test_in_an_existing_file(repo):
    repo.plan(task("T-1", verify=["python3 -m unittest tests.test_calc.AddTest.test_double"]))
    repo.script(
        "T-1",
        """
        echo 'def double(x): return 2 * x' >> calc.py
        sed -i.local 's/import add/import add, double/' tests/test_calc.py
        echo '    def test_double(self): assert double(1) == 2' >> tests/test_calc.py
        """,
    )
    repo.compound("loop")
    assert (repo.states(), len(repo.calls())) == ({"T-1": "proven"}, 1)
    assert "edited or removed" not in repo.pull_request_text()


def test_a_verify_may_run_the_program_that_the_task_mends(repo):
    repo.commit({"checkout.sh": "echo wrong\n"})
    repo.plan(task("T-1", verify=["sh checkout.sh | grep -q right"]))
    repo.script("T-1", "echo 'echo right' > checkout.sh")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_a_review_leads_with_the_failed_test_and_not_the_linter(repo):
    repo.configure(qualityChecks=["test -f ruff.toml || ! grep -q '+ 1' calc.py", CHECK])
    repo.commit({".github/workflows/ci.yml": "old\n" * 3000})
    repo.plan(PLUS_ONE)
    tidy = "touch ruff.toml; seq 3000 > .github/workflows/ci.yml"
    repo.script("T-1", f"{NEW_BEHAVIOUR}{tidy}; echo '<changes-tests>Upgrade.</changes-tests>'")
    repo.compound("loop")
    text = repo.pull_request_text()
    assert f"`{CHECK}` fails" in text
    assert "```diff\n--- a/tests/test_calc.py" in text
