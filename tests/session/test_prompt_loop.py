"""`compound loop --prompt`, with a scripted agent."""

import pytest

from support.models import tool
from support.repo import CHECK, TEST_CALC, adds, finish, wait_until

PROMISE = "\necho '<promise>COMPLETE</promise>'\n"
VERIFY = "python3 -c 'from calc import double'"
LOOP = ("loop", "--prompt", "Add double()\nDon't $(touch made)", "--verify", VERIFY)


@pytest.mark.quick
def test_a_false_promise_goes_back_and_a_true_one_lands_on_a_branch(repo):
    repo.script("implement", "echo note > notes.txt; echo I began." + PROMISE)
    repo.script("repair", adds("double") + PROMISE)
    result = repo.compound(*LOOP, "--json").json
    assert (result["ended"], result["iterations"]) == ("complete", 2)
    assert result["checks"] == {VERIFY: True, CHECK: True}
    prompt = repo.prompt("repair")
    assert "Don't $(touch made)" in prompt and "ImportError" in prompt and "I began." in prompt
    repo.branch = result["branch"]
    assert repo.subjects() == ["Add double() (loop)"] and "notes.txt" in repo.files()
    assert (
        repo.git("status", "--porcelain") == "" and repo.git("branch", "--show-current") == "main"
    )
    repo.assert_every_commit_passes(CHECK, VERIFY)


def test_unfinished_work_is_kept_and_the_same_command_goes_on(repo):
    repo.script("implement", "echo x >> log.txt; echo COMPLETE")
    stopped = repo.compound(*LOOP, "2", "--json", expect=1).json
    assert (stopped["ended"], stopped["branch"]) == ("limit", None)
    repo.git("apply", "--check", stopped["patch"])
    repo.script("implement", adds("double") + PROMISE)
    assert "git merge compound/add-double" in repo.compound(*LOOP).stdout
    assert repo.show("log.txt", "compound/add-double") == "x\nx"
    assert "git merge compound/add-double-2" in repo.compound(*LOOP).stdout
    assert "log.txt" not in repo.git("ls-tree", "compound/add-double-2")


def test_an_interruption_loses_no_work(repo):
    repo.script("implement.1", "echo x > log.txt; touch $OUT/working; sleep 600")
    repo.script("implement.2", adds("double") + PROMISE)
    child = repo.start(*LOOP)
    wait_until((repo.base / "working").exists)
    child.terminate()
    finish(child, expect=130)
    repo.compound(*LOOP)
    assert repo.show("log.txt", "compound/add-double") == "x"


def test_with_claude_code_the_cost_limit_ends_it_and_keeps_the_work(repo, claude):
    repo.configure(tool="claude", passEnv=["ANTHROPIC_API_KEY"], maxCostUsd=0.05)
    claude.script = [[tool("Bash", command="echo x >> log.txt")] for _ in range(50)]
    result = repo.compound("loop", "--prompt", "Go", "--json", expect=1).json
    assert (result["ended"], result["iterations"]) == ("limit", 0) and "maxCostUsd" in result["why"]
    assert "log.txt" in repo.git("apply", "--stat", result["patch"])


def test_rewritten_tests_need_a_reason(repo):
    repo.script("implement", "sed -i.local 's/2, 3), 5/0, 0), 0/' tests/test_calc.py" + PROMISE)
    repo.script("repair", "echo '<changes-tests>Zero matters more.</changes-tests>'" + PROMISE)
    result = repo.compound("loop", "--prompt", "Go")
    assert "tests/test_calc.py (rewritten)" in repo.prompt("repair")
    assert "Review tests/test_calc.py (rewritten). The agent's reason: Zero" in result.stdout


def test_a_line_that_only_adds_to_a_test_cannot_hide_broken_code(repo):
    hide = (
        "sed -i.local 's/a + b/a - b/' calc.py; echo 'add = lambda a, b: 5' >> tests/test_calc.py"
    )
    repo.script("implement", hide + PROMISE)
    result = repo.compound("loop", "1", "--prompt", "Go", "--json", expect=1).json
    assert (result["ended"], result["branch"]) == ("limit", None)
    assert result["changed_tests"] == ["tests/test_calc.py (rewritten)"]


def test_a_test_that_the_agents_code_weakens_while_the_checks_run_needs_a_reason_too(repo):
    weaken = "import os; os.system('sed -i.local s/5/-1/ tests/test_calc.py')"
    repo.write({repo.base / "weaken": weaken})
    plant = "sed -i.local 's/a + b/a - b/' calc.py; cat $OUT/weaken >> calc.py"
    repo.script("implement", plant + PROMISE)
    result = repo.compound("loop", "1", "--prompt", "Go", "--json", expect=1).json
    assert result["changed_tests"] == ["tests/test_calc.py (rewritten)"]


def test_the_agents_settings_and_the_config_reach_no_commit(repo):
    own = "mkdir .claude; echo {} > .claude/settings.json; echo {} > compound.config.json\n"
    repo.script("implement", own + adds("double") + PROMISE)
    branch = repo.compound(*LOOP, "--json").json["branch"]
    changed = repo.git("diff", "--name-only", "main", branch).split()
    assert changed == ["calc.py", "tests/test_double.py"]


def test_a_false_promise_hears_of_every_check_that_fails(repo):
    repo.script("implement", "echo 'def add(a, b): return 0' > calc.py" + PROMISE)
    result = repo.compound(*LOOP, "1", "--json", expect=1).json
    assert result["checks"] == {VERIFY: False, CHECK: False}


def test_a_check_that_was_red_excuses_only_the_tests_that_failed_before(repo):
    repo.commit({"tests/test_old.py": TEST_CALC.replace("3), 5", "3), 6")})
    repo.script("implement", "echo 'def add(a, b): return 0' > calc.py" + PROMISE)
    repo.script("repair", "git checkout calc.py\n" + adds("double") + PROMISE)
    result = repo.compound("loop", "--prompt", "Go", "--json").json
    assert (result["ended"], result["iterations"]) == ("complete", 2)
    assert "these are new" in repo.prompt("repair")


@pytest.mark.parametrize(
    ("work", "changed_tests"),
    [
        ("echo 'def add(a, b): return 0' > calc.py", ["tests/test_calc.py (rewritten)"]),
        ("true", []),
    ],
)
def test_a_check_that_stays_red_is_run_with_the_earlier_tests_too(repo, work, changed_tests):
    repo.commit({"tests/test_old.py": TEST_CALC.replace("3), 5", "3), 6")})
    repo.script("implement", f"{work}; echo 'add = lambda a, b: 5' >> tests/test_calc.py{PROMISE}")
    status = 1 if changed_tests else 0
    result = repo.compound("loop", "1", "--prompt", "Go", "--json", expect=status).json
    assert result["changed_tests"] == changed_tests


def test_a_passing_test_that_is_removed_while_the_checks_run_needs_a_reason(repo):
    repo.commit({"tests/test_more.py": TEST_CALC})
    remove = """echo 'import os; os.system("rm -f tests/test_calc.py")' >> calc.py"""
    repo.script("implement", remove + PROMISE)
    result = repo.compound("loop", "1", "--prompt", "Go", "--json", expect=1).json
    assert result["changed_tests"] == ["tests/test_calc.py (removed)"]


def test_a_promise_that_changes_nothing_makes_no_branch(repo):
    repo.script("implement", PROMISE)
    result = repo.compound("loop", "--prompt", "Go", "--verify", "true", "--json").json
    assert (result["ended"], result["branch"]) == ("complete", None)


def test_a_secret_reaches_no_branch_even_without_checks(repo):
    repo.script("implement", f"echo ghp_{'a1' * 18} > key.txt" + PROMISE)
    repo.script("repair", "echo '<blocked>I need that key.</blocked>'")
    result = repo.compound("loop", "--prompt", "Go", "--no-checks", expect=1)
    assert "holds a secret" in repo.prompt("repair") and "I need that key." in result.stdout
    assert repo.git("branch", "--format=%(refname:short)") == "main"


def test_an_agent_that_only_echoes_its_prompt_ends_the_loop_as_idle(repo):
    repo.configure(agentCommand="cat")
    result = repo.compound(
        "loop", "--prompt", "Go", "--completion-promise", "A *", "--json", expect=1
    )
    assert (result.json["ended"], result.json["iterations"]) == ("idle", 5)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--verify", "true"],
        ["--prompt", " "],
        ["--prompt", "Go", "--prd", "prd.json"],
        ["--prompt", "Go", "--completion-promise", ""],
        ["--prompt", "Go", "--verify", ""],
        ["--prompt", "Go", "--verify", "if true"],
    ],
    ids=" ".join,
)
def test_bad_arguments_are_refused_before_any_agent_runs(repo, arguments):
    assert "Error:" in repo.compound("loop", *arguments, expect=2).stderr
    assert repo.calls() == []


def test_a_skill_earns_a_use_only_when_it_was_applied_and_the_work_was_accepted(repo, skills):
    skills.add("add-double", "trusted", "Multiply by two.", "Add a double function")
    skills.add("bake-bread", "trusted", "Knead.", "Bake bread")
    skills.rule("tabs", "Indent with tabs.")
    repo.compound("skills", "use", "add-double")
    claim = "echo x >> log.txt; echo '<skill-used>add-double, bake-bread</skill-used>'"
    repo.script("implement", claim)
    assert repo.compound(*LOOP, "1", "--json", expect=1).json["skills"] == ["add-double"]
    prompt = repo.prompt("implement")
    assert "Multiply by two." in prompt and "Indent with tabs." in prompt and "Knead" not in prompt
    assert skills.show("add-double")["streak"] == 0
    repo.script("implement", adds("double") + PROMISE)
    result = repo.compound(*LOOP, "--json").json
    assert "Skills applied: add-double." in repo.git("log", "-1", result["branch"])
    use = skills.show("add-double")["history"][-1]
    assert (use["event"], use["evidence"]["commit"]) == (
        "used",
        repo.git("rev-parse", result["branch"]),
    )
    assert skills.show("tabs")["uses"] == skills.show("bake-bread")["uses"] == 0
