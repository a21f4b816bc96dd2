"""Bad input gets an error that names the file, the cause and the next step."""

import json

import pytest

from support.repo import REPORT, adds, task

CONFIG, PLAN = "compound.config.json", "scripts/compound/prd.json"


def plan(*tasks, **fields):
    return {PLAN: json.dumps({"branchName": "compound/x", "tasks": tasks} | fields)}


@pytest.mark.parametrize(
    "command, files, status, words",
    [
        ("run", {}, 2, ["no report in reports", "--report"]),
        ("run --report gone.md", {}, 2, ["gone.md", "No such file"]),
        ("run", {"reports/a.md": "\ufeff \r\n"}, 2, ["reports/a.md is empty"]),
        ("run", {"reports/a.md": "é".encode("utf-16")}, 2, ["a.md is not UTF-8", "NUL", "UTF-16"]),
        ("loop", {PLAN: b'[\n{"title": "caf\xe9"}]'}, 2, ["prd.json is not UTF-8 text (line 2)"]),
        ("run", {"reports/a.md": "x" * 2_000_001}, 2, ["a.md is larger than the limit of 2 MB"]),
        ("run", {CONFIG: '{\n"tool": "amp",\n}'}, 2, [CONFIG, "line 3"]),
        ("run", {CONFIG: "[" * 100_000}, 2, [CONFIG, "nested too deeply"]),
        ("run", {CONFIG: '{"qualityChecks": "npm test"}'}, 2, ["qualityChecks", "array"]),
        ("run", {CONFIG: '{"maxMinutes": 0}'}, 2, [CONFIG, "maxMinutes"]),
        ("run", {CONFIG: '{"tool": "aider"}'}, 2, ['"aider"', "agentCommand"]),
        ("run", {CONFIG: '{"branchPrefix": "a b/"}'}, 2, ["branchPrefix"]),
        ("run", {CONFIG: '{"commitTitle": "{name}"}'}, 2, ["commitTitle", "{title}"]),
        ("run", {CONFIG: '{"copyFiles": ["../x"]}'}, 2, ["copyFiles"]),
        ("run", {CONFIG: '{"tool": "command"}', "reports/a.md": REPORT}, 2, ["agentCommand"]),
        ("run", {CONFIG: '{"baseBranch": "--upload-pack=x"}'}, 2, ["is no branch name"]),
        ("run", {CONFIG: '{"tool": "claude"}', "reports/a.md": REPORT}, 3, ["npm install -g"]),
        ("run", {CONFIG: '{"agentCommand": "nope -x"}', "reports/a.md": REPORT}, 3, ["`nope`"]),
        ("loop", {}, 2, [PLAN, "compound plan"]),
        ("loop", {PLAN: "```json\n{}\n```"}, 2, ["code fence"]),
        ("loop", plan(), 2, [PLAN, "no tasks"]),
        ("loop", plan(task("A"), stories=[task("B")]), 2, [PLAN, "tasks, stories"]),
        ("loop", {"ralph/prd.json": "[]"}, 2, ["--prd", "has ralph/prd.json"]),
        ("loop", plan(task("A", dependsOn=["A"])), 2, ["cycle"]),
        ("loop", plan(task("A", passes="maybe")), 2, ["tasks[0].passes"]),
        ("loop", plan(task("A"), branchName="a..b"), 2, ["not a valid git branch name"]),
        ("loop", plan(task("A", verify=["agent-browser open x"])), 3, ["npm install -g agent-b"]),
        ("loop --retry B", plan(task("A")), 2, ["no task B"]),
        ("plan missing.md", {}, 2, ["missing.md", "No such file"]),
        ("publish", {}, 2, ["compound run"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_it_is_refused_clearly_before_any_call(repo, command, files, status, words):
    repo.write(files)
    result = repo.compound(*command.split(), expect=status)
    for word in words:
        assert word in result.stderr
    assert "Traceback" not in result.stderr
    assert (result.stdout, repo.calls()) == ("", [])


def test_a_tilde_that_names_no_user_is_part_of_the_name(repo):
    repo.write({"~notes/day.md": "- Lesson: always run the migration before the seed script.\n"})
    repo.env["COMPOUNDED_HOME"] = "~skills"
    repo.compound("digest", "--output", "~morning.html")
    assert (repo.root / "~morning.html").is_file()
    repo.compound("memory", "sync", "~notes", "--no-llm")
    assert "seed script" in repo.compound("memory", "search", "migration").stdout
    repo.compound("memory", "forget", "--from", "~notes")
    assert "seed script" not in repo.compound("memory", "search", "migration").stdout
    assert "proposed" in repo.compound("skills", "status").stdout.lower()


def test_outside_a_repository(repo):
    assert "git init" in repo.compound("run", cwd=repo.home, expect=2).stderr


def test_status_of_a_plan_needs_no_repository(repo):
    tasks = [
        task("A", passes=True, notes=None),
        task("B", priority=2),
        task("C", priority=1, dependsOn=["B"]),
    ]
    (repo.home / "p.json").write_text(json.dumps({"tasks": tasks}))
    shown = repo.compound("status", "--prd", "p.json", "--json", cwd=repo.home).json
    assert [item["state"] for item in shown["tasks"]] == ["done", "todo", "todo"]
    assert shown["next"] == "B"


def test_a_plan_for_the_default_branch_gets_a_branch_of_its_own(repo):
    repo.write(plan(task("T-1", "double"), branchName="main", description="Work"))
    repo.script("T-1", adds("double"))
    assert "goes to compound/work" in repo.compound("loop").stderr
    assert repo.subjects() == ["Add double (T-1)"]


def test_a_plan_saved_on_windows_changes_only_where_it_must(repo):
    document = {"branchName": repo.branch, "tasks": [task("T-1", "double", notes="é")]}
    text = json.dumps(document, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    repo.write({PLAN: "\ufeff" + text})
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    repo.git("checkout", "-f", repo.branch)
    assert (repo.root / PLAN).read_bytes().decode() == "\ufeff" + text.replace("false", "true")
