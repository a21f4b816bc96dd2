"""The live view, in a real terminal of 80 columns; `status` and `logs` beside it."""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from orchestrator.state.draft_reasons import OtherReason
from orchestrator.state.pull_requests import PullRequestState, save_pull_requests
from support.mornings import add_events, effect, events_of, write_events
from support.repo import adds, finish, task, wait_until
from support.streams import fake_claude, result_event
from support.tools import system_program

PAUSE = '\nuntil [ -e "$OUT/go" ]; do sleep 0.05; done\n'
COLOUR = re.compile(r"\x1b\[(?:\d+;)*[349][0-8][;m]")


def uses(tool, **arguments):
    content = [{"type": "tool_use", "name": tool, "input": arguments}]
    event = {"type": "assistant", "message": {"content": content}}
    return f"\necho {shlex.quote(json.dumps(event))}\n"


@pytest.fixture
def paused(repo):
    """T-1 is done and has cost something. T-2's agent waits in the middle of its work."""
    fake_claude(repo)
    repo.configure(agentCommand=None, maxCostUsd=5)
    first = task("T-1", "double", title="Add double " + "long " * 16)
    repo.plan(first, task("T-2", "twice", title="Add [bold]twice " + "long " * 30))
    repo.script("T-1", adds("double") + result_event(total_cost_usd=0.25))
    finishing = uses("Edit", file_path="calc.py") + adds("twice") + result_event(total_cost_usd=1)
    repo.script("T-2", uses("Bash", command="make \x1b[2Jtest") + PAUSE + finishing)
    yield repo
    (repo.base / "go").touch()


@pytest.fixture
def tmux(repo, tmp_path_factory):
    command = [system_program("tmux"), "-S", tmp_path_factory.mktemp("tmux") / "s", "-f/dev/null"]

    def run(*arguments, check=True):
        how = {"env": repo.env, "cwd": repo.root, "capture_output": True, "text": True}
        return subprocess.run([*command, *arguments], check=check, **how).stdout

    yield run
    run("kill-server", check=False)


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_shows_the_run_and_status_shows_the_same(paused, tmux, no_colour):
    line = f"NO_COLOR={no_colour} {shlex.quote(sys.executable)} -P -m orchestrator loop; sleep 600"
    tmux("new-session", "-d", "-x80", "-y30", line)
    wait_until(lambda: "make test" in tmux("capture-pane", "-p"))
    screen, status = tmux("capture-pane", "-pJ"), paused.compound("status").stdout
    for shown in (screen, status):
        assert re.search(r"done     T-1  Add double long.* \[proven\]", shown)
        assert "running  T-2  Add [bold]twice long" in shown
        assert re.search(r"attempt 1 of 3, \d+ s: Bash make test", shown)
        assert re.search(r"Now: +Working on T-2", shown)
        assert re.search(r"Budget: 2 of 25 attempts, .+ of 6 h, \$0.25 of \$5", shown)
    assert max(len(row.rstrip()) for row in screen.splitlines()) <= 80
    assert bool(COLOUR.search(tmux("capture-pane", "-pe"))) == (not no_colour)

    (paused.base / "go").touch()
    wait_until(lambda: "Next: " in tmux("capture-pane", "-p"))
    left = tmux("capture-pane", "-pJ", "-S-")
    assert "Budget:" not in left and left.count("T-2 done, proven") == 1


def test_a_pipe_gets_plain_lines_and_logs_follow_the_work(paused):
    child = paused.start("loop", FORCE_COLOR="1")

    def agents():
        return (paused.compound("status", "--json").json["now"] or {"agents": []})["agents"]

    wait_until(lambda: [(a["task"], a["doing"]) for a in agents()] == [("T-2", "Bash make test")])
    follower = paused.start("logs", "T-2", "-f")
    for line in follower.stdout:
        if line.endswith("Bash make test\n"):
            break
    (paused.base / "go").touch()
    rest = follower.stdout.read()
    assert finish(follower).stderr == ""
    assert re.search(r"(?s)Edit calc.py.*Answer.*Done\..*\[verify\] \$ .*Accepted: proven", rest)
    assert "make test" not in rest and "Prompt" not in rest

    progress = finish(child).stderr
    assert "T-2" in progress
    assert all(re.match(r"\d\d:\d\d:\d\d \S", line) for line in progress.splitlines())
    assert "\x1b" not in progress and "\r" not in progress
    assert "make test" not in paused.state_files("journal.jsonl")[0].read_text()
    assert paused.compound("status", "--json").json["now"] is None


def test_logs_give_any_attempt_or_phase_of_any_run(repo):
    assert "Nothing has run" in repo.compound("logs").stdout
    repo.script_a_night()
    repo.script("T-1.1", "echo 'def broken(' > tests/test_double.py; echo 'First answer.'")
    repo.compound("run")
    first, second = repo.compound("logs", "t-1", "--json").json["logs"]
    assert (first["prompt"], second["prompt"]) == (repo.prompt("T-1", 1), repo.prompt("T-1", 2))
    assert (first["outcome"], second["outcome"]) == ("rejected", "accepted")
    assert first["answer"] == "First answer.\n" and "SyntaxError" in first["checks"][0]
    one = repo.compound("logs", "T-1", "--attempt", "1").stdout
    assert repo.prompt("T-1", 1).strip() in one and "attempt 2:" not in one
    assert repo.prompt("prd").strip() in repo.compound("logs", "prd", "-f").stdout
    assert "analyze, prd, tasks, T-1" in repo.compound("logs", "T-9", expect=2).stderr
    assert "had 2 attempts" in repo.compound("logs", "T-1", "--attempt", "3", expect=2).stderr

    (earlier,) = repo.compound("logs", "--runs", "--json").json["runs"]
    repo.branch = "compound/later"
    repo.plan(task("T-0"), task("T-1"))
    repo.compound("loop", "1", expect=1)
    assert "no such attempt" in repo.compound("logs", "T-1").stdout
    for name in (earlier["run"], "compound/work"):
        assert "First answer." in repo.compound("logs", "T-1", "--run", name).stdout
    assert "--runs" in repo.compound("logs", "--run", "never", expect=2).stderr


def test_a_key_that_an_agent_prints_reaches_no_log(repo):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
    repo.plan(task("T-1", "double"))
    key = f"-----BEGIN {'PRIVATE'} KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----"
    repo.script("T-1", f"echo 'sk-ant-{'k' * 30} is one'; echo '{key}'; seq 50000" + adds("double"))
    repo.compound("loop")
    (activity,) = (path for path in repo.state_files("*.jsonl") if "activity" in path.parts)
    steps = activity.read_text()
    assert "[redacted] is one" in steps and body[:20] not in steps
    assert len(steps.splitlines()) < 1000


def test_status_tells_of_pull_requests_and_passes_over_a_finished_review(repo):
    repo.script_a_night()
    repo.compound("run")
    (journal,) = repo.state_files("journal.jsonl")
    review = journal.parents[1] / "review/journal.jsonl"
    repairs = {"command": "review", "text": json.dumps({"tasks": [task("R-1")]}), "branch": "x"}
    write_events(
        review, [event | repairs | {"at": event["at"] + 60} for event in events_of(journal)]
    )
    add_events(review, {"event": "ended", "reason": "blocked", "why": "R-1 failed.", "fix": ""})
    waiting = PullRequestState(
        2,
        "https://forge.example/2",
        "b",
        "Faster",
        "open",
        False,
        0,
        needs=(OtherReason("Red CI."),),
    )
    merged = replace(waiting, number=1, state="merged", effect=effect(0, 1))
    save_pull_requests(
        journal.parents[2], [merged, waiting, replace(waiting, number=3, state="closed")]
    )

    status = repo.compound("status", "--json").json
    assert [item["id"] for item in status["tasks"]] == ["T-1"]
    assert [(p["number"], p["state"]) for p in status["pull_requests"]] == [
        (2, "open"),
        (1, "merged"),
    ]
    assert status["latest_run"]["command"] == "review"
    text = repo.compound("status").stdout
    assert "Red CI." in text and "7,317 before the merge, 3,658 since (better)" in text
    assert "reports/daily.md:11: - 7317 crashes" in text and ":11: - 3658 crashes" in text
    assert re.search(r"Last run: .*`compound review`, blocked\n +R-1 failed.", text)


def test_an_empty_plan_is_not_called_done(repo):
    repo.plan()
    text = repo.compound("status").stdout
    assert text.startswith("scripts/compound/prd.json has no tasks.") and "done" not in text


def test_status_imports_nothing_heavy(repo):
    repo.plan(task("T-1"))
    repo.script("T-1", "true")
    repo.compound("loop", expect=1)
    (journal,) = repo.state_files("journal.jsonl")
    waiting = PullRequestState(2, "https://forge.example/2", "b", "Faster", "open", False, 0)
    save_pull_requests(journal.parents[2], [waiting])

    ended = finish(repo.start("status", PYTHONPROFILEIMPORTTIME="1"))

    names = {line.rpartition("| ")[2].strip() for line in ended.stderr.splitlines()}
    assert "#2 Faster" in ended.stdout and "orchestrator.cli.views.status" in names
    heavy = {"rich", "jinja2", "jsonschema", "anthropic", "github", "orchestrator.adapters.agents"}
    heavy |= {"sqlite3", "orchestrator.state.privacy"}
    assert not names & heavy
