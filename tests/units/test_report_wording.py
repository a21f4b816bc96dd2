"""What is read of a long report, and how plain rules rank one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.run.analysis.excerpt import Excerpt, excerpt
from orchestrator.run.analysis.ranking import rank_by_rules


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


def ranked(report):
    return [found.priority_item for found in rank_by_rules(report.split("\n"), "c/").priorities]


@pytest.mark.parametrize(
    "closed",
    [
        "- [X] P0 crash",
        "- ☑ P0 crash",
        "- ~~P0 crash~~",
        "- P0 crash ✅",
        "- P0 crash (fixed)",
        "- P0 crash - DONE",
        "- **Done:** P0 crash",
        "- P0 crash\n  - Status: Completed",
        "- P0 崩溃【已完成】",
        "### 1. [P0] Fix a crash\n- Bad\n- **Status: COMPLETE**\n#### Notes\n- a bug\n### Rest",
        "## 완료\n- P0 오류\n## Rest",
        "| Task | Priority | Status |\n|-|-|-|\n| Crash | P0 | Done |\n",
        "| Error | Count |\n|-|-|\n| TypeError | 0 |\n",
    ],
)
def test_what_is_ticked_off_is_passed_over(closed):
    assert ranked(f"# Backlog\n{closed}\n- [ ] Add export") == ["Add export"]


@pytest.mark.parametrize(
    "report, expected",
    [
        ("# Backlog\n- Add export\n- Add import", ["Add export", "Add import"]),
        ("## Done\n1. Add export\n## Not done\n1. Add import", ["Add import"]),
        ("# To do\n- [x] Search\n  - [ ] By date\n  - [ ] By name", ["By date", "By name"]),
        ("[x] Add export\n[ ] Add import", ["Add import"]),
        ("# Day\n**Date**: today\n**Priority**: High\n## 1. Errors\n- Slow login", ["Slow login"]),
        (
            "# Day\n### 1. [LOW] Add a footer\n- a\n### 2. [HIGH] Add a login\n- b",
            ["[HIGH] Add a login"],
        ),
        (
            "| # | Task | Priority |\n|-|-|-|\n| 1 | Tidy up | 2 |\n| 2 | Allow a \\| b | High |",
            ["Allow a | b", "Tidy up"],
        ),
        ("Problems:\n    - Blur\n      - on phones\n    - A crash", ["A crash", "Blur"]),
        ("ISSUES\nSearch is slow\nExport fails", ["Export fails", "Search is slow"]),
        ("# Day\nThe export fails for\nlarge files", ["The export fails for large files"]),
        ("**Done**\n- A crash\n\n**High priority**\n- Add SSO", ["Add SSO"]),
        ("## Issues\n**Checkout crashes**\n- on phones", ["Checkout crashes", "on phones"]),
        ("Errors are down 40%.\n## Wins\n- A bug went\n## Feedback\n- Add CSV", ["Add CSV"]),
        ("## Issues\n- Fixed the crash\n- 🟡 Slow\n- 🔴 Declined", ["🔴 Declined", "🟡 Slow"]),
        ("### 1. Mend a page\nSteps:\n- bug\n\nStatus: done\n## To do\n- CSV", ["CSV"]),
        ("# 日报\n## 问题\n1、按钮颜色\n2、支付时崩溃", ["支付时崩溃", "按钮颜色"]),
        ("# 日報\n## 課題\n・色の調整\n・【緊急】決済\n・障害なし", ["【緊急】決済", "色の調整"]),
        ("# 보고\n## 할 일\n- 문서 정리\n- P0로 분류된 결제", ["P0로 분류된 결제", "문서 정리"]),
    ],
)
def test_lists_tables_and_headings_are_ranked_in_any_script(report, expected):
    assert ranked(report) == expected


LEGENDS = [
    "> Items are sorted from P0 down to P3.",
    "Fix what is critical first.",
    "- P0: critical\n- P2: can wait",
    "| Priority | Meaning |\n|-|-|\n| P0 | An outage |",
    "## Notes\n1. Handle errors with care",
    "## Legend\n- [ ] Not started\n- [x] Done",
]


@pytest.mark.parametrize("legend", LEGENDS)
@pytest.mark.parametrize("rank", ["P2", "P3"])
def test_in_a_checklist_only_the_open_items_compete(legend, rank):
    report = f"# Fix plan\n\n{legend}\n\n## {rank}\n- [ ] Let people rename a folder"
    assert ranked(report) == ["Let people rename a folder"]
    assert ranked(report.replace("[ ] Let", "[x] Let")) == []


@pytest.mark.parametrize(
    "report, expected",
    [
        ("# Plan\nSorted from P0 down to P3.\n## P2\n- Add export", ["Add export"]),
        ("# Plan\n- P0 is critical\n\n- [ ] Add export", ["Add export"]),
        ("# Plan\n- [ ] Add export\n- Login crashes", ["Login crashes", "Add export"]),
        ("# Plan\nP0 first.\n- Search\n  - [x] By name\n  - [ ] By date", ["Search"]),
        ("# Plan\n### 1. [HIGH] Add a login\n- [x] A form\n- [x] A test", []),
        ("# Plan\n## Add a changelog\n- [ ] List the releases", ["List the releases"]),
        ("# Day\n## Shipped\n- [x] Export\n## Errors\n- Login crashes", ["Login crashes"]),
        (
            "# Day\n| Task | Status |\n|-|-|\n| Login crashes | Open |\n## Next\n- [ ] Tidy",
            ["Tidy", "Login crashes"],
        ),
    ],
)
def test_what_counts_as_an_open_item(report, expected):
    assert ranked(report) == expected


@pytest.mark.parametrize(
    "column, expected",
    [("Prior week", []), ("Priority", ["help - 5 - 1"]), ("task_prio (1-3)", ["help - 5 - 1"])],
)
def test_a_column_is_known_by_a_whole_word(column, expected):
    table = f"| Page | This week | {column} |\n|---|--:|--:|\n| help | 5 | 1 |"
    assert ranked(f"# Weekly visits\n\n{table}") == expected


@given(st.text("#-|*[]x1. \n:完了P0", max_size=60))
def test_any_report_is_ranked_with_citations_that_exist(report):
    lines = report.split("\n")
    for found in rank_by_rules(lines, "c/").priorities:
        assert lines[found.citations[0].line - 1].strip()


@pytest.mark.parametrize(
    "head, filler, needle",
    [
        ("## Notes", "- note {}", "- Checkout crashes"),
        ("## Notes", "- [x] P0 crash {}", "- Checkout crashes"),
        ("## Done", "- P0 crash {}", "## Open\n- Checkout crashes\n## Done"),
        ("```", "P0 crash {}", "```\n- Checkout crashes\n```"),
        ("| Task | Priority |\n|-|-|", "| Tidy {} | Low |", "| Checkout crashes | High |"),
        ("", "## {}. Tidy the old page\nStatus: done", "## 7. Checkout crashes at night"),
    ],
)
def test_what_lies_deep_in_a_long_report_is_found_and_cited(head, filler, needle):
    flood = [filler.format(number) for number in range(500)]
    lines = "\n".join(["# Day", head, *flood, needle, *flood]).split("\n")
    [found] = rank_by_rules(lines, "c/").priorities[:1]
    assert found.priority_item.startswith("Checkout crashes")
    assert "Checkout crashes" in lines[found.citations[0].line - 1]


def test_the_last_line_of_a_very_long_report_counts_as_much_as_the_first():
    lines = ["# Day", "## Issues", *["- Tidy a page"] * 11_000, "- Checkout crashes"]
    best = rank_by_rules(lines, "c/").priorities[0]
    assert (best.priority_item, best.citations[0].line) == ("Checkout crashes", len(lines))


def test_only_the_start_of_an_endless_title_is_searched_for_each_item():
    assert ranked(f"# Backlog {'x' * 3000}\n- Add export") == ["Add export"]
    assert ranked(f"# {'x' * 3000} backlog\n- Add export") == []


def test_a_quoted_list_is_ranked_like_any_other():
    lines = ["# Day", "> ## Urgent", "> - Checkout crashes", "> - ~~Login crashes~~ fixed"]
    (first,) = rank_by_rules(lines, "").priorities
    assert (first.priority_item, first.citations[0].line) == ("Checkout crashes", 3)


def test_a_title_loses_its_markup_and_keeps_the_stars_in_its_code():
    (first,) = rank_by_rules(["- It **crashes** on `a * b`"], "compound/").priorities
    assert first.priority_item == "It crashes on a * b"
