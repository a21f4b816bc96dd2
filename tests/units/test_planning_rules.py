"""What a planner is shown of a report, and how its answers are read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.run.analysis.passages import MOST_CHARACTERS, cited_passages, passage_around
from orchestrator.run.analysis.sections import sections_in
from orchestrator.run.planning.answers import read_prd
from orchestrator.run.planning.may_change import RepositoryFiles, why_too_wide
from orchestrator.state.analysis import Analysis, Citation, Priority
from orchestrator.state.events import Analysed, PrdWritten
from orchestrator.state.history import History

FILES = {
    "tests/test_dates.py": "def test_zero(): pass\n",
    "tests/unit/dates.js": "describe('a', () => {\n  it('reads', () => {})\n})\n",
    "tests/dates.rs": "#[test]\nfn zero() {}\n",
    "tests/helpers.py": "def make(): pass\n",
    "tests/conftest.py": "",
    "tests/test_data.json": "{}",
    "src/__snapshots__/a.test.ts.snap": "",
    "app/[id]/__snapshots__/page.snap": "",
    "src/lib.rs": "fn a() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() {}\n}\n",
    "src/dates.py": 'def a():\n    """\n    >>> a()\n    1\n    """\n',
    "src/plain.py": '"""Plain."""\n',
    "package.json": "{}",
    "web/package.json": "{}",
}


def why(entry):
    return why_too_wide(entry, RepositoryFiles(FILES, FILES.get))


@pytest.mark.parametrize(
    "entry",
    [
        "tests/test_dates.py::DateTest::test_zero[0]",
        "./tests/test_dates.py::test_zero",
        "src/a.test.ts::parses::a * b",
        "src/lib.rs::b",
        "tests.test_dates.DateTest.test_zero",
        "test_dates.DateTest.test_zero",
        "tests/helpers.py",
        "tests/conftest.py",
        "tests/test_data.json",
        "src/__snapshots__/a.test.ts.snap",
        "app/[id]/__snapshots__/page.snap",
        "src/plain.py",
        "package.json",
        "pytest.ini",
    ],
)
def test_a_planner_may_name_one_test_or_one_file_without_tests(entry):
    assert why(entry) is None


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        (["**", "tests/*.py", "*.snap", "!src", ".", "/", "", "tests/*::test_zero"], "a pattern"),
        (["tests", "tests/", "new/", "unit", "test_dates.py", "tests::test_zero"], "no single"),
        (["tests/test_[a-z]ates.py"], "no single"),
        (["tests/test_dates.py::", "tests/test_dates.py::DateTest::*"], "names no test"),
        (["/tests/test_dates.py", "tests.test_dates", "tests/test_later.py"], "whole file"),
        (["tests/unit/dates.js", "tests/dates.rs", "src/lib.rs", "src/dates.py"], "whole file"),
    ],
)
def test_a_planner_may_not_open_more(entries, reason):
    assert [entry for entry in entries if reason not in (why(entry) or "")] == []


PRD = "# PRD: Zero\n\nRead it.\n"
PLAN = '{"tasks": []}\n'
BLOCK = f"```json\n{PLAN}```"


@pytest.mark.parametrize(
    "answer",
    [
        f"Here it is.\n\n{PRD}\n{BLOCK}\n",
        f"{PRD}\n---\n\n## The plan\n\n{BLOCK}".replace("\n", "\r\n"),
        f"{PRD}~~~ JSON\n{PLAN}~~~",
        f"```markdown\n{PRD}```\n\n{BLOCK}",
        f"````markdown\n{PRD}\n{BLOCK}\n````",
    ],
)
def test_a_closing_plan_is_taken_out_of_the_prd(answer):
    assert read_prd(answer) == PrdWritten(PRD, PLAN)


def test_a_plan_that_was_cut_short_is_taken_out_too():
    assert read_prd(f'{PRD}```json\n{{"tasks": [') == PrdWritten(PRD, '{"tasks": [')


@pytest.mark.parametrize("rest", ['```json\n{"day": 0}\n```\n', f"{BLOCK}\n## Non-Goals\nNone.\n"])
def test_an_example_stays_in_the_prd(rest):
    assert read_prd(PRD + rest) == PrdWritten(PRD + rest)


REPORT = [
    "# Daily",
    "## Login is slow",
    "It takes a minute.",
    "## Export crashes",
    "For 12 users.",
    "```",
    "# not a heading",
    "KeyError: 'day'",
    "```",
    "### Who",
    "Shops.",
    "## Steps to reproduce",
    "1. Export.",
    "## Praise",
    "Lovely.",
]


def passage(lines, *cited):
    return passage_around(lines, sections_in(lines), cited)


def numbers(text):
    return [int(line[2:].partition("|")[0]) for line in text.split("\n") if line]


@pytest.mark.parametrize(
    ("cited", "shown"),
    [([3], [2, 3]), ([5], range(4, 14)), ([4, 8], range(4, 14)), ([3, 15], [2, 3, 14, 15])],
)
def test_a_passage_is_the_whole_topic_and_no_other(cited, shown):
    assert numbers(passage(REPORT, *cited)) == list(shown)


def test_cited_steps_come_with_the_trouble_that_they_are_about():
    lines = ["# Bug", "## Export crashes", "Always.", "## To Reproduce", "1. Export.", "## Praise"]
    assert numbers(passage(lines, 5)) == [2, 3, 4, 5]


def test_of_a_long_passage_the_heading_and_the_nearest_lines_are_kept():
    shown = numbers(passage(["## Errors", *["x" * 100] * 5000], 2000))
    assert shown[0] == 1 and {1980, 2000, 2100} <= set(shown) and 1900 not in shown


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from(["# A", "## B", "### Logs", "```", "", "x" * 9000]), min_size=1),
    st.lists(st.integers(1, 30), max_size=12),
)
def test_a_passage_is_bounded_and_has_every_cited_line(lines, cited):
    text = passage(lines, *cited)
    assert len(text) <= MOST_CHARACTERS
    assert {number for number in cited if number <= len(lines)} <= set(numbers(text))


def test_a_run_that_kept_no_passage_has_its_cited_lines():
    priority = Priority("Export", "", "", (), 1, "b", (Citation(5, "For 12 users."),))
    analysis = Analysis((priority,), "", "daily.md", "rules")
    assert cited_passages(History(analysed=Analysed(analysis, analysis))) == "> 5| For 12 users."
    assert cited_passages(History()) == ""
