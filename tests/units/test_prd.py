"""The sections of a PRD."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.state.prd import PrdSections, prd_sections

WHOLE = PrdSections("- Zero is a date.", "- No time zones.", "- Is False one? Assumed not.")


@pytest.mark.parametrize(
    "headings",
    [
        ("## Goals", "## Non-Goals", "## Open Questions"),
        ("## 2. GOAL", "## 5. Non-Goals (Out of Scope)", "## 9) Risks & open questions"),
        ("### **Objectives**", "### 🚫 Out of scope:", "### Assumptions and Open Questions"),
        ("Goals\n-----", "Non\u2011goals\n---", "Unresolved issues\n---"),
        ("**Goals**", "**Not in scope:**", "**Open questions**:"),
        ("Goal:", "Non goals:", "Questions:"),
        ("## Goals and Non-Goals", "### Non-Goals", "## Open Questions"),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_headings_as_they_are_spelled(headings, saved):
    bodies = (WHOLE.goal, WHOLE.non_goals, WHOLE.open_questions)
    parts = "".join(f"{h}\n{body}\n\n" for h, body in zip(headings, bodies, strict=True))
    assert prd_sections(saved(f"{parts}## Tasks\nDo it.\n")) == WHOLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# PRD: Show goals\n\nIt shows them.", PrdSections()),
        ("## Introduction\nZero raises.\n\n## Open Questions\nNone.", PrdSections("Zero raises.")),
        ("**Goal:** Read zero.\n**Non-goals:** Zones.", PrdSections("Read zero.", "Zones.")),
        ("## Goal: Read zero\n\n---\n## Tasks", PrdSections("Read zero")),
        ("### T-1\n**Goal:** A test.\n\n## Goals\nRead zero.", PrdSections("Read zero.")),
        ("## Goals\n### First\nA.\n## Tasks\nB.", PrdSections("### First\nA.")),
        ("## Tasks\n```sh\n# Goals\nls\n```", PrdSections()),
        (
            "## Open Questions\nNone of them is tested.",
            PrdSections("", "", "None of them is tested."),
        ),
        (
            "## Open Questions\nIs False a date?\n**Assumptions:** It is not.",
            PrdSections(open_questions="Is False a date?\n**Assumptions:** It is not."),
        ),
    ],
)
def test_what_a_section_holds(text, expected):
    assert prd_sections(text) == expected


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["## Goals", "Goal: a", "```", "---", "", "- b", "> c", "\0"])))
def test_a_section_holds_only_the_documents_own_words(lines):
    text = "\n".join(lines)
    assert all(line in text for line in prd_sections(text).goal.split("\n"))
