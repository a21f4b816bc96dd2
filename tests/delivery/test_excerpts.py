"""Excerpts keep the assertion and the caveats, and a template is read whatever it holds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from orchestrator.night.delivery.excerpts import assertion_in, closing_words, of_output
from orchestrator.night.delivery.repository_template import filled, form_sections, sections_of
from orchestrator.run.loop.answer import parse_answer


@pytest.mark.parametrize(
    ("failure", "assertion"),
    [
        ("def test_a():\n>       assert f() == 2\nE       assert 1 == 2\n", "assert 1 == 2"),
        ("test_a ... ok\nAssertionError: 1 != 2\n\nFAILED (failures=1)", "AssertionError: 1 != 2"),
        (
            "✓ expect(a).toBe works\nexpect(received).toBe(expected)\n\nExpected: 2\nReceived: 1",
            "expect(received).toBe(expected) Expected: 2 Received: 1",
        ),
        ("--- PASS: TestA\n    a_test.go:9: got 1, want 2\nFAIL", "a_test.go:9: got 1, want 2"),
        ("no such coupon\n✓ adds\n", "no such coupon"),
        ("", ""),
    ],
)
def test_the_assertion_is_found_among_passing_tests(failure, assertion):
    assert assertion_in(failure) == assertion


def test_output_goes_without_the_tests_that_passed():
    assert of_output("✔ adds\n" * 500 + "✖ subtracts\nt.py::a PASSED\nok 3 - b") == "✖ subtracts"


def test_a_long_answer_keeps_its_caveats():
    filler = "I changed one more line. " * 30
    listed = "\n\nNot tested:\n- Windows\n- Dates\n\nDetails:\n\n"
    said = f"It is fixed. {filler}{listed}{filler * 9}\n\nI did not test False."
    words = closing_words(parse_answer(said).summary)
    assert words.startswith("It is fixed.") and words.endswith("I did not test False.")
    assert "Not tested: Windows. Dates." in words and len(words) < 600


def test_giteas_form_is_filled_in_too():
    form = """
name: Change
body:
  - {type: markdown, attributes: {value: Thanks}}
  - {type: textarea, attributes: {label: Summary}}
  - {type: checkboxes, attributes: {label: Terms, options: [{label: I agree, required: true}]}}
"""
    text = filled(form_sections(form), {"what": "It adds."})
    assert text == "### Summary\n\nIt adds.\n\n### Terms\n\n- [ ] I agree"
    assert form_sections("body: [") == form_sections("- a") == []


def test_an_answer_with_no_heading_of_its_own_keeps_its_place():
    sections = sections_of("---\nname: PR\n---\n**Testing**\n\n**Type of change**\n* [X] Fix")
    text = filled(sections, {"what": "What.", "evidence": "Proof."})
    assert text == "What.\n\n### Testing\n\nProof.\n\n### Type of change\n\n- [ ] Fix"


PIECES = [
    "## ",
    "Summary",
    "- ",
    "[x] ",
    "\n",
    "\n\n",
    "<!--",
    "-->",
    "```",
    "`",
    "<b>",
    "**",
    "  ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_template_hides_an_answer_ticks_a_box_or_brings_html(template):
    page = MarkdownIt().render(filled(sections_of(template), {"what": "One", "evidence": "Two"}))
    assert page.count("<p>One</p>") == page.count("<p>Two</p>") == 1
    assert "<b>" not in page and "<!--" not in page
    assert "<li>[x]" not in page
