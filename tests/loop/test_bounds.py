"""Every wait and every cost has a bound."""

import json
import os
import time

import psutil
import pytest

from support.repo import adds, task
from support.streams import fake_claude, result_event

LEAVES_CHILDREN = """
    sleep 600 & echo $! >> "$OUT/pids"
    python3 -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! >> "$OUT/pids"
    env -i "$(command -v python3)" -c 'import os, time; os.setsid(); time.sleep(600)' &
    echo $! >> "$OUT/pids"
    sleep 0.3
"""


def survivors(repo):
    pids = [int(line) for line in (repo.base / "pids").read_text().split()]
    assert pids
    return [p for p in pids if psutil.pid_exists(p) and psutil.Process(p).status() != "zombie"]


@pytest.mark.parametrize("bound", ["agentTimeoutMinutes", "agentSilenceMinutes"])
def test_a_hung_agent_is_ended_with_its_children(repo, bound):
    repo.configure(**{bound: 0.04})
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + LEAVES_CHILDREN + "trap '' TERM; sleep 600")
    repo.compound("loop")
    assert "ran out of time" in repo.prompt("T-1", 2)
    assert repo.states() == {"T-1": "proven"}, "the next attempt kept the work"
    assert survivors(repo) == []


def test_servers_that_an_agent_leaves_are_gone_before_the_gate_runs(repo):
    alive = (
        'for pid in $(cat "$OUT/pids"); do ps -o stat= -p $pid | grep -v Z && exit 1; done; true'
    )
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", verify=[alive]))
    repo.script("T-1", adds("double") + LEAVES_CHILDREN)
    repo.compound("loop")
    assert len((repo.base / "pids").read_text().split()) == 3


def test_a_hung_check_is_a_failure_and_leaves_nothing(repo):
    repo.configure(maxAttempts=1, checkTimeoutMinutes=0.04, qualityChecks=["bash maybe-hang"])
    repo.commit({"maybe-hang": f"[ -f hang ] || exit 0\n{LEAVES_CHILDREN}\nsleep 600"})
    repo.plan(task("T-1"))
    repo.script("T-1", "touch hang")
    assert "timed out" in repo.compound("loop", expect=1).stdout
    assert survivors(repo) == []


def test_a_flood_of_any_bytes_is_cut_down(repo):
    flood = "head -c 3000000 /dev/urandom; head -c 60000000 /dev/zero"
    repo.configure(qualityChecks=[f"{flood}; ! test -f bad"])
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", f"{adds('double')}\ntouch bad; {flood}")
    repo.script("T-1.2", f"rm bad; {flood}; echo '<learning>Said last.</learning>'")
    repo.compound("loop")
    assert "Said last." in repo.show("scripts/compound/progress.txt")
    assert max(path.stat().st_size for path in repo.state_files()) < 4_000_000


def test_an_agent_may_give_up_honestly(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", "echo '<blocked>It needs a vendor account.</blocked>'")
    assert "It needs a vendor account." in repo.compound("loop", expect=1).stdout
    assert len(repo.calls()) == 1


@pytest.mark.parametrize("how", ["--retry", "rewording"])
def test_a_blocked_task_stays_blocked_until_a_person_acts(repo, how):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", "echo '<blocked>Unclear.</blocked>'")
    repo.script("T-1.2", adds("double"))
    repo.compound("loop", expect=1)
    repo.compound("loop", expect=1)
    assert len(repo.calls()) == 1
    if how == "rewording":
        repo.plan(task("T-1", "double", description="Multiply by two."))
    repo.compound("loop", *(["--retry", "T-1"] if how == "--retry" else []))


def test_several_blocked_in_a_row_end_the_run(repo):
    repo.configure(maxAttempts=1)
    repo.plan(*(task(f"T-{number}") for number in range(1, 6)))
    assert "3 tasks in a row" in repo.compound("loop", expect=1).stdout
    assert len(repo.calls()) == 3


def test_max_iterations_holds_across_a_resume(repo):
    repo.configure(maxIterations=1)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice"))
    for _ in range(2):
        assert "Raise maxIterations" in repo.compound("loop", expect=1).stdout
    assert len(repo.calls()) == 1
    repo.compound("loop", "1")


def test_max_minutes_ends_the_agent_and_holds_across_a_resume(repo):
    repo.configure(maxMinutes=0.1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + "sleep 600")
    for _ in range(2):
        assert "Raise maxMinutes" in repo.compound("loop", expect=1).stdout
    assert len(repo.calls()) == 1
    repo.configure(maxMinutes=10)
    repo.compound("loop")
    assert "Its work is in the tree" in repo.prompt("T-1", 2)


def test_a_call_that_times_out_still_counts_against_max_cost(repo):
    fake_claude(repo)
    repo.configure(maxCostUsd=1, agentTimeoutMinutes=0.03)
    repo.plan(task("T-1", "double"))
    event = {"type": "assistant", "message": {"id": "m", "usage": {"output_tokens": 30_000}}}
    repo.script("T-1", f"echo '{json.dumps(event)}'; sleep 600")
    assert "Raise maxCostUsd" in repo.compound("loop", expect=1).stdout
    assert len(repo.calls()) == 1


def test_max_cost_is_passed_on_and_holds_across_a_resume(repo):
    fake_claude(repo)
    repo.configure(maxCostUsd=1)
    repo.plan(task("T-1", "double"), task("T-2", "twice"), task("T-3", "again"))
    for name, function in (("T-1", "double"), ("T-2", "twice")):
        repo.script(name, adds(function) + result_event(total_cost_usd=0.6))
    for _ in range(2):
        assert repo.compound("loop", "--json", expect=1).json["cost_usd"] == 1.2
    assert len(repo.calls()) == 2
    assert "--max-budget-usd 0.40" in (repo.base / "arguments").read_text()


def test_a_usage_limit_is_waited_out_and_uses_no_attempt(repo):
    fake_claude(repo)
    repo.configure(maxAttempts=1, maxIterations=1)
    repo.plan(task("T-1", "double"))
    limit = '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\\n'
    limited = f"at=$(($(date +%s) + 2)); echo $at > \"$OUT/reset\"; printf '{limit}' $at\n"
    repo.script("T-1.1", limited + result_event(error="rate_limit"))
    repo.script(
        "T-1.2", f'test $(date +%s) -ge $(cat "$OUT/reset")\n{adds("double")}{result_event()}'
    )
    assert "usage limit" in repo.compound("loop").stderr
    assert repo.calls() == ["implement T-1"] * 2


def test_a_reset_past_max_minutes_is_not_waited_for(repo):
    fake_claude(repo)
    repo.plan(task("T-1", "double"))
    info = {"status": "rejected", "resetsAt": int(time.time()) + 86400}
    event = json.dumps({"type": "rate_limit_event", "rate_limit_info": info})
    repo.script("T-1", f"echo '{event}'\n" + result_event(error="rate_limit"))
    assert "past maxMinutes" in repo.compound("loop", expect=1).stdout
    status = repo.compound("status", "--json").json
    assert (status["next"], status["iterations"]) == ("T-1", 0)


def test_a_task_may_be_about_rate_limits(repo):
    fake_claude(repo)
    repo.plan(task("T-1", "double"))
    words = "Not logged in. API Error: 429 usage limit. Credit balance is too low."
    repo.script("T-1", adds("double") + result_event(result=words))
    repo.compound("loop")
    assert len(repo.calls()) == 1


def test_a_cli_that_hangs_after_its_result_is_ended(repo):
    fake_claude(repo)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + result_event() + "sleep 600")
    repo.compound("loop")
    assert len(repo.calls()) == 1


def test_a_cli_that_cannot_start_stops_the_run_within_three_calls(repo):
    fake_claude(repo)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", "echo 'unknown option' >&2; exit 2")
    assert "unknown option" in repo.compound("loop", expect=3).stderr
    assert len(repo.calls()) == 3
    assert repo.compound("status", "--json").json["iterations"] == 0


def test_old_logs_are_pruned_and_their_journals_stay(repo):
    repo.script_a_night()
    repo.compound("run", "--dry-run")
    (first,) = (path.parent for path in repo.state_files("journal.jsonl"))
    os.utime(first / "journal.jsonl", (0, 0))
    for number in range(19):
        (first.parent / str(number)).mkdir()
        (first.parent / str(number) / "journal.jsonl").touch()
    assert (first / "logs").exists()
    repo.compound("run", "--dry-run")
    assert [path.name for path in first.iterdir()] == ["journal.jsonl"]


def test_a_custom_agent_that_fails_at_everything_stops_the_run_and_blocks_nothing(repo):
    repo.configure(agentCommand='echo call >> "$OUT/calls"; echo "Please log in" >&2; exit 1')
    repo.plan(task("T-1", "double"), task("T-2", "twice"), task("T-3", "again"))
    assert "Please log in" in repo.compound("loop", expect=3).stderr
    assert (repo.base / "calls").read_text() == "call\n" * 3
    assert set(repo.states().values()) == {"todo"}
