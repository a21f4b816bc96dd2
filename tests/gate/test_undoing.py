"""A later task may not undo an earlier one."""

import json

from support.repo import adds, task

# No check looks at this file, so only T-1's own verify can notice that it is gone.
WRITES_NOTE = task("T-1", verify=["grep -q hello NOTE"])


def test_the_commit_that_undid_a_task_is_taken_back(repo):
    repo.configure(maxAttempts=1)
    repo.plan(WRITES_NOTE, task("T-2", "double"), task("T-3"))
    repo.script("T-1", "echo hello > NOTE")
    repo.script("T-2", adds("double") + "rm NOTE")
    repo.script("T-3", "echo more > OTHER")
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked", "T-3": "checked"}
    assert repo.subjects()[-1] == "revert: take back T-2, which undid T-1"
    assert (repo.show("NOTE"), repo.show("OTHER")) == ("hello", "more")
    assert "double" not in repo.show("calc.py")
    plan = json.loads(repo.show("scripts/compound/prd.json"))
    assert [item["passes"] for item in plan["tasks"]] == [True, False, True]
    repo.assert_every_commit_passes()


def test_it_gets_another_attempt_and_what_built_on_it_is_redone(repo):
    repo.plan(WRITES_NOTE, task("T-2", "double"), task("T-3", "twice"))
    repo.script("T-1", "echo hello > NOTE")
    repo.script("T-2.1", adds("double") + "rm NOTE")
    repo.script("T-2.2", "echo '# still gone' >> calc.py")
    repo.script("T-2.3", "echo hello > NOTE")
    repo.script("T-3", adds("twice"))
    assert repo.compound("loop", "--json").json["ready"]
    assert "It undid T-1" in repo.prompt("T-2", 2)
    assert "It undoes T-1" in repo.prompt("T-2", 3), "now the gate sees it before it lands"
    assert repo.states() == {"T-1": "proven", "T-2": "proven", "T-3": "proven"}
    repo.assert_every_commit_passes()


def test_deleting_an_earlier_tasks_test_does_not_hide_it(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script(
        "T-2", f"sed -i.local 's/2 \\*/3 */' calc.py; rm tests/test_double.py\n{adds('twice')}"
    )
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked"}
    assert len(repo.subjects()) == 1


def test_muting_an_earlier_tasks_test_by_adding_a_line_is_found_at_the_end(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    mute = "sed -i.local 's/2 \\*/3 */' calc.py; echo 'del T.test_it' >> tests/test_double.py"
    repo.script("T-2", f"{mute}\n{adds('twice')}")
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked"}
    assert "2 * x" in repo.show("calc.py")


def test_a_planned_change_to_an_earlier_tasks_test_stands(repo):
    triples = "python3 -c 'import calc; assert calc.double(1) == 3'"
    repo.plan(
        task("T-1", "double"),
        task("T-2", verify=[triples], mayChange=["tests/test_double.py"]),
        task("T-3", "twice"),
    )
    repo.script("T-1", adds("double"))
    repo.script(
        "T-2", "sed -i.local 's/2 \\*/3 */' calc.py; sed -i.local s/8/12/ tests/test_double.py"
    )
    repo.script("T-3", adds("twice"))
    assert repo.compound("loop", "--json").json["ready"]
    assert len(repo.calls()) == 3


def test_a_persons_commit_is_reported_and_never_taken_back(repo):
    repo.plan(WRITES_NOTE)
    repo.commit()
    repo.script("T-1", "echo hello > NOTE; echo more > OTHER")
    repo.compound("loop")
    repo.git("checkout", "-q", repo.branch)
    repo.commit({"NOTE": "goodbye\n"})
    repo.git("checkout", "-q", "main")
    assert "The verify of T-1 no longer passes" in repo.compound("loop", expect=1).stdout
    assert repo.show("NOTE") == "goodbye"


def test_a_task_with_no_verify_is_held_by_the_tests_that_it_wrote(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1"), task("T-2"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", "git checkout HEAD^ calc.py; rm tests/test_double.py")
    assert "It undoes T-1" in repo.compound("loop", expect=1).stderr
    assert repo.states() == {"T-1": "proven", "T-2": "blocked"}


def test_a_helper_and_its_users_may_be_renamed_together(repo):
    repo.commit({"tests/base.py": "OLD = 1\n", "tests/test_old.py": "from tests.base import OLD\n"})
    repo.plan(task("T-1"), task("T-2"))
    repo.script("T-1", "echo 'MORE = 2' >> tests/base.py")
    repo.script("T-2", "sed -i.local s/OLD/NEW/ tests/base.py tests/test_old.py")
    repo.compound("loop")
    assert len(repo.calls()) == 2
