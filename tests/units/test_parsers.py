"""Seeded properties of everything that reads outside text."""

import json
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from orchestrator.adapters.agents.amp import AmpTranscript
from orchestrator.adapters.agents.claude import ClaudeTranscript
from orchestrator.adapters.agents.codex import CodexTranscript
from orchestrator.adapters.agents.protocol import Trouble
from orchestrator.adapters.models.protocol import json_in
from orchestrator.core.text import fenced
from orchestrator.gate.output import useful_part
from orchestrator.night.delivery import markdown
from orchestrator.run.analysis.answers import branch_for, read_answer
from orchestrator.run.loop.answer import parse_answer
from orchestrator.run.planning.lint import cannot_fail
from orchestrator.state.record import PullRequestRecord
from orchestrator.system.commandline import commands_by_folder, scripts_run
from orchestrator.system.errors import InvalidAnswer
from orchestrator.system.jsonedit import set_member
from orchestrator.system.process import Finished

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=8,
)
markup = st.text(" \n\\`*_[]()<>!#@|~&-1.a:/", max_size=30)


@given(
    st.lists(
        st.dictionaries(st.sampled_from(["id", "passes", "é}"]), values), min_size=1, max_size=3
    ),
    values,
    st.sampled_from([None, 0, 2, "\t"]),
    st.booleans(),
)
def test_setting_a_member_changes_that_member_alone(tasks, value, indent, ascii_only):
    def dump():
        return json.dumps({"tasks": tasks, "z": "]"}, indent=indent, ensure_ascii=ascii_only)

    text, was_there = dump(), "passes" in tasks[-1]
    edited = set_member(text, ["tasks", len(tasks) - 1], "passes", value)
    tasks[-1]["passes"] = value
    assert json.loads(edited) == json.loads(dump())
    if was_there and isinstance(value, bool):
        assert edited == dump()


@given(st.text("ab ,.:\n`{}", max_size=30), st.text(max_size=30), values)
def test_json_is_found_amid_prose(before, after, value):
    assert json_in(before + json.dumps({"tasks": value}) + after, {"tasks"}) == {"tasks": value}


def test_a_part_of_broken_json_is_not_taken_for_the_answer():
    with pytest.raises(InvalidAnswer, match="broken"):
        json_in('{"priorities": [{"priority_item": "a"}, {"prio', {"priorities", "priority_item"})


@given(st.dictionaries(st.sampled_from(["priority_item", "priorities", "citations"]), values))
@example({"priority_item": "abc"})
@example({"priority_item": "on no line"})
def test_any_analysis_is_read_or_sent_back(document):
    try:
        analysis = read_answer(json.dumps(document), ["abc", "def"], "c/", must_cite=True)
    except InvalidAnswer:
        return
    assert all(priority.citations for priority in analysis.priorities)


def test_a_miscounted_line_is_corrected_to_where_the_quote_is():
    answer = {"priority_item": "x", "citations": [{"line": 1, "quote": "9 CRASHES in  checkout"}]}
    lines = ["# Day", "", "- **9 crashes** in checkout today"]
    (citation,) = read_answer(json.dumps(answer), lines, "c/", True).priorities[0].citations
    assert (citation.line, citation.quote) == (3, lines[2])


@given(st.text(max_size=80), st.text(min_size=1, max_size=80))
def test_any_priority_gives_a_valid_branch(suggested, title):
    name = branch_for("compound/", suggested, title)
    assert subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"]).returncode == 0
    assert name.count("/") == 1


@given(markup)
def test_outside_text_makes_no_markup(text):
    render = MarkdownIt().enable(["table", "strikethrough"])
    (block,) = render.parse(fenced(text))
    assert block.type == "fence"
    for escape, allowed in ((markdown.plain, set()), (markdown.prose, {"code_inline"})):
        tokens = render.parse(escape(text))
        kinds = {token.type for token in tokens} | {
            c.type for t in tokens for c in t.children or ()
        }
        assert kinds <= {"paragraph_open", "paragraph_close", "inline", "text", *allowed}


@given(markup)
def test_the_hidden_record_cannot_be_closed_early(text):
    inner = (
        PullRequestRecord(text, "branch")
        .block()
        .removeprefix("<!-- compound ")
        .removesuffix(" -->")
    )
    assert "--" not in inner
    assert json.loads(inner)["priority"] == text


@given(st.lists(st.text(max_size=600), max_size=60), st.integers(1200, 6000))
def test_the_useful_part_keeps_to_its_size(lines, limit):
    assert len(useful_part("\n".join(lines), limit)) <= limit


@given(st.text(max_size=40), st.text("abc ", min_size=1).filter(str.strip))
def test_a_tag_is_read_whatever_is_around_it(noise, words):
    answer = parse_answer(f"{noise}\n<blocked> unclosed <blocked>\n{words}</blocked>\n{noise}")
    assert answer.blocked == " ".join(words.split())


@given(st.text("ab ;&|()'\"\\\n$=-/", max_size=25))
def test_any_shell_line_can_be_looked_at(line):
    assert "." in commands_by_folder([line])
    assert isinstance(cannot_fail(line), bool)
    assert all(scripts_run([line]))


@pytest.mark.parametrize(
    "line, expected",
    [
        ("true", True),
        ("echo ok && exit 0", True),
        ("pytest || true", True),
        ("pytest; echo done", True),
        ("pytest 2>&1 | tail -5", True),
        ("npm start &", True),
        ("agent-browser errors --json", True),
        ("pytest && echo ok", False),
        ("pytest || exit 1", False),
        ("echo hi | grep -q hello", False),
        ("cd web && ls | wc -l", False),
        ("set -o pipefail; pytest | tail", False),
        ("python -c 'assert 0; print(1 or True)'", False),
        ("serve & curl -f $URL", False),
        ('test -z "$(agent-browser errors)"', False),
    ],
)
def test_a_verify_that_cannot_fail(line, expected):
    assert cannot_fail(line) == expected


event_fields = st.sampled_from(["result", "error", "item", "permission_denials", "is_error"])
event_types = st.sampled_from(["result", "assistant", "turn.failed", "item.completed", "new"])


@given(st.lists(st.binary(max_size=20) | st.builds(
    lambda kind, rest: json.dumps(rest | {"type": kind}).encode(),
    event_types, st.dictionaries(event_fields, values),
), max_size=4))  # fmt: skip
@example([b'{"permission_denials": true, "type": "result"}'])
def test_any_stream_gives_a_reply(lines):
    for transcript in (ClaudeTranscript(), CodexTranscript(), AmpTranscript()):
        ended = [transcript.feed(line) for line in lines]
        reply = transcript.reply(Finished(0, "", "", 1))
        assert any(ended) or reply.trouble is Trouble.CANNOT_START
