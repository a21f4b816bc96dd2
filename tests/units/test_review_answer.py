"""Reading a reviewer's answer, and what follows from the review's events."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.gate.trees.workspace import Deadline
from orchestrator.learning.memory.journals import journal_pieces
from orchestrator.learning.skills.in_run import _uses_in
from orchestrator.run.budget import Budget
from orchestrator.run.money import Money
from orchestrator.run.second_opinion.answer import MOST_FINDINGS, read_review
from orchestrator.state import events
from orchestrator.state.costs import charge_in
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.config import Config
from orchestrator.system.errors import InvalidAnswer
from support.events import accepted, landed

TASKS = [Task("T-1", "One", criteria=("a", "b")), Task("T-2", "Two")]


def read(answer):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return read_review(text, TASKS, lambda words: words.replace("Ann", "[private]"), "c", "tool")


@pytest.mark.parametrize("text", ["{}", "```json\n{ }\n```\n", 'Fine.\n{"findings": null}'])
def test_every_field_may_be_absent(text):
    assert read(text) == events.ReviewAnswered("c", "tool")


@pytest.mark.parametrize("text", ["", "Looks good {}", '{"tasks": []}', '{"summary": "cut'])
def test_other_answers_are_unusable(text):
    with pytest.raises(InvalidAnswer):
        read(text)


def test_what_makes_no_sense_is_left_out_and_private_text_is_never_run():
    named = [("t-1", "2", "x"), ("T-1", 0, "x"), ("T-1", 3, "x"), ("T-9", 1, "x"), ("T-1", 1, None)]
    criteria = [dict(zip(("task", "criterion", "command"), each, strict=True)) for each in named]
    answer = read(
        {"criteria": criteria, "findings": [7, {"title": "Ann\nfails", "command": "Ann"}]}
    )
    assert answer.criteria == (events.ClaimedTest("T-1", 2, "x"),)
    assert answer.findings == (events.ClaimedFinding("", "[private] fails", ""),)


FIELDS = ["summary", "criteria", "findings", "remarks", "task", "criterion", "command", "title"]
KEYS = st.sampled_from(FIELDS)
VALUES = st.recursive(
    st.none() | st.integers(-1, 3) | st.sampled_from(["T-1", "\ud83d", "\x1b[0m\0", ""]),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(KEYS, inner),
    max_leaves=15,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(KEYS, VALUES))
def test_any_json_is_refused_or_read_within_the_bounds(document):
    with suppress(InvalidAnswer):
        answer = read(document)
        assert len(answer.findings) <= MOST_FINDINGS and len(answer.remarks) <= 3
        assert all(claim.command.isprintable() for claim in (*answer.criteria, *answer.findings))


@pytest.mark.parametrize("dearest, kept", [(1, 4.5), (6, 6), (12, 10)])
def test_room_is_kept_once_there_is_work_to_review(dearest, kept):
    history, money, deadline = History(), Money(30), Deadline(100)
    budget = Budget(Config("command", max_minutes=100), history, money, deadline, agent=None)
    money.count([charge_in(events.Called("call", cost_usd=dearest))])
    with budget.keeping_room_for_a_review():
        budget.require_an_iteration(about_to_start=0)
        assert money.left_usd() == 30 - dearest
        for event in (accepted("T-1", files=("a.py",)), landed("T-1")):
            history.apply(event)
        budget.require_an_iteration(about_to_start=0)
        assert money.left_usd() == 30 - dearest - kept and deadline.seconds_left() <= 85 * 60
    assert money.left_usd() == 30 - dearest and deadline.seconds_left() > 85 * 60


@pytest.mark.parametrize("is_disputed", [False, True])
def test_corrected_work_did_not_go_well_unless_the_finding_is_disputed(tmp_path, is_disputed):
    journal = Journal(tmp_path / "run")
    finding = events.TriedFinding("T-1", "It rounds", "x", "t.py::t", repair="FINDING-1")
    for event in (
        events.AttemptStarted("T-1", "One", 1, "log", skills={"sums": "verified"}),
        accepted("T-1", learnings=("Whole numbers worked well.",), skills_used=("sums",)),
        landed("T-1"),
        events.ReviewAnswered("c", "tool"),
        events.FindingsTried((finding,)),
        events.Rejected("FINDING-1", "disputed" if is_disputed else "crash", "No."),
    ):
        journal.record(event)
    outcomes = [each.outcome for piece in journal_pieces(journal) for each in piece.entries]
    assert outcomes == (["positive"] if is_disputed else ["mixed", "negative"])
    assert [bool(use.commit) for use in _uses_in(journal)] == [is_disputed]
