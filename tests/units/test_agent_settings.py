"""What the agents are started with, and which attempt gets the stronger model."""

import subprocess
from datetime import datetime

import pytest

from orchestrator.adapters.agents.amp import AmpTranscript
from orchestrator.adapters.agents.codex import reset_in
from orchestrator.adapters.agents.command import with_arguments
from orchestrator.adapters.agents.protocol import Trouble
from orchestrator.run.instructions import users_instructions
from orchestrator.run.loop.giving_up import reason_to_give_up, stronger_model
from orchestrator.state.events import Rejected
from orchestrator.state.history import TaskHistory
from orchestrator.system.config import Config
from orchestrator.system.errors import BadInput
from orchestrator.system.process import Finished
from orchestrator.system.project import Project


@pytest.mark.parametrize(
    ("works", "most", "escalates", "then"),
    [
        ("", 1, True, "usual"),
        ("a", 3, True, "usual"),
        ("ab", 3, True, "strong"),
        ("ab", 3, False, "usual"),
        ("abc", 3, True, "give up"),
        ("aa", 5, False, "give up"),
        ("aa", 5, True, "strong"),
        ("aaa", 5, True, "give up"),
        ("aab", 5, True, "usual"),
    ],
)
def test_the_last_attempt_gets_the_stronger_model(works, most, escalates, then):
    config = Config("claude", max_attempts=most, models={"escalate": "strong"} if escalates else {})
    # The first is from before a retry, and counts no more.
    rejections = [Rejected("T-1", "check", "It fails.", work=work) for work in "a" + works]
    record = TaskHistory(rejections, attempts_used=len(works))
    gives_up = reason_to_give_up(record, config) and "give up"
    assert (gives_up or stronger_model(record, config) or "usual") == then


def instructions(root, given):
    return users_instructions(
        Project(root, root, Config("claude", instructions=given), None, {}, print)
    )


@pytest.mark.parametrize(
    "given",
    ["", "Follow docs/style.md", "Use tabs and/or spaces", "Be brief.", "é" * 9000, "a\0b"],
    ids=lambda given: ascii(given[:20]),
)
def test_instructions_that_are_no_path_are_text(tmp_path, given):
    assert instructions(tmp_path, given) == given


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("RULES.md", "no file in the repository"),
        ("docs/house rules.md", "no file in the repository"),
        ("../outside.md", "no file in the repository"),
        ("long.md", "10,001 characters"),
    ],
)
def test_instructions_that_cannot_be_used_are_refused(tmp_path, given, said):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "outside.md").write_text("Hello")
    (root / "long.md").write_text("a" * 10_001)
    with pytest.raises(BadInput, match=said):
        instructions(root, given)


@pytest.mark.parametrize("line", ["printf %s,", "printf %s, \n", 'printf %s, "$@" | cat'])
def test_arguments_stay_words_in_a_shell_line(line):
    assert subprocess.check_output(with_arguments(line, ["a b", "$(c)"])) == b"a b,$(c),"


@pytest.mark.parametrize(
    ("said", "reset"),
    [
        ("or try again at Jan 4th, 2027 5:42 PM.", datetime(2027, 1, 4, 17, 43)),
        ("Try again at 12:05 AM.", datetime(2026, 12, 31, 0, 6)),
        ("Try again at Foo 99th, 2027 5:42 PM.", None),
        ("Try again later.", None),
    ],
)
def test_codex_names_the_end_of_its_limit_in_words(said, reset):
    assert reset_in(said, datetime(2026, 12, 31)) == (reset and reset.timestamp())


def test_amp_ending_at_a_question_fails_only_that_attempt():
    said = (
        "Error: The apply_patch tool wants to modify a guarded file (.env), but no interactive UI"
    )
    reply = AmpTranscript().reply(Finished(1, "", said, 1))
    assert (reply.trouble, reply.denied) == (Trouble.FAILED, ("apply_patch",))
