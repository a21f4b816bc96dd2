"""`agentArgs`, `instructions`, `models.escalate` and `fallbackTool`, with scripted agents."""

import json
import time

import pytest

from orchestrator.run import calling
from support.repo import adds, task
from support.streams import fake_claude, result_event, turn_completed
from support.tools import needs_sandbox


def test_flags_and_instructions_reach_the_work_and_a_stuck_task_gets_the_stronger_model(repo):
    repo.script_a_night()
    repo.program(
        "mine", 'printf "%s|" "$COMPOUND_MODEL" "$@" >> "$OUT/given"; bash "$OUT/agent/agent"'
    )
    repo.write({"house rules.md": "\ufeffPrefer {{ small }} steps.\r\n"})
    repo.configure(agentCommand="mine", agentArgs=["--say", "$HOME; a"], review=True)
    repo.configure(instructions="house rules.md", maxAttempts=5)
    repo.configure(models={"implement": "usual", "escalate": "strong"})
    repo.script("T-1", f'[ "$COMPOUND_MODEL" = strong ] || exit 0\n{adds("double")}')
    assert "T-1 gets the stronger model, strong" in repo.compound("run", expect=None).stderr
    assert repo.states() == {"T-1": "proven"}
    models = ["", "", "", "usual", "usual", "strong", ""]
    assert (repo.base / "given").read_text() == "".join(f"{m}|--say|$HOME; a|" for m in models)
    told = [
        name
        for name in ("analyze", "prd", "tasks", "T-1", "review")
        if "{{ small }} steps.\n" in repo.prompt(name)
    ]
    assert told == ["prd", "tasks", "T-1", "review"]


def limit_until(moment):
    event = {"type": "rate_limit_event"}
    event["rate_limit_info"] = {"status": "rejected", "resetsAt": moment}
    return f"\necho '{json.dumps(event)}'" + result_event("rate_limit")


@pytest.fixture
def codex_stands_by(repo):
    fake_claude(repo)
    repo.program(
        "codex",
        """
        [ "$1" = exec ] || exit 0
        { echo "$@"; env; cat - ~/.claude/.credentials.json "$CODEX_HOME/auth.json" begun.txt
        } > "$OUT/codex-$COMPOUND_PHASE-$COMPOUND_TASK_ID"
        bash "$OUT/agent/by-codex-$COMPOUND_TASK_ID.sh"
        """,
    )
    repo.configure(fallbackTool="codex", agentArgs=["--theirs"], models={"default": "theirs"})
    used = turn_completed(input_tokens=1000, output_tokens=100)
    for name, work in (("T-1", adds("double")), ("T-2", adds("twice")), ("", "")):
        repo.script(f"by-codex-{name}", work + used)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))


@needs_sandbox
def test_the_fallback_goes_on_in_the_same_tree_with_only_its_own_login(repo, codex_stands_by):
    for name in (".claude/.credentials.json", ".codex/auth.json"):
        (repo.home / name).parent.mkdir()
        (repo.home / name).write_text(json.dumps({"of": f"stored in {name}"}))
    look = '{ env; cat ~/.codex/auth.json || true; } > "$OUT/claude"; echo Half done > begun.txt'
    repo.script("T-1", look + limit_until(time.time() + 86400))
    repo.configure(maxAttempts=1)
    keys = {"CODEX_API_KEY": "codex-key-1", "CLAUDE_CODE_OAUTH_TOKEN": "claude-key-1"}
    assert "codex takes over" in repo.compound("loop", "--review", **keys).stderr
    assert repo.states() == {"T-1": "proven", "T-2": "proven"}
    first, second = ((repo.base / name).read_text() for name in ("claude", "codex-implement-T-1"))
    assert "claude-key-1" in first and "codex-key-1" not in first and "stored in" not in first
    for words in ("codex-key-1", "stored in .codex", "Half done", "# You take over"):
        assert words in second
    for words in ("claude-key-1", "stored in .claude", "theirs"):
        assert words not in second
    calls = repo.events("called")
    assert [call["by"] for call in calls] == ["claude", "codex", "codex", "codex"]
    assert all(call["estimate_usd"] > 0 for call in calls[1:])
    assert "with claude (codex took over at a usage limit)" in repo.pull_request_text()


def test_a_limit_that_ends_within_the_night_is_waited_out(repo, codex_stands_by):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", limit_until(time.time() - 1))
    repo.script("T-1", adds("double") + result_event())
    repo.compound("loop")
    assert [call["by"] for call in repo.events("called")] == ["claude", "claude"]


def no_waiting():
    calling._FIRST_WAIT_SECONDS = 0


def test_a_limit_with_no_end_named_is_left_after_a_few_tries_by_all_jobs(repo, codex_stands_by):
    checks = [task(name, kind="check", dependsOn=[]) for name in ("T-1", "T-2")]
    repo.plan(*checks)
    for name in ("T-1", "T-2"):
        repo.script(name, result_event("rate_limit"))
        repo.script(
            f"by-codex-{name}", f"cp tests/test_calc.py tests/test_{name[-1]}.py{turn_completed()}"
        )
    repo.compound("loop", "--jobs", "2", prepare=no_waiting)
    assert len(repo.events("fell_back")) == 1
    assert 6 <= len(repo.calls()) <= 12


def test_doctor_a_run_and_a_workflow_all_know_the_fallback(repo):
    repo.configure(fallbackTool="Gemini")
    repo.plan(task("T-1", "double"))
    for command in (["doctor", "--quick"], ["loop"]):
        assert "fallbackTool cannot be used" in repo.compound(*command, expect=3).text
    repo.compound("schedule", "install", "--github")
    (workflow,) = repo.root.glob(".github/workflows/*")
    assert "npm install -g @google/gemini-cli" in workflow.read_text()
    assert "secrets.GEMINI_API_KEY" in workflow.read_text()
