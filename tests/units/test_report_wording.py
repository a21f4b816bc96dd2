"""What is read of a long report, and how plain rules rank one."""

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.analysis.excerpt import Excerpt, excerpt


def test_a_short_report_is_numbered_whole():
    assert excerpt(["# Day", "- a"], 15) == Excerpt("1| # Day\n2| - a")


def test_what_is_finished_is_cut_before_what_is_urgent():
    lines = ["# Day", "## Done", *["- old work"] * 500, "## Urgent", *["- it crashes"] * 100]
    found = excerpt(lines, 3000)
    assert "503| ## Urgent" in found.text
    assert found.text.count("it crashes") == 100
    assert "to 502 are left out]" in found.text
    assert found.notice == 'Cut short or left out: "Done".'


def test_a_flood_leaves_room_for_the_small_sections():
    lines = ["## Errors", "```", "# Done", *["TypeError"] * 5000, "```", "## Mail", "- Dark mode?"]
    found = excerpt(lines, 5000)
    assert found.text.endswith("5006| - Dark mode?")
    assert found.notice == 'Cut short or left out: "Errors".'


@given(
    st.lists(st.sampled_from(["# A", "## Done", "### P0", "```", "", "- bug", "x" * 90])),
    st.integers(0, 600),
)
def test_an_excerpt_fits_and_keeps_each_line_its_number(lines, room):
    found = excerpt(lines, room)
    shown = [line.split("| ", 1) for line in found.text.split("\n") if line[:1].isdigit()]
    assert len(found.text) <= room
    assert all(lines[int(number) - 1] == line for number, line in shown)
    assert bool(found.notice) == (len(shown) < len(lines))
