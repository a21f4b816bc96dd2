"""`compound plan`, and the planning of a run."""

import json
import subprocess

import pytest

from support.crash import Crash
from support.repo import CHECK, REPORT, task

PLAN = "scripts/compound/prd.json"
PRD = "# PRD: Add double()\n\nIt doubles.\n"
TRACE = "\n```\nAttributeError: no attribute 'double'\n```\n\n## Praise\n\nLovely.\n"
ONE_TEST = "tests/test_calc.py::AddTest::test_add"


@pytest.fixture(autouse=True)
def answers(repo):
    repo.script_a_night()


def test_from_a_sentence_to_a_finished_loop(repo):
    repo.commit({"AGENTS.md": "Amounts are in cents."})
    repo.configure(models={"default": "small", "tasks": "large"})
    repo.script("tasks", f'echo $COMPOUND_MODEL > "$OUT/model"; cat {repo.scripts}/tasks.txt')
    plan = repo.compound("plan", "Let me double a number", "--json").json
    assert plan == json.loads((repo.root / PLAN).read_text())
    assert plan["branchName"] == "compound/add-double"
    assert (repo.root / "tasks/prd-add-double.md").exists()
    for expected in ("Let me double a number", "# Writing a PRD", "Amounts are in cents."):
        assert expected in repo.prompt("prd")
    assert "In a session" not in repo.prompt("prd") + repo.prompt("tasks")
    assert (repo.base / "model").read_text() == "large\n"
    repo.compound("loop")
    assert "Amounts are in cents." in repo.prompt("T-1")


def test_from_an_existing_prd(repo):
    repo.write({"docs/prd-halving.md": "# PRD: Halve\n\nIt halves."})
    assert (
        repo.compound("plan", "docs/prd-halving.md", "--json")
        .json["branchName"]
        .endswith("halving")
    )
    assert repo.calls() == ["tasks tasks"]
    assert "It halves." in repo.prompt("tasks")


def test_from_the_analysis(repo):
    repo.compound("analyze")
    assert repo.compound("plan", "--json").json["branchName"] == repo.branch
    assert repo.calls() == ["analyze analyze", "prd prd", "tasks tasks"]


def test_previous_plans_are_archived_and_never_overwritten(repo):
    texts = [json.dumps({"branchName": "compound/old", "tasks": [], "n": n}) for n in (1, 2)]
    repo.write({"scripts/compound/progress.txt": "Old notes"})
    for text in texts:
        repo.write({PLAN: text, "tasks/prd-add-double.md": "My edits"})
        repo.compound("plan", "Double it")
    first, second = sorted((repo.root / "scripts/compound/archive").iterdir())
    assert first.name.endswith("-old")
    assert [(folder / "prd.json").read_text() for folder in (first, second)] == texts
    assert (first / "progress.txt").read_text() == "Old notes"
    assert (second / "prd-add-double.md").read_text() == "My edits"


def test_a_faulty_plan_is_sent_back_with_each_fault(repo):
    faulty = [
        task("A", "double", dependsOn=["B"]),
        task("B", verify=["pytest || true"], dependsOn=["A", "Z"]),
        task("C"),
        task("D", verify=["curl -f http://localhost:3000"]),
    ]
    repo.answer("tasks.1", {"tasks": faulty})
    repo.answer("tasks.2", {"branchName": "main", "tasks": [task("T-1", "double", passes=True)]})
    plan = repo.compound("plan", "Double it", "--json").json
    for fault in ("cycle", "Z, which is no task", "cannot fail", "C: it changes", "port 3000"):
        assert fault in repo.prompt("tasks", 2).rpartition("What is wrong")[2]
    assert (plan["branchName"], plan["tasks"][0]["passes"]) == ("compound/add-double", False)


def test_a_plan_that_stays_weak_is_kept_with_a_warning(repo):
    repo.answer("tasks", {"tasks": [task("T-1")]})
    assert "has no verify" in repo.compound("plan", "Double it").stderr.partition("weakness")[2]


def test_a_plan_that_stays_broken_replaces_nothing(repo):
    repo.write({PLAN: "mine"})
    repo.answer("tasks", {"tasks": [{"id": "T-1"}]})
    assert "'title' is a required property" in repo.compound("plan", "Double", expect=1).stderr
    assert (repo.root / PLAN).read_text() == "mine"


def test_analyze_plan_loop_merge_and_plan_again(repo):
    cited = [{"line": 6, "quote": "One typo"}]
    first = {"priority_item": "Add double()", "rationale": "Most asked for."}
    repo.answer("analyze", {"priorities": [first, {"priority_item": "Typo", "citations": cited}]})
    repo.compound("analyze")
    repo.compound("plan")
    merge = repo.compound("loop").stdout.partition("Next: ")[2].partition("\n")[0]
    assert "Most asked for." in repo.pull_request_text()
    subprocess.run(merge, shell=True, cwd=repo.root, env=repo.env, check=True)
    assert repo.show("tasks/prd-add-double.md", "main").startswith("# PRD")
    assert "It is merged." in repo.compound("status").stdout
    assert repo.compound("plan", "--json").json["branchName"] == "compound/typo"


def prd_with(*tasks):
    return f"{PRD}\n```json\n{json.dumps({'tasks': tasks})}\n```\n"


def test_a_small_fix_is_planned_with_its_prd_and_survives_a_kill(repo):
    repo.answer("prd", prd_with(task("T-1", "double")))
    crash = Crash("kill after", event="prd_written")
    repo.compound("run", prepare=crash, expect=crash.status)
    repo.compound("run")
    assert repo.calls()[:3] == ["analyze analyze", "prd prd", "implement T-1"]
    assert repo.show("tasks/prd-work.md") == PRD.strip()


@pytest.mark.parametrize("is_sound", [True, False])
def test_the_tasks_phase_runs_only_if_the_prds_plan_is_unsound(repo, is_sound):
    repo.answer("prd", prd_with(task("A", "double", mayChange=[ONE_TEST if is_sound else "**"])))
    (planned,) = repo.compound("plan", "Double it", "--json").json["tasks"]
    assert (repo.root / "tasks/prd-add-double.md").read_text() == PRD
    if is_sound:
        assert (repo.calls(), planned["mayChange"]) == (["prd prd"], [ONE_TEST])
    else:
        assert planned["id"] == "T-1"
        assert "`**` in its mayChange is a pattern" in repo.prompt("tasks")


def test_what_opens_too_many_tests_does_not_survive_into_the_plan(repo):
    wide = task("T-1", "double", mayChange=["tests", "tests/test_calc.py", ONE_TEST])
    repo.answer("tasks", {"tasks": [wide, task("T-2", kind="Refactor")]})
    result = repo.compound("plan", "Double it", "--json")
    assert "is a whole file of tests" in repo.prompt("tasks", 2)
    assert result.json["tasks"][0]["mayChange"] == [ONE_TEST]
    assert result.stderr.count("left out of the plan") == 2 and "weakness" not in result.stderr


@pytest.mark.parametrize("way", ["run", "plan", "from another machine"])
def test_both_planners_get_the_whole_passage_and_the_failing_checks(repo, way):
    repo.write({"reports/daily.md": REPORT + TRACE})
    repo.configure(qualityChecks=[CHECK, "echo Too $((6 * 7)) long; false"])
    repo.answer("tasks", "No plan, so that the run ends here.")
    command = [way]
    if way == "from another machine":
        ranked = repo.compound("run", "--dry-run", "--json", XDG_STATE_HOME=str(repo.base / "far"))
        (repo.base / "analysis.json").write_text(ranked.stdout)
        command = ["run", "--analysis", str(repo.base / "analysis.json")]
    repo.compound(*command, expect=1)
    assert "You may read the repository" in repo.prompt("analyze")
    for prompt in (repo.prompt("prd"), repo.prompt("tasks")):
        assert "> 5| - 12 users" in prompt and "no attribute 'double'" in prompt
        assert "Lovely" not in prompt
        assert "false` already fails" in prompt and "Too 42 long" in prompt


def test_the_passage_outlives_its_report(repo):
    repo.write({"reports/daily.md": REPORT + TRACE})
    repo.compound("analyze")
    (repo.root / "reports/daily.md").unlink()
    repo.compound("plan")
    assert "no attribute 'double'" in repo.prompt("prd")


def test_a_plan_is_written_where_the_checks_cannot_run(repo):
    repo.configure(qualityChecks=["no-such-program"])
    assert "not told which checks fail" in repo.compound("plan", "Double it").stderr
    assert (repo.root / PLAN).exists()
