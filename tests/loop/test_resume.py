"""However a run ends, the same command finishes it."""

import os
import signal
from itertools import count

import psutil
import pytest

from support.crash import Crash
from support.forge import Forge
from support.repo import Repo, adds, finish, task, wait_until

SHARES = 6


def script_the_night(repo):
    """A false claim and its repair, and a task that undoes the first and is taken back."""
    repo.configure(qualityChecks=["! grep -q broken NOTE"])
    repo.git("rm", "-rq", "tests")  # No check runs them, which would make a draft.
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    note, other = ({"verify": [f"grep -q hello {name}"]} for name in ("NOTE", "OTHER"))
    repo.script_a_night(task("T-1", **note), task("T-2", **other))
    repo.script("T-1", "[ $COMPOUND_PHASE = repair ] && echo hello > NOTE || echo broken > NOTE")
    repo.script(
        "T-2", "echo hello > OTHER; [ $COMPOUND_PHASE = repair ] && echo hello > NOTE || rm NOTE"
    )


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.scenario
def test_a_kill_at_any_step_loses_and_repeats_nothing(tmp_path, serve, share):
    for step in count(share + 1, SHARES):
        (tmp_path / str(step)).mkdir()
        repo = Repo(tmp_path / str(step))
        forge = Forge(repo, serve)
        script_the_night(repo)
        crash = Crash("kill before", step)
        status = repo.compound("run", prepare=crash, expect=None).status
        if status == 0:  # There are no more steps.
            break
        assert status == crash.status
        assert_it_resumes(repo, forge)
    assert len(repo.events()) < step
    assert {"rejected", "taken_back", "published"} <= {event["event"] for event in repo.events()}


CRASHES = [
    # These differ from dying before the next event, since git or the forge acts in between.
    *(Crash("kill after", number, "accepted") for number in (1, 2, 3)),
    *(Crash("kill after", 1, event) for event in ("handed_in", "taking_back", "described")),
    *(Crash("full disk", 1, event) for event in ("started", "handed_in", "landed", "published")),
]


@pytest.mark.parametrize("crash", CRASHES, ids=lambda c: f"{c.how} {c.event} {c.number}")
def test_a_crash_between_two_steps_loses_and_repeats_nothing(repo, serve, crash):
    forge = Forge(repo, serve)
    script_the_night(repo)
    repo.compound("run", prepare=crash, expect=crash.status)
    assert_it_resumes(repo, forge)


def assert_it_resumes(repo, forge):
    first_done = any(event["task"] == "T-1" for event in repo.events("accepted"))
    calls_before = len(repo.calls())

    result = repo.compound("run", "--json").json

    assert [item["evidence"] for item in result["tasks"]] == ["proven", "proven"]
    first, second = "Do T-1 (T-1)", "Do T-2 (T-2)"
    assert repo.subjects() == [first, second, "revert: take back T-2, which undid T-1", second]
    assert not (first_done and any("T-1" in call for call in repo.calls()[calls_before:]))
    assert len(repo.calls()) <= 8, "at most the call that the crash cut short is made again"
    assert [pull["draft"] for pull in forge.pulls] == [False]
    tip = repo.git("rev-parse", repo.branch)
    assert repo.git("rev-parse", repo.branch, cwd=forge.remote) == tip
    assert list(repo.home.rglob("store.git")) == []


@pytest.fixture
def working(repo):
    """A loop whose agent is in the middle of T-2, and that agent's process."""
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2.1", 'echo $$ > "$OUT/p"; mv "$OUT/p" "$OUT/pid"; sleep 600')
    repo.script("T-2.2", adds("twice"))
    child = repo.start("loop")
    wait_until((repo.base / "pid").exists)
    yield child, psutil.Process(int((repo.base / "pid").read_text()))
    child.kill()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL", "compound stop"])
def test_stopping_leaves_no_orphan_and_the_same_command_resumes(repo, working, how):
    child, agent = working
    if how == "compound stop":
        assert "Stopped" in repo.compound("stop").stdout
    else:
        child.send_signal(getattr(signal, how))
    finish(child, expect=-signal.SIGKILL if how == "SIGKILL" else 130)
    wait_until(lambda: is_gone(agent))
    assert repo.states() == {"T-1": "proven", "T-2": "todo"}
    repo.compound("loop")
    assert repo.calls() == ["implement T-1", "implement T-2", "implement T-2"]
    assert list(repo.home.rglob("store.git")) == []


def test_the_next_run_ends_orphans_if_the_watchdog_was_killed_too(repo, working):
    child, agent = working
    for process in psutil.Process(child.pid).children():
        if "orchestrator.system.orphans" in process.cmdline():
            process.kill()
    child.kill()
    child.wait()
    assert not is_gone(agent)
    repo.compound("loop")
    assert is_gone(agent)


def test_a_second_run_says_who_holds_the_lock(repo, working):
    child, _ = working
    assert f"`compound loop` (pid {child.pid}" in repo.compound("loop", expect=3).stderr
    assert repo.states() == {"T-1": "proven", "T-2": "running"}


def test_stop_with_nothing_running(repo):
    assert repo.compound("stop", "--json").json == {"stopped": False}


def test_a_lock_that_a_killed_git_left_on_the_branch_is_cleared(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.write({f".git/refs/heads/{repo.branch}.lock": ""})
    os.utime(repo.root / f".git/refs/heads/{repo.branch}.lock", (0, 0))
    repo.compound("loop")
    assert len(repo.subjects()) == 1


@pytest.mark.parametrize("noted", ["25200\n", ""], ids=["by working time", "by an earlier release"])
def test_the_time_before_a_kill_counts(repo, working, noted):
    heartbeat = kill_after_a_beat(repo, working[0])
    heartbeat.write_text(noted)
    os.utime(heartbeat, (repo.events()[-1]["at"] + 7 * 3600 * (not noted),) * 2)
    assert "Raise maxMinutes" in repo.compound("loop", expect=1).stdout


def test_a_sleep_before_a_kill_does_not_count(repo, working):
    heartbeat = kill_after_a_beat(repo, working[0])
    os.utime(heartbeat, (repo.events()[-1]["at"] + 7 * 3600,) * 2)
    repo.compound("loop")
    assert 0 < repo.events("started")[-1]["unrecorded_seconds"] < 3600


def kill_after_a_beat(repo, child):
    (journal,) = repo.state_files("journal.jsonl")
    heartbeat = journal.with_name("heartbeat")
    heartbeat.unlink(missing_ok=True)
    wait_until(heartbeat.exists)
    child.kill()
    child.wait()
    return heartbeat


def test_a_pull_request_that_was_closed_before_the_resume_stays_closed(repo, serve):
    forge = Forge(repo, serve)
    script_the_night(repo)
    repo.compound("run", prepare=Crash("kill before", 1, "published"), expect=-signal.SIGKILL)
    forge.pulls[0]["state"] = "closed"
    repo.compound("run")
    assert len(forge.pulls) == 1
