"""A clock that is set, or a process that is suspended, spends nothing and changes no order."""

import json
import os
import signal
import time

import pytest
import time_machine

from orchestrator.adapters.agents.protocol import Trouble
from orchestrator.run.turns import Hold
from support.clock import At, Jump
from support.forge import Forge
from support.mornings import events_of
from support.repo import CHECK, REPORT, adds, finish, task, until, wait_until

DAY = 86400
EITHER_WAY = pytest.mark.parametrize("seconds", [DAY, -DAY], ids=["on", "back"])


@EITHER_WAY
def test_a_jump_spends_nothing_of_a_runs_time_when_it_resumes(repo, seconds):
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice"))
    repo.compound("loop", "1", prepare=Jump(seconds, "attempt_started"), expect=1)

    result = repo.compound("loop", "--json").json

    called = sum(event["seconds"] for event in repo.events("called"))
    assert called < result["seconds"] < 3600


def two_priorities(repo):
    repo.script_a_night()
    priorities = [
        {"priority_item": title, "branch_name": f"compound/{name}", "citations": [cited]}
        for title, name, cited in (
            ("Add double()", "work", {"line": 5, "quote": "12 users asked for double()"}),
            ("Mend the typo", "typo", {"line": 6, "quote": "One typo"}),
        )
    ]
    repo.answer("analyze", {"priorities": priorities})


def test_a_jump_leaves_the_nights_time_to_its_next_priority(repo):
    two_priorities(repo)
    result = repo.compound("run", "--top", "2", "--json", prepare=Jump(DAY, "landed")).json
    assert [run["ready"] for run in result["runs"]] == [True, True]


def test_a_jump_back_gives_the_night_no_iteration_back(repo):
    two_priorities(repo)
    repo.configure(maxIterations=1)
    result = repo.compound("run", "--top", "2", prepare=Jump(-DAY, "planned"))
    assert "maxIterations is used up" in result.stderr


def test_a_check_that_turned_green_must_stay_so_after_a_jump_back(repo):
    repo.configure(qualityChecks=[CHECK, "test -f MENDED"], maxAttempts=1)
    repo.plan(task("T-1"), task("T-2", dependsOn=["T-1"]))
    repo.script("T-1", "touch MENDED")
    repo.script("T-2", "mv MENDED OTHER")
    repo.compound("loop", prepare=Jump(-DAY, "baseline"), expect=1)
    assert [event["command"] for event in repo.events("rejected")] == ["test -f MENDED"]


def test_work_that_landed_after_a_jump_back_still_waits_to_be_published(repo, serve):
    forge = Forge(repo, serve)
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-2", "echo '<blocked>Not today.</blocked>'")
    repo.compound("run", expect=1)
    repo.script("T-2", adds("twice"))
    pushes = forge.remote / "hooks/pre-receive"
    pushes.write_text("#!/bin/sh\nexit 1\n")
    pushes.chmod(0o755)
    repo.compound("run", "--retry", "T-2", prepare=At(time.time() - DAY), expect=3)
    pushes.unlink()
    repo.write({"reports/daily.md": REPORT + "- Nothing new\n"})
    repo.answer("analyze", {"priorities": [], "why_nothing": "All is well."})

    repo.compound("run", expect=None)

    tip = repo.git("rev-parse", repo.branch)
    assert repo.git("rev-parse", repo.branch, cwd=forge.remote) == tip


def test_attempts_are_listed_in_their_order(repo):
    repo.plan(task("T-1", "double"), task("T-2", "twice", dependsOn=["T-1"]))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice"))
    repo.compound("loop", prepare=Jump(-DAY, "landed"))
    logs = repo.compound("logs", "--list", "--json").json["logs"]
    assert [log["task"] for log in logs if log["task"]] == ["T-1", "T-2"]


def branches_newest_first(repo):
    return [run["branch"] for run in repo.compound("logs", "--runs", "--json").json["runs"]]


def loop_on(repo, name, at):
    repo.branch = f"compound/{name}"
    repo.plan(task("T-1"))
    repo.script("T-1", f"touch {name}")
    repo.compound("loop", prepare=At(at))
    for journal in repo.state_files("journal.jsonl"):
        os.utime(journal, (events_of(journal)[-1]["at"],) * 2)


def test_the_latest_run_is_the_one_that_came_last(repo):
    for name, days in (("first", 0), ("second", 400), ("third", -2)):
        loop_on(repo, name, time.time() + days * DAY)
    assert branches_newest_first(repo) == ["compound/third", "compound/second", "compound/first"]
    latest = repo.compound("logs", "--runs", "--json").json["runs"][0]["run"]
    assert repo.compound("status", "--json").json["latest_run"]["run"] == latest


def test_runs_of_an_earlier_release_keep_their_order_when_their_files_are_copied(repo):
    for name, days in (("first", -3), ("second", -2)):
        loop_on(repo, name, time.time() + days * DAY)
    next(repo.home.rglob("run-order.json")).unlink()
    for journal in sorted(repo.state_files("journal.jsonl"), reverse=True):
        journal.touch()
    assert branches_newest_first(repo) == ["compound/second", "compound/first"]
    loop_on(repo, "third", time.time() - 9 * DAY)
    assert branches_newest_first(repo) == ["compound/third", "compound/second", "compound/first"]


HELD = 'touch "$OUT/held"\n' + until('test -e "$OUT/go"')


def test_a_run_can_be_stopped_after_the_clock_was_set(repo):
    repo.plan(task("T-1"))
    repo.script("T-1", HELD)
    child = repo.start("loop")
    wait_until((repo.base / "held").exists)
    record = next(repo.home.rglob("holder.json"))
    holder = json.loads(record.read_text())
    record.write_text(json.dumps(holder | {"born": holder["born"] - DAY}))
    assert repo.compound("stop", "--json").json == {"stopped": True}
    finish(child, expect=130)


@pytest.mark.parametrize("during", ["the agent", "a check"])
def test_a_suspension_times_nothing_out_and_spends_no_minutes(repo, during):
    limits = ("agentTimeoutMinutes", "agentSilenceMinutes", "checkTimeoutMinutes")
    repo.configure(maxMinutes=0.6, maxAttempts=1, **dict.fromkeys(limits, 0.25))
    repo.plan(task("T-1", "double"))
    repo.script("T-1", HELD * (during == "the agent") + adds("double"))
    if during == "a check":
        repo.configure(qualityChecks=[f"test -e tests/test_double.py || exit 0\n{HELD}"])
    child = repo.start("loop", "--json")
    wait_until((repo.base / "held").exists)

    child.send_signal(signal.SIGSTOP)
    time.sleep(40)
    child.send_signal(signal.SIGCONT)
    time.sleep(0.5)  # For it to look at the clock while its child still works.
    (repo.base / "go").touch()

    assert finish(child).json["seconds"] < 40
    assert [event["trouble"] for event in repo.events("called")] == [None]
    assert repo.events("flaky", "rejected") == []


def test_a_clock_that_is_set_back_makes_no_wait_for_the_agent_longer():
    with time_machine.travel(time.time()) as clock:
        hold = Hold(time.time() + 60, Trouble.OVERLOADED)
        clock.shift(-DAY)
        assert 0 < hold.until - time.time() < 120
        clock.shift(2 * DAY)
        assert hold.until < time.time()
