"""Events as lines, and the lines of earlier releases as today's events."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.state import events
from orchestrator.state.analysis import Analysis, Citation, Metric, Priority
from orchestrator.state.journal_format import KINDS, from_line, read_events, to_line
from orchestrator.system import redaction
from support.events import accepted
from support.tools import ROOT

# Short, so that none is masked as a secret. A lone surrogate is how Python holds a bad byte.
TEXT = st.text(st.characters() | st.just("\udc80"), max_size=6)
PRIORITIES = st.builds(
    Priority,
    priority_item=TEXT,
    acceptance_criteria=st.tuples(TEXT),
    citations=st.tuples(st.builds(Citation, st.integers(1, 99), TEXT)),
    metric=st.none() | st.builds(Metric, value=st.integers() | st.floats(-9, 9)),
)
ANALYSES = st.builds(Analysis, st.lists(PRIORITIES, min_size=1, max_size=3).map(tuple), st.just(""))
EVENTS = st.one_of(
    st.builds(events.Started, st.just("run"), allowance=st.just(events.Allowance("carried", "x"))),
    st.builds(events.Rejected, TEXT, st.just("check"), TEXT, unseen=st.tuples(TEXT)),
    st.builds(accepted, TEXT, checks=st.dictionaries(TEXT, st.booleans())),
    st.builds(events.SkillMoved, TEXT, st.none() | TEXT, TEXT, TEXT),
    st.builds(events.Analysed, ANALYSES, ANALYSES),
    st.just(events.Analysed(*[Analysis((), "All is well.", "daily.md", "rules")] * 2)),
)


@given(EVENTS)
def test_an_event_comes_back_as_it_was_written(event):
    line = to_line(event)
    assert line.count(b"\n") == 1 and from_line(line) == event


def test_a_commit_that_a_passed_variable_names_is_masked_only_in_text(monkeypatch):
    monkeypatch.setattr(redaction, "_known", {})
    commit = "3fa9c1" * 6 + "be07"
    redaction.remember_secrets({"GITHUB_SHA": commit}, passed=True)
    branched = from_line(to_line(events.Branched(f"at-{commit}", commit, commit)))
    assert (branched.base, branched.fork) == (commit, commit) and commit not in branched.name


def read(*lines):
    return read_events("journal", "".join(json.dumps({"v": 1} | e) + "\n" for e in lines).encode())


@pytest.mark.parametrize(
    ("report", "kind", "name"),
    [
        ("5f1c", "report", "5f1c"),
        ("5f1c:2", "report", "5f1c:2"),
        ("carried:2026-03-01", "carried", "2026-03-01"),
        ("round:3", "review", "3"),
        ("retry", "retry", ""),
    ],
)
def test_the_first_releases_key_of_a_budget_is_read_as_an_allowance(report, kind, name):
    (started,) = read({"at": 1, "event": "started", "command": "run", "report": report})
    assert (started.allowance, started.night) == (events.Allowance(kind, name), report)


def test_where_no_working_time_was_noted_the_clock_stands_in():
    lines = [{"at": at, "event": "resumed"} for at in (10, 14, 3)]
    assert [event.worked for event in read(*lines)] == [0, 4, 0]


def test_an_unknown_event_or_field_is_passed_over_and_its_time_still_counts():
    stage, other = read(
        {"at": 1, "event": "stage", "text": "A", "colour": "red"},
        {"at": 2, "worked": 5, "event": "danced", "task": ["no id"]},
    )
    assert (stage, other) == (events.Stage("A", at=1), events.Event(at=2, worked=5))


def test_the_manual_names_every_event():
    table = (ROOT / "docs/formats.md").read_text().partition("| Events |")[2].partition("\n\n")[0]
    named = re.findall(r"`(\w+)`", " ".join(row.split("|")[1] for row in table.split("\n")[1:]))
    assert sorted(named) == sorted(KINDS)
