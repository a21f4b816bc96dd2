"""The loop on plans that people bring along, and edit between runs."""

import json

from support.repo import adds

PLAN = "scripts/compound/prd.json"


def story(number, function, **fields):
    return {"id": number, "name": f"Add {function}", "status": "To Do", **fields}


def write(repo, *stories, **fields):
    text = json.dumps({"stories": stories, **fields}, indent=4, ensure_ascii=False)
    repo.write({PLAN: text})
    return text


def test_a_foreign_plan_is_proven_and_keeps_its_dialect(repo):
    stories = [story(1, "double", deps=[9], größe="é"), story(2, "halve", skip=True)]
    text = write(repo, *stories, description="Work")
    repo.script("1", adds("double"))
    told = repo.compound("loop").stderr
    assert (told.count("1 depends on 9, which is no task"), told.count("of its own")) == (1, 1)
    assert repo.states() == {"1": "proven", "2": "skipped"}
    assert repo.show(PLAN) == text.replace("To Do", "Done", 1)
    assert (repo.root / PLAN).read_text() == text


def test_a_plan_that_was_renumbered_and_reworded_between_runs_goes_on(repo):
    write(repo, story(1, "double"), story(2, "twice"), description="Work")
    repo.script("1.1", adds("double"))
    repo.compound("loop", "1", expect=1)
    write(repo, story(1, "dup"), story(2, "double"), story(3, "twice"), description="Sums")
    repo.script("1.2", adds("dup"))
    repo.script("3", adds("twice"))
    repo.compound("loop")
    subjects = ["Add double (1)", "Add dup (1)", "Add twice (3)"]
    assert repo.subjects() == subjects
    assert [task["status"] for task in json.loads(repo.show(PLAN))["stories"]] == ["Done"] * 3


def test_another_plan_with_the_same_numbers_is_not_taken_for_done(repo):
    write(repo, story(1, "double"), story(2, "twice"), branchName=repo.branch)
    repo.script("1", adds("double"))
    repo.compound("loop", "1", expect=1)
    write(repo, story(1, "halve"), story(2, "third"), branchName=repo.branch)
    assert repo.states() == {"1": "todo", "2": "todo"}


def test_a_repositorys_only_branch_is_its_default(repo):
    repo.git("branch", "-m", "develop")
    write(repo, story(1, "double"), branchName="develop", description="Work")
    assert repo.compound("status", "--json").json["branch"] == repo.branch


def test_an_empty_list_shows_no_tasks(repo):
    write(repo)
    assert repo.compound("status", "--json").json["tasks"] == []
    assert "no tasks" in repo.compound("loop", expect=2).stderr


def test_add_verify_adds_only_what_is_lacking_and_the_task_is_then_proven(repo):
    check = "python3 -m unittest -q tests.test_double"
    stories = [
        story(0, "sum", status="Done"),
        story(1, "double", acceptance="double(4) is 8"),
        story(2, "twice", verify="mine", deps=[], skip=False),
    ]
    text = write(repo, *stories, description="Work")
    repo.answer("tasks.1", {"tasks": [{"id": "1", "verify": ["true"], "dependsOn": ["9"]}]})
    everything = [story(n, "x", verify=[check], dependsOn=[0], passes=True) for n in range(4)]
    repo.answer("tasks.2", {"stories": everything})
    assert f"verify: {check}" in repo.compound("plan", "--add-verify").stdout
    assert "double(4) is 8" in repo.prompt("tasks")
    for fault in ("cannot fail", "9, which is no task"):
        assert fault in repo.prompt("tasks", 2).rpartition("What is wrong")[2]
    added = f',\n            "verify": ["{check}"],\n            "dependsOn": ["0"]'
    assert (repo.root / PLAN).read_text() == text.replace('is 8"', f'is 8"{added}')
    (archived,) = repo.root.glob("scripts/compound/archive/*/prd.json")
    assert archived.read_text() == text

    assert "unchanged" in repo.compound("plan", "--add-verify").stderr
    assert len(repo.calls()) == 2
    repo.script("1", adds("double"))
    repo.compound("loop", "1", expect=1)
    assert repo.states()["1"] == "proven"


def test_add_verify_changes_nothing_if_the_answers_stay_unusable(repo):
    repo.write({"prd.json": json.dumps([story(1, "a"), story(2, "b")])})
    before = (repo.root / "prd.json").read_text()
    cycle = [{"id": n, "verify": ["false"], "dependsOn": [3 - n]} for n in (1, 2)]
    repo.answer("tasks", {"tasks": cycle})
    assert "cycle" in repo.compound("plan", "--add-verify", "--prd", "prd.json", expect=1).stderr
    assert (repo.root / "prd.json").read_text() == before


def test_add_verify_keeps_to_what_the_plan_says_is_blocked(repo):
    write(repo, story(1, "a", blocks=[2]), story(2, "b"))
    for turn, needs in ((1, [2]), (2, [])):
        first, second = {"id": 1, "dependsOn": needs}, {"id": 2, "dependsOn": []}
        tasks = [task | {"verify": ["test -f done"]} for task in (first, second)]
        repo.answer(f"tasks.{turn}", {"tasks": tasks})
    repo.compound("plan", "--add-verify")
    assert "cycle" in repo.prompt("tasks", 2).rpartition("What is wrong")[2]
    stories = json.loads((repo.root / PLAN).read_text())["stories"]
    assert [task.get("dependsOn") for task in stories] == [[], None]


def test_add_verify_does_not_overwrite_an_edit_made_meanwhile(repo):
    write(repo, story(1, "a"))
    repo.configure(sandbox=False)  # The script also plays the user.
    answer = json.dumps({"tasks": [{"id": 1, "verify": "false"}]})
    repo.script("tasks", f"echo '[]' > '{repo.root / PLAN}'; echo '{answer}'")
    assert "was edited" in repo.compound("plan", "--add-verify", expect=2).stderr
    assert (repo.root / PLAN).read_text() == "[]\n"
