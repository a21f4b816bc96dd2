"""`compound doctor --fix`, and what `doctor` says of the checks."""

import json
import os
from functools import partial

import pytest

from support.repo import CHECK, REPORT, TEST_CALC
from support.streams import fake_claude, result_event
from support.tools import needs_sandbox

NEEDS_DATA = TEST_CALC + '\n\nprint(open("data/seed").read())\n'
MAKES_DATA = {"setupCommands": ["mkdir -p data && echo 1 > data/seed"]}


def _pipe_in(answers):
    reading, writing = os.pipe()
    os.write(writing, answers.encode())
    os.close(writing)
    os.dup2(reading, 0)


def fix(repo, answers, expect, **env):
    prepare = partial(_pipe_in, answers)
    return repo.compound("doctor", "--fix", prepare=prepare, expect=expect, **env)


def config_of(repo):
    return (repo.root / "compound.config.json").read_text()


@pytest.fixture
def broken(repo):
    files = {"tests/test_calc.py": NEEDS_DATA, ".gitignore": "data/\n__pycache__/\n"}
    repo.commit(files | {"README.md": "Seed first.", ".github/workflows/ci.yml": "run: ./seed"})
    return repo


def test_a_linter_alone_is_refused_and_the_next_proposal_is_shown_and_written(broken):
    repo, before = broken, config_of(broken)
    repo.answer("setup.1", {"qualityChecks": ["python3 -m py_compile calc.py"]})
    repo.answer("setup.2", f"```json\n{json.dumps(MAKES_DATA | {'sandbox': False})}\n```")
    shown = fix(repo, "y\n", expect=0).stdout
    assert "1 test ran" in shown
    assert "+" in shown and "mkdir -p data" in shown
    assert config_of(repo) == before.replace("[]", json.dumps(MAKES_DATA["setupCommands"]))
    assert all(text in repo.prompt("setup") for text in ("data/seed", "Seed first.", "./seed"))
    assert "No check runs a test" in repo.prompt("setup", 2)
    assert repo.git("status", "--porcelain", "--ignored") == "M compound.config.json"
    assert "nothing to fix" in fix(repo, "", expect=0).stdout
    assert repo.calls() == ["setup setup"] * 2


@pytest.mark.parametrize("answers", ["", "no\n"])
def test_without_a_yes_nothing_is_written(broken, answers):
    before = config_of(broken)
    broken.answer("setup", MAKES_DATA)
    assert "mkdir -p data" in fix(broken, answers, expect=3).stdout
    assert config_of(broken) == before


def test_checks_that_judge_nothing_are_refused_for_three_rounds(broken):
    repo, before = broken, config_of(broken)
    repo.git("clone", "-q", str(repo.root), str(repo.base / "copy"))
    elsewhere = 'PYTHONPATH="$OUT/copy" python3 -P -m unittest discover -s tests'
    repo.answer("setup.1", {"qualityChecks": ["true"]})
    repo.answer("setup.2", MAKES_DATA | {"qualityChecks": [f"{CHECK} || true"]})
    linted = f"python3 -m py_compile calc.py && {elsewhere}"
    repo.answer("setup.3", MAKES_DATA | {"qualityChecks": [linted]})
    assert "does no worse" in fix(repo, "y\n", expect=3).stderr
    assert (config_of(repo), len(repo.calls())) == (before, 3)


def test_a_file_is_copied_and_an_address_is_used_only_with_leave_and_no_secret_is_sent(broken):
    repo, secret, token = broken, "plums-under-the-stairs", "t0ken-0f-the-shell"
    repo.write({"data/seed": secret})
    copies = {"copyFiles": ["data/seed"]}
    tried = {"setupCommands": ['touch "$OUT/tried"'], "env": {"DB": "postgres://localhost/shop"}}
    repo.configure(passEnv=["SHOP_TOKEN"], qualityChecks=[f"echo $SHOP_TOKEN; false && {CHECK}"])
    repo.answer("setup.1", tried)
    repo.answer("setup.2", copies | {"qualityChecks": ["cat data/seed; false"]})
    repo.answer("setup.3", copies | {"qualityChecks": [CHECK]})
    said = fix(repo, "n\ny\ny\n", expect=0, SHOP_TOKEN=token).stderr
    assert said.count("May compound") == 2
    assert not (repo.base / "tried").exists()
    assert json.loads(config_of(repo))["copyFiles"] == ["data/seed"]
    prompts = "".join(repo.prompt("setup", number) for number in (1, 2, 3))
    assert "[redacted]" in prompts
    assert secret not in prompts and token not in prompts


@needs_sandbox
def test_a_proposal_is_tried_confined(broken):
    broken.answer("setup.1", {"setupCommands": [f"touch '{broken.root}/planted'"]})
    broken.answer("setup.2", MAKES_DATA)
    fix(broken, "y\n", expect=0)
    assert "sandbox refused" in broken.prompt("setup", 2)
    assert not (broken.root / "planted").exists()


def test_tests_whose_runner_gives_no_report_count_too(repo):
    repo.git("rm", "-rq", "tests")
    repo.commit({"tests/test.sh": "python3 -c 'import calc; assert calc.add(1, 1) == 2'\n"})
    repo.configure(qualityChecks=None)
    repo.answer("setup", {"qualityChecks": ["sh tests/test.sh"]})
    assert "uncounted" in fix(repo, "yes\n", expect=0).stdout
    assert json.loads(config_of(repo))["qualityChecks"] == ["sh tests/test.sh"]


def test_a_proposal_under_which_the_project_itself_fails_is_offered_once_it_is_repeated(broken):
    failing = TEST_CALC.replace("5)", "6)")
    broken.commit({"tests/test_wrong.py": failing})
    broken.answer("setup", MAKES_DATA)
    assert "2 tests ran, 1 failed" in fix(broken, "y\n", expect=0).stdout
    assert len(broken.calls()) == 2


def findings(repo, expect):
    repo.write({"reports/daily.md": REPORT})
    listed = repo.compound("doctor", "--json", expect=expect).json["findings"]
    return {finding["name"]: (finding["status"], finding["detail"]) for finding in listed}


def test_doctor_counts_the_tests_shows_each_failure_and_names_another_toolchain(repo):
    failing = ["echo $((6*7)); false", "echo $((7*7)); false"]
    repo.commit({".python-version": "2.7\n", "web/compound.config.json": "{}"})
    repo.configure(qualityChecks=[*failing, CHECK])
    found = findings(repo, expect=0)
    assert all(text in found["checks"][1] for text in ("1 test ran", "42", "49"))
    assert ".python-version asks for python 2.7" in found["toolchains"][1]
    assert "web/compound.config.json" in found["config"][1]
    repo.configure(qualityChecks=failing)
    status, detail = findings(repo, expect=3)["checks"]
    assert (status, detail.count("42"), detail.count("49")) == ("problem", 1, 1)


def test_doctor_passes_an_app_that_only_builds_and_says_that_no_test_judges_it(repo):
    repo.git("rm", "-rq", "tests")
    repo.configure(qualityChecks=["python3 -m py_compile calc.py"])
    repo.commit()
    found = findings(repo, expect=0)
    assert "no test judges" in found["checks"][1]
    assert found["isolation"][0] == "ok"
    assert "nothing to fix" in fix(repo, "", expect=0).stdout


def test_doctor_is_not_ready_while_none_of_the_projects_tests_passes(broken):
    broken.configure(qualityChecks=["python3 -m py_compile calc.py", CHECK])
    status, detail = findings(broken, expect=3)["checks"]
    assert status == "problem" and "data/seed" in detail


def test_the_rounds_end_at_the_limit_on_money(broken):
    fake_claude(broken)
    broken.configure(maxCostUsd=1)
    answer = json.dumps({"qualityChecks": ["true"]})
    broken.script("setup", result_event(result=answer, total_cost_usd=1.2))
    assert "maxCostUsd" in fix(broken, "", expect=1).stderr
    assert len(broken.calls()) == 1
