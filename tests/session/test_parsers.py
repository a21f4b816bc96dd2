"""The arguments, the tags and the state file."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from orchestrator.core.checks import failed_tests
from orchestrator.core.tags import Claims, read_claims
from orchestrator.core.text import one_line
from orchestrator.core.turn_rules import Goal, Progress
from orchestrator.core.turn_wording import brief
from orchestrator.session.arguments import LoopRequest, Refused, parse_arguments, usable_promise
from orchestrator.session.record import StateFile, parse_state, render_state

PIECES = st.sampled_from(
    [*"\"'`\\ \n=-“”", "--", "---", "$(x)", "word", "3", "語", "--verify", "--max-iterations"]
)
TEXT = st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join)
PHRASES = TEXT.map(one_line).filter(bool)


def quoted(value):
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Don't stop --max-iterations 5", LoopRequest("Don't stop", 5)),
        ("--max-iterations=05 a  b\n\n c", LoopRequest("a  b\n\n c", 5)),
        ("a --max-iterations 2 b", LoopRequest("a b", 2)),
        ('"Build it" --completion-promise \'ALL "OK"\'', LoopRequest("Build it", 0, 'ALL "OK"')),
        ('"a" and "b"', LoopRequest('"a" and "b"')),
        ("Go --completion-promise “IT WORKS”", LoopRequest("Go", 0, "IT WORKS")),
        ("Go --completion-promise=<promise>OK</promise>", LoopRequest("Go", 0, "OK")),
        ("--verify make Go on", LoopRequest("Go on", verify=("make",))),
        (
            "Go\r\n--verify 'a --no-checks'\r\n--verify=b",
            LoopRequest("Go", verify=("a --no-checks", "b")),
        ),
        ("Run ls -la, git push --force and --verbose", None),
        ('Document `--max-iterations x` and "--verify"', None),
        ("Explain\n```\ntool --verify\n```", None),
        ("Add --help and --resume to gh list --limit 9 items, without --no-verify", None),
        (
            "Fix the '90s theme --max-iterations 3 --verify './check.sh'",
            LoopRequest("Fix the '90s theme", 3, verify=("./check.sh",)),
        ),
        ("---\ntitle: x\n---\n- item", None),
        ("Fix it -- fast --max-iterations 2", LoopRequest("Fix it -- fast", 2)),
        ("--no-checks -- --verify is text", LoopRequest("--verify is text", no_checks=True)),
        (
            "It's the users' 5\" pipe --completion-promise 'OK'",
            LoopRequest("It's the users' 5\" pipe", 0, "OK"),
        ),
    ],
)
def test_arguments(typed, expected):
    assert parse_arguments(typed) == (expected or LoopRequest(typed))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "Give a prompt"),
        ("--help", "Give a prompt"),
        ("--max-iterations 3", "Give a prompt"),
        *[
            (f"Go --max-iterations {n}", "whole number")
            for n in ("x", "-1", "2.5", "٣", "9" * 5000)
        ],
        *[
            (f"Go {flag} 3", "Did you mean --max-iterations")
            for flag in (
                "--max-iter",
                "--max_iterations",
                "--maxIterations",
                "-max-iterations",
                "—max-iterations",
                "--iterations",
                "--max",
            )
        ],
        ("Go --promise OK", "Did you mean --completion-promise"),
        ("Go --verfy=make", "Did you mean --verify"),
        ("--fast Go", "--fast is no option"),
        ("Go --max-iterations 3 --fast", "--fast is no option"),
        ("Go --limit 3", "--limit is no option"),
        ("Go --max-iterations", "needs a value"),
        ("Go --verify --no-checks", "needs a value"),
        ('Go --verify "make', "needs a value"),
        ('Go --completion-promise ""', "needs a value"),
        ("Go --verify npm test", "unclear where the value"),
        ("Go --no-checks=false", "takes no value"),
        ("--resume Go", "--resume is no option"),
        ("Go --max-tries 5", "--max-tries is no option"),
        ("Go --max-iterations:5", "needs a value"),
        ('Explain:\ngit rev-parse --verify "$(touch x)"\nand fix it', "not inside it"),
        ("Add a --no-checks flag", "not inside it"),
        ("x" * 30_001, "longer than 30,000"),
    ],
    ids=lambda value: value[:40],
)
def test_refused_arguments(typed, message):
    with pytest.raises(Refused, match=message):
        parse_arguments(typed)


@given(TEXT)
def test_any_text_is_a_request_or_a_refusal(typed):
    try:
        request = parse_arguments(typed)
    except Refused as refusal:
        assert str(refusal)
    else:
        assert request.prompt


@given(TEXT, PHRASES, st.lists(TEXT.filter(str.strip), max_size=2), st.integers(0, 999))
def test_any_prompt_and_values_can_be_given(prompt, promise, verify, limit):
    assume(prompt.strip())
    options = [f"--max-iterations={limit}", f"--completion-promise {quoted(promise)}"]
    options += [f"--verify={quoted(command)}" for command in verify]
    expected = LoopRequest(prompt.strip(), limit, promise, tuple(verify))
    assert parse_arguments(" ".join([*options, "--", prompt])) == expected
    assert parse_arguments(" ".join([quoted(prompt), *options])) == expected


PROMPT = "Fix it.\nSay <promise>DONE</promise> when it works.\nAt the end:\n<promise>DONE</promise>"


@pytest.mark.parametrize(
    ("message", "promised"),
    [
        ("<promise>DONE</promise>", True),
        ("All good. <promise>\n DONE </promise> Bye.", True),
        ("**<promise>DONE</promise>**", True),
        ("`<promise>DONE</promise>`", True),
        ("<promise>other</promise> <promise> <promise>DONE</promise>", True),
        (f"{PROMPT}\n\nAnd so:\n<promise>DONE</promise>", True),
        ("All tests pass. `<promise>DONE</promise>`", True),
        ("```\n<promise>DONE</promise>\n```", True),
        ("It did not take long. I can now say <promise>DONE</promise>", True),
        ("DONE", False),
        ('It says "Output <promise>DONE</promise> when all pass." Three still fail.', False),
        ("Tests still fail, so I will not output <promise>DONE</promise>.", False),
        ("The log:\n```\n<promise>DONE</promise>\n```\nStill working.", False),
        ("<promise>done</promise>", False),
        ("<promise>NOT DONE</promise>", False),
        ("<promise>DONE", False),
        (f"You asked:\r\n{PROMPT}", False),
        ("> Say <promise>DONE</promise> when it works.", False),
        ("I cannot say `<promise>DONE</promise>` yet.", False),
    ],
)
def test_only_the_agents_own_tag_is_a_promise(message, promised):
    assert read_claims(message, "DONE", PROMPT).promised is promised


@given(PHRASES, TEXT)
def test_a_promise_matches_literally_and_the_briefs_echo_claims_nothing(phrase, other):
    promise = usable_promise(phrase)
    told = brief(Goal("Go", promise, guards_tests=True), Progress())
    assert read_claims(f"Done.\n<promise>{phrase}</promise>", promise, told).promised
    assert read_claims(told, promise, told) == Claims()
    matches = read_claims(f"<promise>{other}</promise>", promise, told).promised
    assert matches == (one_line(other) == promise)


@pytest.mark.parametrize(
    "ending", ["All pass.\n<promise>OK</promise>", "STATUS: <promise>OK</promise>"]
)
def test_ending_exactly_as_the_prompt_asks_is_no_echo(ending):
    prompt = f"Fix it. End with:\n{ending}"
    assert read_claims(f"Mended.\n{ending}", "OK", prompt).promised
    assert read_claims(prompt, "OK", prompt).only_mentioned


def test_talk_of_giving_up_is_not_giving_up():
    assert not read_claims("I will use <blocked>reason</blocked> if stuck.", "OK", "Go").blocked


def test_without_a_phrase_no_tag_is_a_promise():
    assert not read_claims("<promise></promise><promise>COMPLETE</promise>", "", "Go").promised


@given(TEXT.map(str.strip).filter(bool), st.integers(1, 10**6), PHRASES | st.just(""))
def test_the_state_file_gives_back_what_was_written(prompt, number, promise):
    state = StateFile(prompt, number, number * 2, promise, "2026-01-01T00:00:00Z")
    assert parse_state(render_state(state, "id", active=True)) == state


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("FAILED tests/test_a.py::test_b - assert 1 == 2", "tests/test_a.py::test_b"),
        ("ERROR: test_b (tests.A.test_b)", "test_b (tests.A.test_b)"),
        ("    --- FAIL: TestSum (0.01s)", "TestSum"),
        ("not ok 3 - adds up", "adds up"),
        ("test sums::adds ... FAILED", "sums::adds"),
        ("✖ adds up (1.25ms)", "adds up"),
        ("FAILED (failures=2)", None),
        ("✖ 3 problems (3 errors, 0 warnings)", None),
    ],
)
def test_names_of_failed_tests(line, name):
    assert failed_tests(f"before\n{line}\nafter") == ({name} if name else set())
