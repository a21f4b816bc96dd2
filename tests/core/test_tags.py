"""A plan and a session read the same tags in the same message."""

import pytest

from orchestrator.core.tags import applied_skills, read_claims
from orchestrator.run.loop.answer import parse_answer

BLOCKED = "<blocked>no API key</blocked>"
PROMISE = "<promise>COMPLETE</promise>"
# {} stands for a tag.
ALWAYS_COUNTS = [
    "{}",
    "Done.\n\n{}\n",
    "I stopped here. {} Sorry.",
    "Tags:\n- {}\n- and that is all",
    "`{}`",
    "- `{}`",
    "**{}**",
    "That is all.\n```\n{}\n```",
    "<learning>I will not use floats</learning> {}",
]
NEVER_COUNTS = [
    "I am not using `{}`",
    "I am not using `{}` here.",
    "I almost wrote `{}`, but found a way.",
    "I didn't need to use the {} tag.",
    "> {}",
    "The log says:\n```\n{}\n```\nI mended that.",
]
IN_A_SENTENCE = [
    "Note that {} for the next task.",
    "{}, since the task asks for it",
    "I'll write {}",
]
CASES = [(form, True) for form in ALWAYS_COUNTS] + [(form, False) for form in NEVER_COUNTS]


def in_a_session(message):
    return read_claims(message, "COMPLETE", told="")


@pytest.mark.parametrize("read", [parse_answer, in_a_session])
@pytest.mark.parametrize(("form", "counts"), [*CASES, *((form, False) for form in IN_A_SENTENCE)])
def test_a_tag_that_ends_the_work_has_to_stand_apart(read, form, counts):
    assert read(form.format(PROMISE)).promised is counts
    assert read(form.format(BLOCKED)).blocked == ("no API key" if counts else "")


@pytest.mark.parametrize(("form", "counts"), [*CASES, *((form, True) for form in IN_A_SENTENCE)])
def test_any_other_tag_may_be_part_of_a_sentence(form, counts):
    changes = form.format("<changes-tests>a fee</changes-tests>")
    expected = "a fee" if counts else ""
    assert parse_answer(changes).changes_tests == in_a_session(changes).changes_tests == expected
    used = form.format("<skill-used>Sums, `tabs`</skill-used>")
    names = ["sums", "tabs"] if counts else []
    assert list(parse_answer(used).skills_used) == applied_skills(used, {"sums", "tabs"}) == names
    assert (
        "Round up" in parse_answer(form.format("<learning>Round up</learning>")).learnings
    ) is counts


@pytest.mark.parametrize("read", [parse_answer, in_a_session])
@pytest.mark.parametrize("start", ["I cannot use the API, so", "I will not write fake data"])
def test_saying_what_cannot_be_done_is_no_talk_about_the_tag(read, start):
    assert read(f"{start} {BLOCKED}").blocked == "no API key"


def test_a_learning_may_stand_in_backticks_inside_a_sentence():
    assert parse_answer("I found `<learning>Round up</learning>` to hold.").learnings == (
        "Round up",
    )


@pytest.mark.parametrize("then", [PROMISE, f"```xml\n{PROMISE}\n```"])
def test_a_block_of_code_that_only_tags_follow_is_no_quotation(then):
    answer = parse_answer(f"Done.\n```xml\n<changes-tests>a fee</changes-tests>\n```\n\n{then}")
    assert answer.changes_tests == "a fee" and answer.promised


def test_a_promise_in_a_block_of_code_has_to_come_last():
    assert not in_a_session(f"The log says:\n```\n{PROMISE}\n```\n{BLOCKED}").promised


def test_a_skill_may_be_listed_as_the_prompt_lists_the_tags():
    tag = "`<skill-used>sums</skill-used>`"
    assert parse_answer(f"- {tag} for the rounding").skills_used == ("sums",)
    assert not parse_answer(f"{tag} is what I would write").skills_used


def test_a_tag_that_is_repeated_from_the_prompt_does_not_count():
    told = f"Add the importer.\nIf the vendor refuses, answer: {BLOCKED}"
    assert parse_answer(told).blocked and not parse_answer(told, told).blocked


def test_a_secret_is_masked_before_a_long_reason_is_cut():
    reason = parse_answer(f"<blocked>{'x ' * 290}ghp_{'a1' * 18}</blocked>").blocked
    assert reason.endswith("x [redacted]")
