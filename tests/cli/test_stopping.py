"""However a run stops, its last lines say what was done, what was not and why, and what to type."""

import re
import shlex
import shutil
import signal

import pytest

from support.forge import Forge
from support.github import GitHub
from support.repo import adds, finish, task, wait_until

WAITS = 'touch "$OUT/waiting"; sleep 600'


@pytest.fixture
def planned(repo):
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    return repo


def next_command(text):
    last = text.splitlines()[-1]
    assert last.startswith("Next: "), text
    return last.removeprefix("Next: ")


def type_next(repo, text, *more, **how):
    program, *arguments = shlex.split(next_command(text))
    assert program == "compound"
    return repo.compound(*arguments, *more, **how)


def assert_one_done_and_one_not(text, state):
    assert re.search(r"done +T-1 +Add double \[proven\]", text), text
    assert re.search(rf"{state} +T-2 +Add twice", text), text


def test_a_blocked_task_gets_another_go_with_a_hint(planned):
    planned.script("T-2", "echo '<blocked>Which name?</blocked>'")
    stopped = planned.compound("loop", expect=1).stdout
    assert_one_done_and_one_not(stopped, "blocked")
    assert "Which name?" in stopped and "--hint" in stopped
    assert (
        next_command(stopped)
        == "compound loop --retry T-2 --branch compound/work --hint 'YOUR ANSWER'"
    )
    assert "compound logs T-2 --run compound/work" in stopped

    planned.script("T-2", adds("twice"))
    retried = type_next(planned, stopped, "--hint", "Call it {{ twice }}.")
    assert "T-2 gets another go, with your hint" in retried.stderr
    assert "Call it {{ twice }}." in planned.prompt("T-2", 2)
    assert "Call it" not in planned.prompt("T-2", 1)
    assert planned.states() == {"T-1": "proven", "T-2": "proven"}
    assert next_command(retried.stdout).endswith("git merge compound/work")


def test_a_hint_needs_a_task_that_exists(planned):
    assert "--hint needs --retry" in planned.compound("loop", "--hint", "x", expect=2).stderr
    assert "T-1, T-2" in planned.compound("loop", "--retry", "T-9", expect=2).stderr
    assert planned.calls() == []


def test_at_a_limit(planned):
    planned.script("T-2", "echo 'Nothing to it.'")
    stopped = planned.compound("loop", "2", "--tool", "command", expect=1).stdout
    assert_one_done_and_one_not(stopped, "todo")
    assert "Last rejection: The task's verify" in stopped
    assert "Stopped: The loop made the 2 iterations asked for." in stopped
    assert next_command(stopped) == "compound loop --tool command --branch compound/work"


def test_a_run_that_was_kept_local_stays_so(repo):
    repo.script_a_night(task("T-1", "double"), task("T-2"))
    repo.script("T-2", "echo '<blocked>No.</blocked>'")
    stopped = repo.compound("run", "--no-pr", expect=1).stdout
    for text in (stopped, repo.compound("status").stdout):
        assert next_command(text).startswith(
            "compound run --no-pr --retry T-2 --branch compound/work"
        )


def test_on_a_broken_environment(planned):
    planned.script("T-2", "exit 127")
    stopped = planned.compound("loop", expect=3).stderr
    assert_one_done_and_one_not(stopped, "todo")
    assert "The agent cannot work" in stopped
    planned.script("T-2", adds("twice"))
    type_next(planned, stopped)


def test_before_there_is_a_plan(repo):
    repo.script_a_night()
    repo.answer("analyze", "No JSON here.")
    stopped = repo.compound("run", "--no-pr", expect=1).stderr
    assert "No task was started.\nError: " in stopped
    assert next_command(stopped) == "compound run --no-pr"
    assert "no usable answer" in repo.compound("status").stdout


def test_when_only_publishing_failed(repo, serve):
    repo.script_a_night()
    hook = Forge(repo, serve).remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    stopped = repo.compound("run", expect=3).stderr
    assert next_command(stopped) == "compound publish --branch compound/work"


def test_a_demo_that_is_not_logged_in_names_its_own_option(repo):
    repo.program("claude", """echo '{"loggedIn": false}'; exit 1""")
    stopped = repo.compound("demo", "--tool", "claude", "--dir", str(repo.base / "d"), expect=3)
    assert "--pass-env ANTHROPIC_API_KEY" in stopped.stderr and "passEnv" not in stopped.stderr


def test_with_nothing_to_do(repo):
    repo.script_a_night()
    repo.answer("analyze", {"priorities": [], "why_nothing": "All is well."})
    stopped = repo.compound("run").stdout
    assert "All is well." in stopped and next_command(stopped) == "compound digest --open"
    assert repo.compound("status", "--json").json["latest_run"]["reason"] == "idle"


def test_on_a_signal(planned):
    planned.script("T-2", WAITS)
    child = planned.start("loop")
    wait_until((planned.base / "waiting").exists)
    child.send_signal(signal.SIGINT)
    stopped = finish(child, 130).stderr
    assert_one_done_and_one_not(stopped, "todo")
    assert next_command(stopped) == "compound loop"


def test_after_a_kill_status_says_it(planned):
    planned.script("T-2", WAITS)
    child = planned.start("loop")
    wait_until((planned.base / "waiting").exists)
    child.kill()
    finish(child, -signal.SIGKILL)
    status = planned.compound("status").stdout
    assert_one_done_and_one_not(status, "todo")
    assert "`compound loop`, killed" in status
    assert next_command(status) == "compound loop --branch compound/work"


@pytest.fixture
def stuck_run(repo):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-2.1", "echo '<blocked>Which name?</blocked>'")
    repo.script("T-2.2", adds("twice"))
    repo.compound("run", expect=1)
    return repo


def test_loop_retries_a_task_of_a_run_and_pushes_nothing(stuck_run):
    remote = stuck_run.add_remote()
    stuck_run.compound("loop", "--retry", "t-2", "--hint", "Call it twice.")
    assert stuck_run.states() == {"T-1": "proven", "T-2": "proven"}
    assert "Call it twice." in stuck_run.prompt("T-2", 2)
    assert stuck_run.git("branch", "--format=%(refname:short)", cwd=remote) == "main"


def test_a_retry_needs_no_report(stuck_run):
    (stuck_run.root / "reports/daily.md").unlink()
    stuck_run.compound("run", "--retry", "T-2")
    assert stuck_run.states() == {"T-1": "proven", "T-2": "proven"}


@pytest.mark.parametrize("name", ["T-02", "T-1"])
def test_a_retry_of_no_blocked_task_takes_up_nothing_new(stuck_run, name):
    stuck_run.write({"reports/daily.md": "# Later\n\n- Another crash\n"})
    calls = stuck_run.calls()
    refused = stuck_run.compound("run", "--retry", name, expect=2).stderr
    assert f"no blocked task {name}" in refused and "T-2" in refused
    assert stuck_run.calls() == calls


def test_the_demos_next_command_works_from_where_it_was_typed(repo):
    folder = repo.base / "a demo"
    ended = repo.compound("demo", "--dir", str(folder)).stdout
    assert shlex.split(next_command(ended))[:4] == ["cd", str(folder), "&&", "compound"]


def test_finished_work_is_offered_for_merging_when_its_journal_is_gone(planned):
    planned.script("T-2", adds("twice"))
    planned.compound("loop")
    shutil.rmtree(planned.state_files("journal.jsonl")[0].parent)
    assert next_command(planned.compound("status").stdout).endswith("git merge compound/work")


def test_an_interrupted_retry_of_a_runs_task_goes_on_as_a_run(stuck_run):
    stuck_run.script("T-2.2", WAITS)
    stuck_run.script("T-2.3", adds("twice"))
    child = stuck_run.start("loop", "--retry", "T-2")
    wait_until((stuck_run.base / "waiting").exists)
    child.send_signal(signal.SIGINT)
    type_next(stuck_run, finish(child, 130).stderr)
    assert stuck_run.states() == {"T-1": "proven", "T-2": "proven"}


def test_a_draft_that_a_later_run_finishes_needs_nobody(repo, serve):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    github = GitHub(repo, serve)
    repo.script("T-2.1", "echo '<blocked>Which name?</blocked>'")
    repo.script("T-2.2", WAITS)
    repo.script("T-2.3", adds("twice"))
    repo.compound("run", expect=1)
    child = repo.start("run", "--retry", "T-2")
    wait_until((repo.base / "waiting").exists)
    child.send_signal(signal.SIGINT)
    finish(child, 130)
    ended = repo.compound("run").stdout
    assert not github.pulls[0]["draft"]
    assert "Not done" not in ended + repo.compound("status").stdout
    assert "(draft)" not in ended
    assert repo.compound("digest", "--json").json["needs_you"] == []
