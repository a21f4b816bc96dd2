"""Dates, numbers, titles and the pull request's record."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.night.delivery.description import revised
from orchestrator.run.analysis import metrics
from orchestrator.run.analysis.tried import is_same
from orchestrator.state.analysis import Metric
from orchestrator.state.draft_reasons import FailingCi
from orchestrator.state.record import PullRequestRecord, RecordedTask, split_record
from orchestrator.system.dates import dates_in, dates_in_title

EVE = date(2026, 12, 24)
TWELVE = ("- 12 TypeErrors in checkout", "TypeErrors in checkout", 12)


@pytest.mark.parametrize(
    "text",
    [
        "report-2026-12-24.md", "20261224_0030.md", "20261224003000.txt", "2026/12/24/summary.md",
        "2026_12_24", "2026-12-24T00:30:00Z", "Thursday, December 24th, 2026", "dec-24-2026.md",
        "24 DEC 2026", "24.12.2026", "12/24/2026", "2026-Dec-24",
        "report-24.12.2026.md", "daily-12-24-2026.md", "24_12_2026_01_30.md",
        "Thu Dec 24 00:08:56 MST 2026", "Thu Dec 24 00:08:56 +03 2026",
        "2026年12月24日", "2026년 12월 24일",
        "2026-12-18 to 2026-12-24", "Dec 18-24, 2026", "v2-2026-12-24-1.md",
    ],
)  # fmt: skip
def test_spellings_of_a_date(text):
    assert dates_in(text) == [EVE]


def test_what_is_no_date_and_what_is_two():
    for text in ("2026-13-45", "build 120261224", "Q4 2026", "decline 24 2026"):
        assert dates_in(text) == []
    assert dates_in("03/04/2026") == [date(2026, 3, 4), date(2026, 4, 3)]


def test_a_title_dates_a_report_and_an_item_does_not():
    assert dates_in_title("# Daily\r\n\r\n**Date:** Dec 24, 2026\r\n") == [EVE]
    assert dates_in_title("---\ndate: 2026-12-24\n---\n# Daily") == [EVE]
    assert dates_in_title("# Backlog\n## Done 2026-01-01\n- Broken since 2026-01-02") == []


@given(
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%F", "%Y%m%d", "%b %d, %Y", "%d.%m.%Y"]),
)
def test_any_day_reads_back(day, layout):
    assert day in dates_in(f"report {day:{layout}}.md")


@pytest.mark.parametrize(
    "before, name, value, after, expected",
    [
        (*TWELVE, "- 1 TypeError in checkout", 1),
        (*TWELVE, "No TypeErrors in checkout", 0),
        (*TWELVE, "- 3 TypeErrors in search", None),
        (*TWELVE, "No data for TypeErrors in checkout", None),
        (*TWELVE, "No change: TypeErrors in checkout persist", None),
        (*TWELVE, "1.2K TypeErrors in checkout", 1200),
        (*TWELVE, "1 200 TypeErrors in checkout", 1200),
        (*TWELVE, "TypeErrors in checkout: 3", 3),
        (*TWELVE, "TypeErrors in checkout up 5%", None),
        (*TWELVE, "TypeErrors in checkout down by 5", None),
        (*TWELVE, "TypeErrors in checkout: unavailable for 2 days", None),
        ("1. 12 TypeErrors in checkout (up from 4)", "TypeErrors in checkout", 12,
         "3. **1,200** TypeErrors in checkout (up from 12)", 1200),
        ("| Checkout | 500 | 12 |", "checkout", 12, "| Checkout | 650 | 7 |", 7),
        ("- p95 latency: 1.5s", "p95 latency", 1.5, "- p95 latency: 900 ms", 0.9),
        ("- HTTP 500 on /pay: 40 times", "HTTP 500 on /pay", 40, "- HTTP 500 on /pay: 2 times", 2),
        ("## Cart\n- Errors: 12", "errors", 12, "## Search\n- Errors: 1\n## Cart\n- Errors: 9", 9),
        ("## Cart\n- Errors: 12", "errors", 12, "## Search\n- Errors: 1", None),
        ("- 12 cart errors", "cart errors", 12, "- 3 cart errors\n- 8 cart errors", None),
        ("- 结账错误12次", "结账错误", 12, "- 搜索错误9次\n- 结账错误3次", 3),
    ],
)  # fmt: skip
def test_a_number_is_found_again_or_not_guessed(before, name, value, after, expected):
    lines = before.split("\n")
    metric = metrics.confirmed(Metric(name, value, "down", len(lines)), lines, ())
    found = metrics.read_again(metric, after.split("\n"))
    assert (found and found[0]) == expected


def test_a_number_that_the_report_lacks_is_dropped_and_a_plain_one_is_found():
    lines = ["# 2026-12-24", "1. **12 TypeErrors in checkout** - see cart.js:41"]
    assert metrics.confirmed(Metric("TypeErrors", 41, "down", 2), lines, [2]) is None
    found = metrics.guessed(lines, [2])
    assert (found.name, found.value) == ("TypeErrors in checkout", 12)
    assert [metrics.verdict(found, value) for value in (3, 12, 20)] == ["better", "same", "worse"]


@pytest.mark.parametrize(
    "line, value",
    [
        ('1. **Invoices say "13rd"**: `ordinalize(13)` is wrong. 41 tickets.', 41),
        ("- Login fails on iOS 17 for 30 users", 30),
        ("- Checkout fails with HTTP 502 since 3 May", None),
        ("- The 2nd step crashes since Dec 20", None),
        ("- Since 20/12/2026 there were 1,412 errors", 1412),
    ],
)
def test_digits_that_count_nothing_are_not_taken_for_the_number(line, value):
    found = metrics.guessed([line], [1])
    assert (found and found.value) == value


def test_titles_match_whatever_their_dress():
    assert is_same(
        "Fix the TypeErrors in `checkout`!", "a", "Compound: fix typeerror in Checkout", "b"
    )
    for one, other in (("Fix 404", "Fix 500"), ("Port to C++", "Port to C#"), ("🔥", "🚀")):
        assert not is_same(one, "a", other, "b")


TEXT = st.text(max_size=30) | st.sampled_from(
    ["-->", "\n<!-- compound {} -->\n", "[//]: # (as the run left it)"]
)
PROOFS = st.lists(
    st.builds(RecordedTask, id=TEXT, state=st.just("done"), title=TEXT, said=TEXT), max_size=3
).map(tuple)


@settings(max_examples=40)
@given(
    st.builds(
        PullRequestRecord,
        priority=TEXT,
        branch=TEXT,
        evidence=PROOFS,
        repairs=PROOFS,
        problems=st.tuples(st.builds(FailingCi, TEXT)),
    )
)
def test_a_record_survives_its_pull_request_and_revising_twice_changes_nothing(record):
    body = revised(
        f"Old top\n\nThe run's own text\n\n{PullRequestRecord('x', 'y').block()}\n", record
    )
    assert split_record(body)[1] == record
    assert "The run's own text" in body and "Old top" not in body
    assert revised(body, record) == body


def test_a_number_too_long_for_the_journal_is_no_metric():
    assert metrics.guessed([f"- {'9' * 400} errors"], [1]) is None
