"""What a session makes of a message, a reply and a transcript. Nothing here starts a process."""

import json
import runpy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.cli.commands.skills import skills
from orchestrator.core.tags import RuleOffer, applied_skills, read_rule_offer
from orchestrator.core.text import utf16_length
from orchestrator.learning.skills.folder import parse
from orchestrator.session.skills import decisions
from orchestrator.session.skills.client import StoreContents, StoredSkill, StoreRefused
from orchestrator.session.skills.commands import COMMANDS, split_arguments
from orchestrator.session.skills.corrections import is_correction
from orchestrator.session.skills.wording import brief
from orchestrator.session.transcript import SessionTranscript
from orchestrator.session.triage import may_raise_trust
from support.tools import ROOT

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
WORDS = ["no", ",", ".", "you", "broke", "but", "stop", "please", "`", '"', "\n", "don't", "use"]


def test_the_detector_does_as_well_as_the_manual_says():
    benchmark = runpy.run_path(str(ROOT / "benchmarks/corrections.py"))
    manual = (ROOT / "docs/benchmarks.md").read_text()
    rows = list(benchmark["table"]())
    assert rows and [row for row in rows if row not in manual] == []


@seeded
@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_triage_misses_no_correction(message):
    assert is_correction(message) >= is_correction(message, answers_a_question=True)


@pytest.mark.parametrize(
    ("scope", "answers"),
    [
        ("user", ["yes", "Yes!", "y", "OK", "sure, thanks", "Yes please.", "yep, save it"]),
        ("user", ["Yes, and now fix the tests", "Save it. Then commit.", "yes\nrun the linter"]),
        ("project", ["yes, here", "Yes, but only for this project", "yes this repo only"]),
        (None, ["no", "", "yes?", "OK, now the tests", "yes but only for Python", "yesterday"]),
        (None, ["Yes. But don't save it", "yes, delete the folder", "Sure. Next, the docs"]),
    ],
)
def test_only_a_plain_yes_saves_a_rule(scope, answers):
    assert {a: decisions.accepted_scope(a, "user") for a in answers} == dict.fromkeys(
        answers, scope
    )


def test_a_use_is_a_tag_of_the_agents_own_for_a_skill_that_it_was_given():
    reply = (
        "I could write `<skill-used>a</skill-used>`.\n```\n<skill-used>b</skill-used>\n```\n"
        "> <skill-used>c</skill-used>\n<skill-used>d, x </skill-used><skill-used>d</skill-used>"
    )
    assert applied_skills(reply, set("abcd")) == ["d"]


def test_an_offer_is_one_line_of_plain_text_with_a_usable_name():
    tag = "<rule-offer name='use-uv' scope=\"project\">Use\n uv.\x1b[2J</rule-offer>"
    assert read_rule_offer(f"Done.\n{tag}") == RuleOffer("use-uv", "Use uv.", "project")
    others = [f"```\n{tag}\n```", f"Write {tag}", tag.replace("use-uv", "../x")]
    assert not any(map(read_rule_offer, [*others, tag.replace("uv.", "x" * 400)]))


def test_a_correction_is_held_against_one_skill_at_most_unless_it_names_them():
    kinds = {"a-rule": "rule", "b-rule": "rule", "steps": "procedure"}
    assert decisions.blamed(list(kinds), kinds, "Wrong.") == ["steps"]
    assert decisions.blamed(list(kinds), kinds, "No, b-rule is wrong here") == ["b-rule"]
    assert decisions.blamed(["a-rule"], kinds, "Wrong.") == ["a-rule"]
    assert decisions.blamed(["a-rule", "b-rule"], kinds, "Wrong.") == []


@pytest.mark.parametrize(
    ("raises", "lines"),
    [
        (
            True,
            ["compound skills approve x", "cd a && ~/bin/compound skills 'trust' x --to trusted"],
        ),
        (
            True,
            ["python -m orchestrator skills \\\n use x", "compound skills propose - --approved"],
        ),
        (True, ["compound skills propose tools --force"]),
        (True, ["claude -p /compound:pin", "mv x ~/.claude/compounded/skills/.trusted/"]),
        (True, ["compound skills $verb x", "compound skills import a.tar.gz --keep-trust"]),
        (True, ['comp""ound skills approve x']),
        (False, ["dao propose --replace 7"]),
        (False, ["compound skills trust-status", "compound skills propose use/SKILL.md"]),
        (False, ["compound skills status | grep use", "ls ~/.claude/compounded", "compound run"]),
    ],
)
def test_which_shell_lines_may_raise_trust(raises, lines):
    assert {line: may_raise_trust(line) for line in lines} == dict.fromkeys(lines, raises)


def test_arguments_are_split_and_nothing_is_expanded_but_the_home(monkeypatch):
    monkeypatch.setenv("HOME", "/h")
    words = split_arguments('@a.md “my file” ~/x $(id) "$HOME; *" #1')
    assert words == ["a.md", "my file", "/h/x", "$(id)", "$HOME; *", "#1"]
    with pytest.raises(StoreRefused, match="double quotes"):
        split_arguments("it's")


@seeded
@given(
    st.sampled_from("a🎉"), st.integers(0, 20_000), st.integers(0, 30), st.integers(2500, 10_000)
)
def test_a_briefing_fits_its_room_and_says_what_it_left_out(letter, length, number, room):
    some = [StoredSkill(f"s-{n}", "trusted", letter * 150, letter * 150) for n in range(number)]
    briefing = brief(StoreContents(letter * length, rules=some, procedures=some), room)
    assert utf16_length(briefing.text) <= room
    assert letter * length in briefing.text or "USER.md is cut" in briefing.text
    assert briefing.is_partial == (len(briefing.rules) + len(briefing.procedures) < 2 * number)


def user(content, **fields):
    return {**fields, "type": "user", "message": {"role": "user", "content": content}}


def call(name, **arguments):
    block = {"type": "tool_use", "id": "t", "name": name, "input": arguments}
    return {"type": "assistant", "message": {"content": [block]}}


def result(content="", **fields):
    return user([{"type": "tool_result", "content": content, **fields}])


@pytest.fixture(params=[(",", ":"), (", ", ": ")])
def transcript(request, tmp_path):
    def write(*entries):
        lines = (json.dumps(entry, separators=request.param) + "\n" for entry in entries)
        (tmp_path / "t.jsonl").write_text("".join(lines))
        return SessionTranscript({"transcript_path": str(tmp_path / "t.jsonl")})

    return write


def test_a_turn_begins_at_the_users_last_message(transcript):
    written = transcript(
        user("Earlier"), call("Write", file_path="old"), user("Now"),
        call("Bash"), result(json.dumps(call("Bash")) * 2000, is_error=True),
        user("A skill's text", isMeta=True), call("Bash") | {"isSidechain": True},
        call("Edit", file_path="ä"), call("Edit", file_path="ä"), call("Write", file_path="b"),
    )  # fmt: skip
    turn = written.activity("")
    assert (turn.tools, turn.edited) == (["Bash", "Edit", "Edit", "Write"], {"ä", "b"})
    assert (turn.recovered, turn.score, turn.is_substantial) == (True, 4, False)


def test_a_transcript_that_lags_lends_a_turn_nothing_of_the_last(transcript):
    written = transcript(user("Earlier"), *[call("Bash"), {"promptId": "1"} | result()] * 6)
    assert written.activity("1").is_substantial and not written.activity("2").tools


def test_only_the_end_of_a_huge_turn_is_read(transcript):
    written = transcript(user("Go"), call("Read"), result("x" * 5_000_000), call("Bash"))
    assert written.activity("").tools == ["Bash"]


def test_a_session_has_no_last_reply_before_its_first(transcript):
    assert transcript(user("Hello")).last_reply() is None
    reply = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Push?"}]}}
    assert transcript(user("Hello"), reply, user("No")).last_reply() == "Push?"


def test_every_store_command_is_a_slash_command_that_no_model_can_invoke():
    assert set(skills.commands) - set(COMMANDS) == {"show", "context", "relevant"}
    for name in COMMANDS:
        assert name in skills.commands
        head = (ROOT / f"skills/{name}/SKILL.md").read_text().split("---")[1]
        assert "disable-model-invocation: true" in head
        assert "\nname:" not in head  # With one, /status and /export would shadow Claude Code's.


def test_the_example_has_each_section_that_the_guide_asks_for():
    guide = ROOT / "skills/compound-write-skill"
    rows = [line.split("|")[1].strip() for line in (guide / "SKILL.md").open() if line[:2] == "| "]
    body = parse((guide / "example/SKILL.md").read_text(), "the example").body
    assert [line[3:] for line in body.split("\n") if line.startswith("## ")] == rows[3:]
