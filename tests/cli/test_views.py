"""The pure parts of what a person watches."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.agents.claude import ClaudeTranscript
from orchestrator.adapters.agents.codex import CodexTranscript
from orchestrator.cli.digest.stories import Timeline
from orchestrator.cli.views.attempts import attempts_in
from orchestrator.cli.views.live_view import rows_that_fit
from orchestrator.cli.views.logs import choose_chapters
from orchestrator.cli.views.progress import progress_line, progress_of
from orchestrator.cli.views.summary import TaskRow
from orchestrator.state.events import (
    Answer,
    AttemptStarted,
    Conflicted,
    Ended,
    HandedIn,
    Learned,
    Rejected,
    Reopened,
    SkillMoved,
    Started,
)
from orchestrator.state.journal import Journal
from orchestrator.state.times import span
from orchestrator.system.config import Config
from support.events import accepted
from support.mornings import write_events

WORDS = ["assistant", "tool_use", "text", "item.started", "item.completed", "x"]
KEYS = ["type", "message", "content", "name", "input", "text", "item", "command", "changes", "path"]
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@pytest.mark.parametrize("kind", [ClaudeTranscript, CodexTranscript])
@given(st.sampled_from(WORDS), ANY_JSON)
def test_any_event_gives_words_or_nothing(kind, name, value):
    transcript = kind()
    transcript.feed(json.dumps({"type": name, "message": value, "item": value}).encode())
    assert isinstance(transcript.doing(), str)
    transcript.feed(b"not an event")
    assert transcript.doing() == ""


@given(
    st.lists(st.sampled_from(["done", "todo", "blocked"]), max_size=60),
    st.integers(0, 60),
    st.integers(3, 30),
)
def test_a_short_terminal_keeps_the_running_task(states, at, room):
    rows = [TaskRow(state, f"T-{number}") for number, state in enumerate(states)]
    running = TaskRow("running", "T-x", details=("attempt 1",))
    rows.insert(at, running)
    shown, hidden = rows_that_fit(rows, room)
    assert sum(len(row.lines()) for row in shown) + bool(hidden) <= room
    assert running in shown and len(shown) + hidden.total() == len(rows)


def test_several_agents_each_have_their_line(tmp_path):
    journal = Journal(tmp_path)
    journal.record(Started("loop", pid=1, iterations=7))
    for name in ("A", "B"):
        journal.record(AttemptStarted(name, "", 1, log=name))
    journal.record(HandedIn("A", Answer(), complete=True))
    journal.heartbeat.write_text("95\n")
    now = progress_of(Journal(tmp_path), Config("command"), journal.history.last_event_at)
    assert [(work.task, work.doing) for work in now.agents] == [
        ("A", "its work is at the gate"),
        ("B", "the agent is at work"),
    ]
    assert now.stage == "Working on A, B"
    assert str(now.budget).startswith("2 of 7 attempts, 1 min 3")


def test_an_attempt_that_did_not_count_moves_the_last_one_back(tmp_path):
    journal = Journal(tmp_path)
    journal.record(Started("loop", pid=1))
    journal.record(AttemptStarted("A", "", 1, log=""))
    journal.record(Conflicted("A", ("calc.py",)))
    journal.record(AttemptStarted("A", "", 2, log=""))
    (work,) = progress_of(journal, Config("command"), journal.history.last_event_at).agents
    assert str(work).startswith("attempt 2 of 4")


@pytest.mark.parametrize("asked_for", [None, 7])
def test_a_run_that_is_finishing_still_shows_what_it_used(tmp_path, asked_for):
    journal = Journal(tmp_path)
    journal.record(Started("loop", pid=1, iterations=asked_for))
    journal.record(AttemptStarted("A", "", 1, log="A"))
    journal.record(Ended("complete", ""))
    now = progress_of(journal, Config("command"), journal.history.last_event_at)
    assert (now.stage, now.budget.iterations) == ("Finishing", 1)


@pytest.mark.parametrize("folder", ["analyze/try-2", "review/round-2"])
def test_a_phases_logs_are_found_by_its_name(tmp_path, folder):
    journal, phase = Journal(tmp_path), folder.partition("/")[0]
    journal.log(f"{folder}/answer.md", "The answer.")
    (chapter,) = choose_chapters(journal, phase, 2)
    assert [file.text() for file in chapter.files] == ["The answer."]


def test_attempts_keep_their_numbers_across_a_retry_and_a_take_back():
    began = AttemptStarted("A", "", 1, log="")
    attempts = attempts_in(
        [
            began,
            Rejected("A", "blocked", ""),
            Reopened("A", hint="Try X"),
            began,
            accepted("A"),
            Rejected("A", "undo", ""),
            began,
            Conflicted("A", ("calc.py",)),
            began,
        ]
    )
    assert [(attempt.number, attempt.outcome, attempt.hint) for attempt in attempts] == [
        (1, "gave up", ""),
        (2, "taken back", "Try X"),
        (3, "void", ""),
        (4, "unfinished", ""),
    ]


def test_the_timeline_leaves_out_the_wait_before_a_resume(tmp_path):
    started = {"event": "started", "command": "loop", "pid": 1, "unrecorded_seconds": 0}
    moments = [(started, 0), ({"event": "x"}, 10), (started, 9000), ({"event": "x"}, 9030)]
    write_events(tmp_path / "journal.jsonl", [e | {"v": 1, "at": 1 + at} for e, at in moments])
    *_, resumed, last = (event.elapsed for event in Journal(tmp_path).events)
    assert (last, Timeline(last).bar(resumed, last)) == (40, (25, 75))


def test_lessons_and_skills_have_lines_of_progress():
    assert progress_line(Learned(("A\nB", "C"))) == "Learned: A B (and 1 more)"
    moved = SkillMoved("s", "verified", "trusted", "So.")
    assert progress_line(moved) == "Skill s: verified -> trusted. So."


def test_spans():
    assert list(map(span, (0, 59.6, 61, 3600, 3725))) == [
        "0 s",
        "1 min",
        "1 min 1 s",
        "1 h",
        "1 h 2 min",
    ]
