"""What makes a pull request ready or a draft, from the command line with scripted agents."""

import re
import shutil
from pathlib import Path

import pytest

from support.repo import CHECK, TEST_CALC, adds, task

BREAK_ADD = "sed -i.local 's/a + b/a - b/' calc.py"
WEAKEN = "sed -i.local 's/, 5)/, add(2, 3))/' tests/test_calc.py"
ONLY_CALLS = adds("double").replace("self.assertEqual(calc.double(4), 8)", "calc.double(4)")
ASSERTS = "sed -i.local 's/calc.double(4)/assert calc.double(4) == 8/' tests/test_double.py"


def is_ready(repo, *args):
    return repo.compound("loop", *args, "--json").json["ready"]


def forget_the_journal(repo):
    for journal in repo.state_files("journal.jsonl"):
        shutil.rmtree(journal.parent)


def test_survivors_go_back_once_without_using_an_attempt(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", ONLY_CALLS + "echo 'I did not try floats.'")
    repo.script("T-1.2", ASSERTS)
    assert is_ready(repo, "1")
    assert (repo.states(), repo.calls()) == ({"T-1": "proven"}, ["implement T-1", "repair T-1"])
    assert "calc.py:6\n- return 2 * x\n+ return None" in repo.prompt("T-1", 2)
    assert "I did not try floats." in repo.events("handed_in")[-1]["answer"]["summary"]
    assert len(repo.subjects()) == 1


def test_every_view_gives_a_try_for_stronger_tests_a_number_of_its_own(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", "true")
    repo.script("T-1.2", ONLY_CALLS)
    repo.script("T-1.3", ASSERTS)
    result = repo.compound("loop")
    assert re.findall(r"\(attempt (\d)\)", result.stderr) == ["2", "3"]
    assert "3 attempts" in result.stdout and "3 attempts" in repo.pull_request_text()
    logs = repo.compound("logs", "T-1", "--list", "--json").json["logs"]
    assert [log["attempt"] for log in logs] == [1, 2, 3]
    page = Path(repo.compound("digest", "--json").json["path"]).read_text("utf-8")
    assert "of 3 attempts" in page


@pytest.mark.parametrize("script", ["true", BREAK_ADD, "exit 1", "echo '<blocked>No.</blocked>'"])
def test_a_failed_try_for_stronger_tests_loses_no_work(repo, script):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", ONLY_CALLS)
    repo.script("T-1.2", script)
    assert not is_ready(repo)
    assert (repo.states(), len(repo.calls())) == ({"T-1": "checked"}, 2)
    assert "a + b" in repo.show("calc.py") and "2 * x" in repo.show("calc.py")
    assert "its tests missed most of the faults" in repo.pull_request_text()


def test_a_task_that_only_confirms_something(repo):
    repo.plan(task("T-1", "double"), task("T-2", kind="check"), task("T-3"), task("T-4", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", "echo It holds.")
    repo.script("T-3", "echo '<no-change>The page already says so.</no-change>'")
    repo.script("T-4", adds("twice"))
    assert not is_ready(repo)
    assert list(repo.states().values()) == ["proven", "checked", "needs review", "proven"]
    text = repo.pull_request_text()
    assert "T-3 changed nothing" in text and "T-3 changed what" not in text


def test_a_repository_whose_tests_never_run_is_told_so_before_any_call(repo):
    repo.configure(qualityChecks=["python3 -m py_compile calc.py"])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    result = repo.compound("loop", "--json")
    assert not result.json["ready"]
    assert "none of them runs" in result.stderr.partition("T-1 Add double")[0]


@pytest.mark.parametrize("on_the_branch", [False, True])
def test_the_reference_and_the_proofs_follow_from_the_branch(repo, on_the_branch):
    repo.configure(maxAttempts=1)
    later = [task(name, "twice", dependsOn=["T-1"]) for name in ("T-2", "T-3")]
    repo.plan(task("T-1", "double"), *later)
    repo.commit()
    repo.script("T-1", adds("double") + WEAKEN)
    repo.script("T-2", adds("twice") + BREAK_ADD)
    bends = "sed -i.local 's/2 \\*/3 */' calc.py; sed -i.local s/8/12/ tests/test_double.py\n"
    repo.script("T-3", bends + adds("twice"))
    repo.compound("loop", "1", expect=1)
    forget_the_journal(repo)
    repo.git("checkout", "-q", repo.branch if on_the_branch else "main")
    stderr = repo.compound("loop", expect=1).stderr
    assert "as they were" in stderr and "It undoes T-1" in stderr
    assert "a + b" in repo.show("calc.py") and "twice" not in repo.show("calc.py")


@pytest.mark.parametrize("may_change", ["tests/test_calc.py", "tests/test_calc.py::test_add"])
def test_an_allowed_change_and_a_doubt_follow_from_the_branch_too(repo, may_change):
    plus_one = task("T-1", mayChange=[may_change])
    repo.plan(plus_one, task("T-2", verify=[CHECK]), task("T-3", "twice"))
    repo.commit()
    new_test = f"cat > tests/test_calc.py <<'END'\n{TEST_CALC.replace('5)', '6)')}END"
    repo.script("T-1", f"sed -i.local 's/a + b/a + b + 1/' calc.py\n{new_test}")
    repo.script("T-2", "echo 'LIMIT = \"none\"' >> calc.py")
    repo.script("T-3", adds("twice"))
    repo.compound("loop", "2", expect=1)
    forget_the_journal(repo)
    assert not is_ready(repo)
    assert repo.states() == {"T-1": "proven", "T-2": "checked", "T-3": "proven"}
    assert "T-2 is not proven: its verify passed before" in repo.pull_request_text()


@pytest.mark.parametrize("verify", [[], [CHECK]], ids=["no verify", "the suite as verify"])
def test_a_tasks_tests_hold_also_if_they_were_not_its_proof(repo, verify):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", verify=verify), task("T-2", "twice"))
    guard = "echo '    def test_guard(self): assert calc.add(0, 0) == 0' >> tests/test_double.py"
    repo.script("T-1", adds("double") + guard)
    bends = (
        "sed -i.local 's/a + b/a + b or 1/' calc.py; sed -i.local 's/== 0/== 1/' tests/test_d*.py"
    )
    repo.script("T-2", adds("twice") + bends)
    assert "It undoes T-1" in repo.compound("loop", expect=1).stderr
    assert "or 1" not in repo.show("calc.py")


@pytest.mark.parametrize("verify", ["none", "its own tests", "the checks"])
def test_how_often_three_tasks_and_a_repair_run_the_suite_and_the_linter(repo, verify):
    lint = 'echo lint >> "$OUT/runs"'
    note = "print('suite', file=open(__import__('os').environ['OUT'] + '/runs', 'a'))"
    repo.configure(qualityChecks=[lint, CHECK])
    repo.commit({"tests/test_whole.py": TEST_CALC.replace("self.assertEqual(add(2, 3), 5)", note)})
    tasks = {"T-1": "double", "T-2": "twice", "T-3": "again"}
    lines = {"none": {"verify": []}, "the checks": {"verify": [lint, CHECK]}}.get(verify, {})
    repo.plan(*(task(name, function, **lines) for name, function in tasks.items()))
    attempt = 'echo / >> "$OUT/runs"\n'
    for name, function in tasks.items():
        repo.script(name, attempt + adds(function))
    repo.script("T-2.1", attempt + adds("twice") + BREAK_ADD)
    # The repair also adds a test to the first task's file, whose proof must then run again.
    more = "echo '    def test_more(self): assert calc.twice(1) == 2' >> tests/test_double.py"
    repo.script("T-2.2", f"{attempt}sed -i.local 's/a - b/a + b/' calc.py\n{more}")
    assert is_ready(repo, "--jobs", "1")
    once, twice = ["lint", "suite"], ["lint", "suite", "suite"]
    runs = [part.split() for part in (repo.base / "runs").read_text().split("/")]
    # The first are before any change, and the last include the second look at every task.
    assert runs == [once, twice, once, twice, twice]


def test_the_agents_git_shows_none_of_our_files(repo):
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    look = 'git status --porcelain >> "$OUT/seen"; git diff >> "$OUT/seen"\n'
    repo.script("T-1", look + adds("double"))
    repo.script("T-2", look + adds("twice"))
    repo.compound("loop")
    assert (repo.base / "seen").read_text() == ""
    assert "- T-1 - Add double" in repo.prompt("T-2")
