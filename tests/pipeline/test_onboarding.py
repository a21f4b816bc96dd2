"""`compound init` and `compound doctor`."""

import json
import subprocess

import pytest
from jsonschema import validate

from orchestrator.system.schema import load_schema
from support.forge import Forge
from support.repo import REPORT, task
from support.streams import fake_claude


def findings(repo, *flags, expect):
    listed = repo.compound("doctor", "--json", *flags, expect=expect).json["findings"]
    return {finding["name"]: finding for finding in listed}


def test_init_sets_a_node_project_up_and_is_safe_to_run_again(repo):
    path = repo.root / "compound.config.json"
    path.unlink()
    repo.git("rm", "-rq", "tests")
    scripts = {"test": "jest", "lint": "eslint .", "staged": "lint-staged"}
    package = {"scripts": scripts, "devDependencies": {"prettier": "3", "@commitlint/cli": "1"}}
    repo.write({"package.json": json.dumps(package), "package-lock.json": "{}"})
    repo.write({".husky/pre-commit": "npm run staged\nnpm run spell\n"})
    repo.program("claude", "true")
    repo.program("codex", "true")
    mine = repo.home / ".codex/skills/prd/SKILL.md"
    mine.parent.mkdir(parents=True)
    mine.write_text("My own.")

    shown = repo.compound("init").stdout
    config = json.loads(path.read_text())
    validate(config, load_schema("config"))
    assert config["tool"] == "claude"
    assert config["qualityChecks"] == ["npm run lint", "npm test"]
    assert '  "setupCommands": ["npm ci"],\n' in path.read_text()
    assert config["commitTitle"] == "{type}: {title_lower} ({id})"
    assert "without permission prompts" in shown
    assert "npm run spell" in shown
    assert "npm run staged" not in shown
    assert (repo.root / "reports").is_dir()
    for skill in (".claude/skills/prd", ".claude/skills/tasks", ".codex/skills/tasks"):
        assert (repo.home / skill / "SKILL.md").read_text().startswith("---\nname: ")

    path.write_text('{"tool": "codex"}')
    repo.compound("init")
    assert (path.read_text(), mine.read_text()) == ('{"tool": "codex"}', "My own.")


@pytest.mark.quick
def test_doctor_passes_a_sound_project_and_spends_nothing(repo, serve):
    repo.write({"reports/daily.md": REPORT})
    forge = Forge(repo, serve)
    found = findings(repo, expect=0)
    assert {finding["status"] for finding in found.values()} == {"ok"}
    assert "fails, as it should" in found["isolation"]["detail"]
    assert repo.calls() == []
    assert repo.git("branch", "--format=%(refname:short)", cwd=forge.remote) == "main"


def test_doctor_lists_every_problem_with_its_fix(repo, serve):
    Forge(repo, serve)
    del repo.env["GITHUB_TOKEN"]
    fake_claude(repo)
    repo.program("claude", "echo '{\"loggedIn\": false}'; exit 1")
    repo.configure(qualityChecks=["no-such-linter"])
    repo.plan(task("T-1", acceptanceCriteria=["agent-browser shows the button"]))
    problems = {
        n: f["fix"] for n, f in findings(repo, expect=3).items() if f["status"] == "problem"
    }
    assert list(problems) == ["report", "agent", "forge", "plan", "checks"]
    assert "claude auth login" in problems["agent"]
    assert all(problems.values())


def test_doctor_notices_tests_that_import_another_copy_of_the_code(repo):
    elsewhere = repo.base / "elsewhere"
    repo.git("clone", "-q", str(repo.root), str(elsewhere))
    tests = f"PYTHONPATH={elsewhere} python3 -P -m unittest discover -s tests"
    repo.configure(qualityChecks=["! grep -q raise calc.py", tests])
    assert "still passes" in findings(repo, expect=3)["isolation"]["detail"]


def test_the_first_config_names_a_schema_that_is_there(repo):
    path = repo.root / "compound.config.json"
    path.unlink()
    repo.compound("init", "--no-skills")
    named = repo.root / json.loads(path.read_text())["$schema"]
    assert json.loads(named.read_text()) == load_schema("config")


def test_a_job_of_compound_products_goes_on_through_the_stand_ins(repo):
    folder, old = repo.root / "scripts/compound", "#!/bin/bash\n# Compound Product\nexit 9\n"
    names = ("auto-compound.sh", "loop.sh", "progress.txt")
    repo.script_a_night()
    repo.plan(task("T-1", "double"))
    repo.commit({f"scripts/compound/{name}": old for name in names})
    assert "init --stand-ins" in repo.compound("init").stdout
    assert repo.git("status", "--porcelain") == ""
    for result in ("installed", "current"):
        found = repo.compound("init", "--stand-ins", "--json").json["stand_ins"]
        assert list(found.values()) == [result] * 2
    assert repo.git("diff", "--name-only").split() == [f"scripts/compound/{n}" for n in names[:2]]
    assert [path.read_text() for path in folder.glob("*.orig*")] == [old] * 2

    def job(script, *flags):
        """From another folder, and with no `compound` on its PATH."""
        options = {"cwd": repo.home, "env": repo.env, "capture_output": True, "text": True}
        return subprocess.run([folder / script, *flags], **options)

    dry = job("auto-compound.sh", "--verbose", "--dry-run")
    assert (dry.returncode, repo.calls()) == (0, ["analyze analyze"])
    assert "Add double()" in dry.stdout
    assert "--verbose is ignored" in dry.stderr
    assert job("loop.sh", "--tool", "amp", "3").returncode == 3
    assert job("loop.sh", "3").returncode == 0
    assert repo.show("scripts/compound/progress.txt").startswith(old)


def test_doctor_shows_why_a_check_already_fails(repo):
    repo.script_a_night()
    repo.configure(qualityChecks=[*repo.config["qualityChecks"], "echo $((6*7)) is bad; false"])
    assert "42 is bad" in repo.compound("doctor").stdout
