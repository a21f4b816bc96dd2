"""Seeded properties of the choice of task, and of the journal."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.state.events import Blocked, Called
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.plan import parse_plan, structural_faults
from orchestrator.state.task_states import next_task, task_states
from orchestrator.system.errors import BadEnvironment


@st.composite
def plans(draw):
    tasks = []
    for number in range(draw(st.integers(1, 8))):
        task = {"id": str(number), "title": "t", "priority": draw(st.integers(0, 3))}
        if draw(st.booleans()):
            task["dependsOn"] = [str(other) for other in range(number) if draw(st.booleans())]
        tasks.append(task)
    return parse_plan(json.dumps({"tasks": draw(st.permutations(tasks))}), "plan")


@given(plans(), st.data())
def test_every_task_ends_and_none_starts_before_what_it_needs(plan, data):
    assert structural_faults(plan) == []
    history, done, tried = History(), set(), []
    while task := next_task(task_states(plan, done, history)):
        assert task.id not in tried
        assert done >= set(task.depends_on or ())
        tried.append(task.id)
        if data.draw(st.booleans()):
            done.add(task.id)
        else:
            history.apply(Blocked(task.id, "no", task.fingerprint))
    for state in task_states(plan, done, history):
        could_start = done >= set(state.task.depends_on or ())
        assert (state.task.id in tried) == could_start
        assert state.state == ("done" if state.task.id in done else "blocked")


@given(st.lists(st.floats(0, 9), min_size=1, max_size=4), st.floats(0, 1))
def test_a_journal_cut_anywhere_opens_and_goes_on(tmp_path_factory, costs, share):
    journal = Journal(tmp_path_factory.mktemp("run"))
    for number, cost in enumerate(costs):
        journal.record(Called(str(number), cost_usd=cost, phase="two\nlines \u2028"))
    content = journal.path.read_bytes()
    cut = content[: int(share * len(content))]
    journal.path.write_bytes(cut)
    Journal(journal.folder).record(Called("last", cost_usd=1))
    kept = costs[: cut.count(b"\n")]
    assert Journal(journal.folder).history.cost.usd == pytest.approx(sum(kept) + 1)


def test_a_journal_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "journal.jsonl").write_text('{"v": 2, "at": 1, "event": "started"}\n')
    with pytest.raises(BadEnvironment, match="newer compound"):
        Journal(tmp_path)
