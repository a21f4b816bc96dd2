"""Whole commands, with a scripted agent that speaks the Agent Client Protocol."""

import shlex
import signal
import sys

import pytest

from support.repo import adds, finish, task, wait_until
from support.tools import ROOT, needs_sandbox

AGENT = shlex.join([sys.executable, "-I", str(ROOT / "tests/support/acp_agent.py")])


@pytest.fixture(autouse=True)
def planned(repo):
    repo.configure(tool=None, agentCommand=None, acpCommand=AGENT)
    repo.plan(task("T-1", "double"))


def test_it_does_a_task_with_the_chosen_model_and_no_log_has_a_secret_in_pieces(repo):
    secret = "ghp_" + "a1B2" * 9
    repo.configure(models={"implement": "large"}, agentArgs=["--say", "$HOME; a"])
    repo.script(
        "T-1", adds("double") + f'echo "<learning>On $CHOSEN_MODEL $ARGUMENTS.</learning> {secret}"'
    )
    result = repo.compound("loop", "--json").json
    assert (result["cost_usd"], result["cost_is_estimate"]) == (0.25, False)
    assert repo.states() == {"T-1": "proven"}
    assert "On large --say $HOME; a." in repo.show("scripts/compound/progress.txt")
    assert "Run the script" in repo.compound("logs").stdout
    assert not [path for path in repo.state_files() if b"a1B2" in path.read_bytes()]


def test_a_usage_limit_past_the_night_ends_it_and_says_when_it_resets(repo):
    error = '{"code": -32003, "message": "Quota", "data": {"resetsAt": "2099-06-15T12:00:00Z"}}'
    repo.script("T-1", f"echo '{error}'; exit 1")
    assert "(usage limit) until 2099-06-1" in repo.compound("loop", expect=None).text
    assert len(repo.calls()) == 1


def test_a_stopped_run_is_resumed(repo):
    repo.script("T-1.1", 'touch "$OUT/began"; sleep 600')
    repo.script("T-1", adds("double"))
    child = repo.start("loop")
    wait_until((repo.base / "began").exists)
    child.send_signal(signal.SIGINT)
    finish(child, expect=130)
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("echo Out of cheese >&2; exit 7", ["exit status 7", "`initialize`", "Out of cheese"]),
        ("yes Welcome", ["not the Agent Client Protocol", "printed: Welcome"]),
        ("sleep 600", ["gave no answer to `initialize`"]),
    ],
)
def test_a_dead_or_babbling_agent_gets_a_clear_error_and_uses_no_attempt(repo, line, said):
    repo.configure(acpCommand=line, agentSilenceMinutes=0.005 if "sleep" in line else None)
    error = repo.compound("loop", expect=3).stderr
    assert [words for words in said if words not in error] == []
    assert not repo.events("rejected")


def test_one_that_talks_on_after_its_answer_is_ended(repo):
    repo.configure(acpCommand=f"{AGENT}; while sleep 0.2; do echo more; done")
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_doctor_opens_a_session_and_spends_nothing(repo):
    def finding():
        found = repo.compound("doctor", "--quick", "--json", expect=None).json["findings"]
        return next(item for item in found if item["name"] == "agent")

    assert finding()["status"] == "ok"
    (repo.base / "logged out").touch()
    assert "is not logged in" in finding()["detail"]
    assert not repo.calls()


@pytest.mark.parametrize(
    ("config", "status", "said"),
    [
        ({"tool": "acp", "acpCommand": None}, 2, "acpCommand is not set"),
        ({"acpCommand": "nonesuch --acp"}, 3, "acpCommand starts `nonesuch`"),
        ({"tool": "qwen", "acpCommand": None}, 3, "npm install -g @qwen-code/qwen-code"),
    ],
)
def test_one_that_cannot_be_started_is_found_before_any_work(repo, config, status, said):
    repo.configure(**config)
    assert said in repo.compound("loop", expect=status).stderr


@needs_sandbox
def test_a_named_agent_gets_its_own_command_and_login_and_the_checks_get_neither(repo):
    repo.program("agent", f'exec {AGENT} "$@"')
    for name in (".config/cursor/auth.json", ".gemini/oauth_creds.json"):
        (repo.home / name).parent.mkdir(parents=True)
        (repo.home / name).write_text('{"of": "the user"}')
    look = 'echo "$CURSOR_API_KEY $GEMINI_API_KEY"; cat ~/.config/cursor/auth.json ~/.gemini/*.json'
    checks = [*repo.config["qualityChecks"], f'({look}) > "$OUT/check" || true']
    repo.configure(tool="cursor", acpCommand=None, models={"default": "m"}, qualityChecks=checks)
    repo.script("T-1", adds("double") + f'(echo $ARGUMENTS; {look}) > "$OUT/saw" || true')
    repo.configure(agentArgs=["--fast"])
    repo.compound("loop", CURSOR_API_KEY="dummy-cursor", GEMINI_API_KEY="dummy-gemini")
    assert (
        repo.base / "saw"
    ).read_text() == '--model m --fast acp\ndummy-cursor \n{"of": "the user"}'
    assert (repo.base / "check").read_text() == " \n"


def test_init_finds_it_and_gives_each_installed_agent_the_skills(repo):
    (repo.root / "compound.config.json").unlink()
    for name in ("gemini", "opencode", "copilot", "qwen", "cursor-agent"):
        repo.program(name, "exit 1")
    assert repo.compound("init", "--json").json["tool"] == "gemini"
    found = {path.parents[2].name for path in repo.home.rglob("skills/prd/SKILL.md")}
    assert found == {".gemini", "opencode", ".copilot", ".qwen", ".cursor"}


def test_a_workflow_installs_it_and_asks_for_its_key(repo):
    repo.configure(tool="gemini", acpCommand=None)
    repo.compound("schedule", "install", "--github")
    (workflow,) = repo.root.glob(".github/workflows/*")
    assert "npm install -g @google/gemini-cli" in workflow.read_text()
    assert "secrets.GEMINI_API_KEY" in workflow.read_text()
