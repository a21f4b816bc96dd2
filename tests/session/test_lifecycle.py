"""A loop's life, event by event."""

import json
import os
import subprocess
import time

import pytest

from support.tools import ROOT, system_program

LEGACY = """---
active: true
iteration: 3
max_iterations: 5
completion_promise: "All "good" *"
session_id: "{id}"
started_at: "2026-01-02T03:04:05Z"
---

First line
---
iteration: 7
"""
TASK = [{"id": "b1", "type": "shell", "status": "running"}]


def test_the_hooks_are_tested_on_python_3_9(repo, session):
    system_program(str(ROOT / ".tools/python3.9/bin/python3"))
    version = subprocess.run(["python3", "-V"], env=repo.env, capture_output=True, text=True)
    assert version.stdout.startswith("Python 3.9.")


def test_the_prompt_comes_back_until_the_limit(repo, session):
    assert "at most 3 iterations" in session.start("Tidy up --max-iterations 3").to_user
    assert repo.git("status", "--porcelain") == ""
    for number in (2, 3):
        assert session.stop().to_agent.startswith("Tidy up\n\n")
        assert session.iteration == number
    end = session.stop()
    assert end == {
        "systemMessage": "Loop ended at its limit, after 3 iterations.\nNothing was verified."
    }
    assert not session.state.exists() and session.stop() == {}


def test_a_turn_without_text_does_not_end_it(session):
    session.start("Go --completion-promise COMPLETE")
    assert session.stop(message=None).to_agent and session.iteration == 2


def test_two_sessions_in_one_folder_are_apart(session, new_session):
    other, idle = new_session(), new_session()
    session.start("Mine")
    other.start("Theirs")
    assert idle.stop(f"Their id is {other.id}") == {}
    assert "no loop" in idle.command("cancel-compound").to_user
    assert "cancelled" in session.command("cancel-compound").to_user
    assert session.stop() == {} and other.stop().to_agent.startswith("Theirs")


def test_compaction_brings_the_rules_back(session):
    session.start("Mend the roof --completion-promise DRY")
    told = session.fire("SessionStart", source="compact").to_agent
    assert "Mend the roof" in told and "<promise>DRY</promise>" in told
    assert session.stop().to_agent


@pytest.mark.parametrize("cause", ["Esc", "API error", "exit and resume", "Esc, then a notice"])
def test_the_message_after_an_interruption_is_the_users_own(session, cause):
    session.start("Go")
    session.stop()
    if cause == "API error":
        session.note(type="assistant", isApiErrorMessage=True)
        assert "paused" in session.fire("SessionStart", source="resume").to_user
    if cause == "exit and resume":
        session.fire("SessionEnd", reason="prompt_input_exit")
        session.fire("SessionStart", source="resume")
    message = "<task-notification>\n…" if "notice" in cause else "What is 2 + 2?"
    assert "/compound-loop --resume" in session.say(message).to_user
    assert session.stop("4") == {} and session.say("Thanks") == {} and session.stop() == {}
    assert "active: false" in session.state.read_text()
    assert session.start("--resume").to_agent.startswith("Go\n")
    assert session.stop().to_agent and session.iteration == 3


@pytest.mark.parametrize("message", ["<task-notification>\n…", "Mind the docs too."])
def test_a_message_within_a_turn_does_not_pause_it(session, message):
    session.start("Go")
    assert session.fire("UserPromptSubmit", prompt=message) == {}
    assert session.stop().to_agent


def test_an_old_api_error_does_not_pause_a_resumed_loop(session):
    session.start("Go")
    session.note(type="assistant", isApiErrorMessage=True)
    session.note(type="assistant")
    assert "goes on after" in session.fire("SessionStart", source="resume").to_user


def test_a_cancel_typed_while_the_agent_works_gets_its_turn(session):
    session.start("Go")
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "/cancel-compound"}
    session.note(**queued)
    session.note(type="queue-operation", operation="dequeue")
    assert session.stop().to_agent
    session.note(**queued)
    assert not session.stop().to_agent
    assert "cancelled in iteration 2" in session.command("cancel-compound").to_user


def test_a_task_that_never_ends_holds_up_neither_resume_nor_the_promise(session):
    session.start("Go --completion-promise COMPLETE")
    waiting = session.stop(background_tasks=TASK)
    assert not waiting.to_agent and "--resume" in waiting.to_user and session.iteration == 1
    session.start("--resume")
    assert session.stop(background_tasks=TASK).to_agent
    more = [*TASK, {"id": "b2"}]
    assert not session.stop(background_tasks=more).to_agent
    assert "complete" in session.stop("<promise>COMPLETE</promise>", background_tasks=more).to_user


def test_a_question_while_it_waits_leaves_it_waiting(session):
    session.start("Go")
    session.stop(background_tasks=TASK)
    assert session.say("How far is it?") == {}
    assert not session.stop("Halfway.", background_tasks=TASK).to_agent
    session.say("<task-notification>\n…")
    assert session.stop().to_agent and session.iteration == 2


def test_a_task_that_ends_during_a_question_lets_it_go_on(session):
    session.start("Go")
    session.stop(background_tasks=TASK)
    session.say("How far is it?")
    session.fire("UserPromptSubmit", prompt="<task-notification>\n…")
    assert session.stop().to_agent


def test_a_question_after_the_awaited_task_vanished_is_not_hijacked(session):
    session.start("Go")
    session.stop(background_tasks=TASK)
    session.say("I killed that. What is 2 + 2?")
    end = session.stop("4")
    assert not end.to_agent and "--resume" in end.to_user


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_loop_that_compounder_began_goes_on(repo, session, saved):
    repo.write({session.state: saved(LEGACY.format(id=session.id))})
    assert session.say("Go on") == {}
    assert session.stop().to_agent.startswith("First line\n---\niteration: 7\n\n")
    assert session.iteration == 4 and repo.git("status", "--porcelain") == ""
    assert "complete after 4" in session.stop('<promise>All "good" *</promise>').to_user


@pytest.mark.parametrize(
    ("which", "content"),
    [
        ("state", b""),
        ("state", b"\xff\xfe"),
        ("state", b"---\niteration: many\nmax_iterations: 0\n---\nGo\n"),
        ("state", None),
        ("record", b'{"version": 1}'),
        ("record", b'{"version": 2}'),
        ("record", b"[1"),
        ("record", None),
    ],
)
def test_a_damaged_file_ends_the_loop_with_a_message(session, which, content):
    session.start("Go --verify false")
    path = getattr(session, which)
    path.unlink() if content is None else path.write_bytes(content)
    end = session.promise()
    assert str(path) in end.to_user and "Nothing was verified" in end.to_user
    assert not end.to_agent and not session.state.exists() and not session.record.exists()


@pytest.mark.parametrize(
    ("part", "key", "value"), [("progress", "iteration", "3"), ("goal", "prompt", None)]
)
def test_a_record_with_a_wrong_type_ends_the_loop_with_a_message(session, part, key, value):
    session.start("Go")
    record = json.loads(session.record.read_text())
    record[part][key] = value
    session.record.write_text(json.dumps(record))
    assert f"{session.record} is damaged" in session.stop().to_user
    assert not session.state.exists()


def test_stale_loops_are_swept_and_live_ones_kept(repo, new_session):
    stale, resumed, live = new_session(), new_session(), new_session()
    for session in (stale, resumed, live):
        session.start("Go")
    repo.write({".claude/notes.local.md": "mine"})
    for path in [*repo.root.glob(".claude/*"), *live.record.parent.iterdir()]:
        if live.id not in path.name:
            os.utime(path, (time.time() - 15 * 86400,) * 2)
    resumed.fire("SessionStart", source="resume")
    assert not list(repo.base.rglob(f"*{stale.id}.l*")) and not stale.record.exists()
    assert resumed.state.exists() and live.state.exists()
    assert (repo.root / ".claude/notes.local.md").exists()


def test_outside_git_the_state_stays_out_of_a_later_repository(repo, session):
    (repo.root / ".git").rename(repo.base / "elsewhere")
    session.start("Go --completion-promise COMPLETE")
    repo.git("init", "-q")
    assert "compounder" not in repo.git("status", "--porcelain", "-uall")
    (repo.root / "tests/test_calc.py").unlink()
    assert "tests/test_calc.py (removed)" in session.promise().to_agent


def test_a_tool_call_starts_the_idle_count_anew(session):
    session.start("Go")
    for tools in [False] * 4 + [True] + [False] * 4:
        assert session.stop('{"type":"tool_use"}', tools=tools).to_agent
    assert "the last 5 made no progress" in session.stop(tools=False).to_user


@pytest.mark.parametrize(("cap", "last"), [("", 7), ("3", 2)])
def test_changing_files_do_not_carry_it_into_claude_codes_cap(repo, session, cap, last):
    session.env["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = cap
    session.start("Go")
    for number in range(1, last):
        repo.write({"server.log": "x" * number})
        assert session.stop(tools=False).to_agent
    assert f"the last {last} had no tool call" in session.stop(tools=False).to_user


def test_without_a_transcript_changed_files_keep_it_going(repo, session):
    session.transcript.unlink()
    session.start("Go")
    for number in range(9):
        repo.write({"work.txt": "x" * number})
        assert session.stop().to_agent


def test_the_orchestrators_agents_get_no_hooks(session):
    session.start("Go")
    session.env["COMPOUND_PHASE"] = "implement"
    assert session.stop() == session.start("Other") == {} and session.iteration == 1


def test_an_internal_error_is_logged_and_the_session_goes_on(session):
    session.start("Go")
    reply = session.stop(background_tasks=7)
    log = session.record.parent.with_name("hooks.log")
    assert str(log) in reply.to_user and not reply.to_agent
    assert "TypeError" in log.read_text()


def test_a_folder_that_cannot_hold_the_state_refuses_the_start(repo, session):
    repo.write({".claude": "a file"})
    reply = session.start("Go")
    assert reply["decision"] == "block" and ".claude" in reply.to_user
    assert not session.record.exists()


@pytest.mark.parametrize("event", ["Stop", "UserPromptSubmit", "SessionStart", "SessionEnd"])
def test_with_no_loop_a_hook_loads_and_writes_nothing_more(repo, session, new_session, event):
    new_session().fire("SessionStart")  # The first says how to install `compound`.
    new_session().start("Another session's loop")
    repo.write({".claude/compounder-default.local.md": LEGACY})
    hook = session.spawn(event, python_options=["-X", "importtime"], permission_mode="default")
    stdout, imports = hook.communicate()
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "orchestrator.session.triage" in loaded and stdout == ""
    assert not loaded & {"orchestrator.session.dispatch", "dataclasses", "subprocess"}
    assert not list(repo.home.rglob(f"*{session.id}*"))


def test_esc_then_closing_the_terminal_leaves_a_resumed_loop_paused(session):
    session.start("Go")
    marker = {"type": "text", "text": "[Request interrupted by user]"}
    session.note(type="user", message={"content": [marker]})
    session.fire("SessionStart", source="resume")
    session.say("What time is it?")
    assert session.stop("Noon.") == {}
