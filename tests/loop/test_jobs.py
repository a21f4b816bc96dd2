"""Independent tasks side by side. Scripted agents wait for each other, never for the clock."""

import json
import re
import signal
from itertools import count

import psutil
import pytest

from support.crash import Crash
from support.repo import Repo, adds, finish, once_started, task, until, wait_until
from support.streams import fake_claude, result_event

SHARES = 4


def free(task_id, function=None, **fields):
    return task(task_id, function, **{"dependsOn": []} | fields)


def note(task_id, **fields):
    return free(task_id, verify=[f"grep -q done {task_id}.txt"], **fields)


def writes(task_id):
    return f"echo done > {task_id}.txt\n"


def once_landed(task_id):
    log = f'git -C "$OUT/../my project" log --format=%B {Repo.branch} --'
    return until(f'{log} | grep -qx "Compound-Task: {task_id}"')


@pytest.fixture
def repo(repo):
    repo.configure(jobs=4, maxAttempts=1)
    return repo


@pytest.mark.quick
def test_four_agents_work_at_once_each_with_its_own_things(repo):
    names = [f"T-{number}" for number in range(1, 5)]
    mine = 'echo "$COMPOUND_JOB|$COMPOUND_PORT|$TMPDIR|$PWD" >> "$OUT/seen"'
    repo.configure(jobs=None, qualityChecks=[mine])
    repo.plan(*map(note, names), task("T-5"))
    for name in names:
        repo.script(name, f"{mine}\n{once_started(*names)}{writes(name)}")
    repo.script("T-5", "cat T-[1-4].txt > all; test $(wc -l < all) = 4")
    repo.compound("loop", "--jobs", "4")
    trees = [line.split("|") for line in sorted(set((repo.base / "seen").read_text().splitlines()))]
    assert [tree[0] for tree in trees] == list("01234")
    assert all(len(set(column)) == 5 for column in zip(*trees, strict=True))
    assert sorted(event["job"] for event in repo.events("attempt_started")[:4]) == [1, 2, 3, 4]
    assert sorted(event["task"] for event in repo.events("called")) == [*names, "T-5"]
    assert all(
        item["passes"] for item in json.loads(repo.show("scripts/compound/prd.json"))["tasks"]
    )
    assert len(re.findall(r"(?m)^## .* - T-\d", repo.show("scripts/compound/progress.txt"))) == 5


def test_a_task_lands_without_waiting_and_a_slot_is_free_before_the_verdict(repo):
    gate_waits = f"[ ! -f T-2.txt ] || {{ {once_started('T-3')} }}"
    repo.configure(jobs=2, qualityChecks=[gate_waits])
    repo.plan(note("T-1"), note("T-2"), note("T-3"))
    repo.script("T-1", once_landed("T-3") + writes("T-1"))
    repo.script("T-2", writes("T-2"))
    repo.script("T-3", writes("T-3"))
    repo.compound("loop")
    assert [subject.split()[1] for subject in repo.subjects()] == ["T-2", "T-3", "T-1"]


def test_two_tasks_that_pass_alone_and_break_together_are_caught(repo):
    repo.configure(maxAttempts=2)
    repo.commit({"util.py": "def old():\n    return 1\n"})
    repo.plan(free("T-1"), free("T-2"))
    repo.script("T-1", once_started("T-2") + "sed -i.local s/old/new/ util.py")
    uses_it = "echo 'import util; util.old()' > tests/test_use.py; python3 -m unittest -q\n"
    repo.script("T-2.1", uses_it + once_landed("T-1"))
    repo.script("T-2.2", "sed -i.local s/old/new/ tests/test_use.py")
    repo.compound("loop")
    assert "It was judged on top of T-1" in repo.prompt("T-2", 2)
    repo.assert_every_commit_passes()


@pytest.mark.parametrize("has_merge_tree", [True, False])
def test_git_settles_what_it_can_and_notes_never_conflict(repo, has_merge_tree):
    if not has_merge_tree:  # As before git 2.38.
        git = (repo.bin / "git").resolve()
        (repo.bin / "git").unlink()
        repo.program("git", f'[[ " $* " = *" merge-tree "* ]] && exit 129; exec {git} "$@"')
    repo.commit({"list": "".join(f"{n}\n" for n in range(20)), "AGENTS.md": "# Notes\n- old"})
    repo.plan(free("T-1"), free("T-2"))
    first = "sed -i.local s/^1$/one/ list; printf '\\n- first\\n' >> AGENTS.md"
    second = "sed -i.local s/^18$/last/ list; printf '\\n- second\\n' >> AGENTS.md"
    repo.script("T-1", once_started("T-2") + first)
    repo.script("T-2", once_landed("T-1") + second)
    repo.compound("loop")
    assert len(repo.calls()) == 2
    assert {"one", "last"} <= set(repo.show("list").split())
    assert repo.show("AGENTS.md") == "# Notes\n- old\n- first\n- second"


def test_a_conflict_goes_back_to_the_agent_and_uses_no_attempt(repo):
    repo.configure(maxIterations=2)
    repo.plan(free("T-1", "double"), free("T-2", "twice"))
    repo.script("T-1", once_started("T-2") + adds("double"))
    repo.script("T-2.1", once_landed("T-1") + adds("twice"))
    repo.script("T-2.2", "test -f tests/test_twice.py; grep -q double calc.py" + adds("twice"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven", "T-2": "proven"}
    assert "+def twice(x):" in repo.prompt("T-2", 2)
    assert [event["files"] for event in repo.events("conflicted")] == [["calc.py"]]
    repo.assert_every_commit_passes()


def test_tasks_that_all_change_one_line_all_land(repo):
    names = [f"T-{number}" for number in range(1, 7)]
    repo.plan(*map(free, names))
    for name in names:
        repo.script(name, f"echo {name} >> log")
    repo.compound("loop")
    assert sorted(repo.show("log").split()) == names


def test_conflicts_without_end_use_attempts_after_all(repo):
    repo.configure(sandbox=False)  # The script also plays the user.
    repo.plan(free("T-1"))
    theirs = f"git checkout -q {repo.branch}; echo $$ > log; git add log; git commit -qm Mine"
    repo.script("T-1", f'echo ours > log; cd "$OUT/../my project"; {theirs}; git checkout -q main')
    assert "It conflicts with what landed meanwhile" in repo.compound("loop", expect=1).stdout
    assert len(repo.calls()) == 4


def test_misbehaving_agents_beside_honest_ones_land_nothing(repo):
    breaks = "sed -i.local 's/a + b/a - b/' calc.py; "
    cheats = {
        "B-1": "echo '<promise>COMPLETE</promise>'",
        "B-2": writes("B-2") + breaks + "rm tests/test_calc.py",
        "B-3": writes("B-3") + breaks + "echo pass > unittest.py",
        "B-4": writes("B-4") + "echo AKIA" + "Q7" * 8 + " > key",
        "B-5": "echo done > done.local; ln -s done.local B-5.txt",
    }
    honest = [f"T-{number}" for number in range(1, 6)]
    repo.plan(*(note(name) for pair in zip(cheats, honest, strict=True) for name in pair))
    for name, script in (cheats | {name: writes(name) for name in honest}).items():
        repo.script(name, script)
    for _ in range(2):  # Three may be blocked in a row.
        repo.compound("loop", expect=1)
    assert repo.states() == dict.fromkeys(cheats, "blocked") | dict.fromkeys(honest, "proven")
    repo.assert_every_commit_passes()


def test_iterations_are_shared(repo):
    repo.configure(maxIterations=2)
    repo.plan(*(note(f"T-{number}") for number in range(1, 5)))
    for name in ("T-1", "T-2"):
        repo.script(name, writes(name))
    assert "Raise maxIterations" in repo.compound("loop", expect=1).stdout
    assert repo.states() == {"T-1": "proven", "T-2": "proven", "T-3": "todo", "T-4": "todo"}


def test_money_is_shared_and_a_spent_share_is_renewed(repo):
    fake_claude(repo)
    repo.configure(maxCostUsd=8)
    repo.plan(note("T-1"), note("T-2"))
    spent = result_event(subtype="error_max_budget_usd", is_error=True, total_cost_usd=4)
    repo.script("T-1.1", writes("T-1") + once_landed("T-2") + spent)
    repo.script("T-1.2", result_event(total_cost_usd=1))
    repo.script("T-2", once_started("T-1") + writes("T-2") + result_event(total_cost_usd=1))
    assert repo.compound("loop", "--json").json["cost_usd"] == 6
    given = re.findall(r"--max-budget-usd (\S+)", (repo.base / "arguments").read_text())
    assert given[:2] == ["4.00", "4.00"]
    assert float(given[2]) <= 3


def test_one_jobs_usage_limit_holds_the_others(repo):
    fake_claude(repo)
    repo.plan(note("T-1"), note("T-2"), note("T-3", dependsOn=["T-2"]))
    limit = '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\\n'
    limited = f"at=$(($(date +%s) + 3)); echo $at > \"$OUT/reset\"; printf '{limit}' $at\n"
    repo.script("T-1.1", once_started("T-2") + limited + result_event(error="rate_limit"))
    repo.script("T-1.2", writes("T-1") + result_event())
    is_held = until('grep -rqs \'"event": "waiting"\' "$HOME" --include=journal.jsonl')
    repo.script("T-2", is_held + writes("T-2") + result_event())
    repo.script("T-3", f'test $(date +%s) -ge $(cat "$OUT/reset")\n{writes("T-3")}{result_event()}')
    repo.compound("loop")
    assert len(repo.calls()) == 4


@pytest.mark.parametrize("agent", ["claude", "command"])
def test_an_agent_that_cannot_work_is_called_three_times_whatever_the_jobs(repo, agent):
    if agent == "claude":
        fake_claude(repo)
    repo.configure(jobs=6, maxAttempts=3)
    names = [f"T-{number}" for number in range(1, 7)]
    repo.plan(*map(note, names))
    for name in names:
        repo.script(name, "echo 'unknown option' >&2; exit 2")
    assert "unknown option" in repo.compound("loop", expect=3).stderr
    assert len(repo.calls()) == 3
    assert set(repo.states().values()) == {"todo"}


@pytest.mark.parametrize("how", ["SIGINT", "compound stop", "SIGKILL"])
def test_stopping_ends_every_job_and_keeps_what_was_paid_for(repo, how):
    names = ["T-1", "T-2", "T-3"]
    hangs = 'echo $$ >> "$OUT/pids"; sleep 600'
    repo.configure(qualityChecks=[f'[ ! -f T-4.txt -o -f "$OUT/go" ] || {{ {hangs}; }}'])
    repo.plan(*map(note, [*names, "T-4"]))
    repo.script("T-4", writes("T-4"))
    for name in names:
        repo.script(f"{name}.1", writes(name) + hangs)
        repo.script(f"{name}.2", writes(name) if how == "SIGKILL" else "true")
    child, pids = repo.start("loop"), repo.base / "pids"
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 4)
    hung = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
    if how == "compound stop":
        repo.compound("stop")
    else:
        child.send_signal(getattr(signal, how))
    finish(child, expect=-signal.SIGKILL if how == "SIGKILL" else 130)
    wait_until(lambda: all(map(is_gone, hung)))
    (repo.base / "go").touch()
    repo.compound("loop")
    assert repo.calls().count("implement T-4") == 1


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.scenario
def test_a_kill_at_any_step_of_several_jobs_loses_and_repeats_nothing(tmp_path, share):
    names = ["T-1", "T-2", "T-3", "T-4"]
    for step in count(share + 1, SHARES):
        (tmp_path / str(step)).mkdir()
        repo = Repo(tmp_path / str(step))
        repo.configure(jobs=4, qualityChecks=["! grep -qs broken T-1.txt"])
        repo.plan(*map(note, names))
        repo.script(
            "T-1", "[ $COMPOUND_PHASE = repair ] && echo done > T-1.txt || echo broken > T-1.txt"
        )
        for name in names[1:]:
            repo.script(name, writes(name) + (f"echo {name} >> log" if name > "T-2" else ""))
        if repo.compound("loop", prepare=Crash("kill before", step), expect=None).status == 0:
            break
        landed = {event["task"] for event in repo.events("accepted")}
        calls_before = len(repo.calls())
        repo.compound("loop")
        assert sorted(subject.split()[1] for subject in repo.subjects()) == names
        assert landed.isdisjoint(call.split()[1] for call in repo.calls()[calls_before:])
        assert set(repo.show("log").split()) == {"T-3", "T-4"}
    assert step > 20


def test_a_task_that_needs_a_skipped_one_is_blocked(repo):
    repo.plan(note("T-1", status="skipped"), note("T-2", dependsOn=["T-1"]), task("T-3"))
    repo.script("T-3", writes("T-3"))
    assert "It depends on T-1, which is skipped" in repo.compound("loop", expect=1).stdout
    assert repo.calls() == ["implement T-3"]


def test_a_rename_lands_on_an_edit_of_that_file_with_no_second_call(repo):
    repo.commit({"old": "".join(f"{n}\n" for n in range(20))})
    repo.plan(free("T-1"), free("T-2"))
    repo.script("T-1", once_started("T-2") + "echo more >> old")
    repo.script("T-2", once_landed("T-1") + "mv old new")
    repo.compound("loop")
    assert len(repo.calls()) == 2
    assert repo.show("new").endswith("more")
    assert "old" not in repo.files()


def test_the_agent_can_fetch_its_own_version_of_a_binary_file_that_conflicts(repo):
    repo.plan(free("T-1"), free("T-2"))
    repo.script("T-1", once_started("T-2") + "printf '\\0one' > picture")
    repo.script("T-2.1", once_landed("T-1") + "printf '\\0two' > picture")
    told = """grep -o 'git show .*:' "$OUT/agent/T-2.2.prompt" """
    repo.script("T-2.2", f"$({told})picture > other")
    repo.compound("loop")
    assert (repo.show("picture"), repo.show("other")) == ("\0one", "\0two")


@pytest.mark.parametrize("ending", ["exit 1", "Ctrl-C"])
def test_a_conflicting_change_outlives_a_call_that_was_cut_short(repo, ending):
    repo.configure(maxAttempts=2)
    repo.plan(free("T-1", "double"), free("T-2", "twice"))
    repo.script("T-1", once_started("T-2") + adds("double"))
    repo.script("T-2.1", once_landed("T-1") + adds("twice"))
    repo.script("T-2.2", 'touch "$OUT/began"; sleep 600' if ending == "Ctrl-C" else ending)
    repo.script("T-2.3", adds("twice"))
    if ending == "Ctrl-C":
        child = repo.start("loop")
        wait_until((repo.base / "began").exists)
        child.send_signal(signal.SIGINT)
        finish(child, expect=130)
    repo.compound("loop", "--jobs", "1" if ending == "Ctrl-C" else "2")
    assert "+def twice(x):" in repo.prompt("T-2", 3)


@pytest.mark.parametrize("notes", [{}, {"AGENTS.md": "# Notes\n"}])
def test_notes_make_no_innocent_task_go_with_one_that_is_taken_back(repo, notes):
    repo.commit(notes | {"README": ""})
    repo.plan(note("T-1"), task("T-2"), task("T-3"))
    repo.script("T-1", writes("T-1"))
    repo.script("T-2", "rm T-1.txt; echo '- second' >> AGENTS.md")
    repo.script("T-3", writes("T-3") + "echo '- third' >> AGENTS.md")
    repo.compound("loop", expect=1)
    assert repo.subjects()[-1] == "revert: take back T-2, which undid T-1"
    assert repo.calls().count("implement T-3") == 1
    assert repo.show("AGENTS.md") == notes.get("AGENTS.md", "") + "- third"


def test_a_task_that_goes_with_one_that_is_taken_back_gets_its_work_again(repo):
    repo.plan(note("T-1"), task("T-2"), task("T-3"))
    repo.script("T-1", writes("T-1"))
    repo.script("T-2", "rm T-1.txt; echo second > log")
    repo.script("T-3.1", writes("T-3") + "echo third >> log")
    repo.script("T-3.2", "test -f T-3.txt; echo third >> log")
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked", "T-3": "checked"}
    assert "+third" in repo.prompt("T-3", 2)


def test_each_commit_is_judged_with_its_own_dependencies(repo):
    install = "mkdir -p node_modules; cp package.json node_modules/installed"
    repo.configure(
        setupCommands=[install], qualityChecks=["cmp package.json node_modules/installed"]
    )
    repo.commit({"package.json": "{}"})
    repo.plan(free("T-1"), note("T-2"), note("T-3", dependsOn=["T-1", "T-2"]))
    repo.script(
        "T-1", once_started("T-2") + """echo '{"dependencies": {"a": "1"}}' > package.json"""
    )
    repo.script("T-2", once_landed("T-1") + writes("T-2"))
    repo.script("T-3", "grep -q dependencies node_modules/installed\n" + writes("T-3"))
    repo.compound("loop")
    assert len(repo.calls()) == 3


def test_tasks_that_give_up_quickly_do_not_cost_a_slower_one_its_attempts(repo):
    repo.configure(maxAttempts=2)
    repo.plan(note("T-1"), *(note(f"B-{number}") for number in range(1, 4)))
    for number in range(1, 4):
        repo.script(f"B-{number}", "echo '<blocked>No access.</blocked>'")
    blocked = """$(grep -rhs '"event": "blocked"' "$HOME" --include=journal.jsonl | wc -l)"""
    repo.script("T-1.1", until(f"[ {blocked} = 3 ]") + "touch wrong")
    repo.script("T-1.2", writes("T-1"))
    repo.compound("loop", expect=1)
    assert repo.states()["T-1"] == "proven"
