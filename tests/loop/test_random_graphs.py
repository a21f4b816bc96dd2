"""Random task graphs, durations and faults, through the real command with a scripted agent."""

import random

import pytest

from support.crash import Crash
from support.repo import task

FIRST_TRY = {
    "none": "",
    "false claim": "echo '<promise>COMPLETE</promise>'; exit",
    "crash": 'echo half > "$COMPOUND_TASK_ID.txt"; exit 1',
    "breaks a check": "touch broken",
}
ALWAYS = {
    "gives up": "echo '<blocked>No.</blocked>'; exit",
    "shares a line": 'echo "$COMPOUND_TASK_ID" >> shared',
    "renames": 'mv travels* moving; mv moving "travels-$COMPOUND_TASK_ID"',
}


def script(name, needs, fault, seconds):
    return f"""
        for other in {" ".join(needs)}; do test -f "$other.txt" || touch "$OUT/too early"; done
        sleep {seconds}; rm -f broken
        if [ $COMPOUND_PHASE = implement ]; then {FIRST_TRY.get(fault) or ":"}; fi
        {ALWAYS.get(fault, "")}
        echo done > {name}.txt
    """


@pytest.mark.parametrize("seed", range(8))
def test_all_that_can_be_done_lands_once_in_order_and_green(repo, seed):
    chance = random.Random(seed)
    names = [f"T-{number}" for number in range(chance.randint(5, 9))]
    needs = {
        name: [n for n in names[:at] if chance.random() < 0.25] for at, name in enumerate(names)
    }
    faults = {
        name: chance.choice([*FIRST_TRY, *(2 * ["shares a line", "renames"])]) for name in names
    }
    faults |= dict.fromkeys(chance.sample(names, chance.randint(0, 2)), "gives up")
    repo.configure(jobs=chance.randint(2, 5), qualityChecks=["test ! -f broken"])
    repo.commit({"travels": "One file, whatever its name.\n"})
    tasks = [task(n, dependsOn=needs[n], verify=[f"grep -q done {n}.txt"]) for n in names]
    repo.plan(*chance.sample(tasks, len(tasks)))
    for name in names:
        repo.script(name, script(name, needs[name], faults[name], chance.choice([0, 0.05, 0.3])))
    blocked = set()
    for name in names:
        if faults[name] == "gives up" or blocked.intersection(needs[name]):
            blocked.add(name)

    if seed % 2:
        repo.compound("loop", expect=None, prepare=Crash("kill after", chance.randint(6, 25)))
    repo.compound("loop", "--jobs", str(chance.randint(1, 8)), expect=int(bool(blocked)))

    assert repo.states() == {name: "blocked" if name in blocked else "proven" for name in names}
    landed = [subject.split()[1] for subject in repo.subjects()]
    assert sorted(landed) == sorted(set(names) - blocked)
    assert all(landed.index(other) < landed.index(name) for name in landed for other in needs[name])
    assert not (repo.base / "too early").exists()
    if sharing := {name for name in landed if faults[name] == "shares a line"}:
        assert set(repo.show("shared").split()) == sharing
    assert len([name for name in repo.files() if name.startswith("travels")]) == 1
    repo.assert_every_commit_passes()
