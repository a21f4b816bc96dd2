"""The decisions about items, which need no repository."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate

from orchestrator.adapters.sources.error_messages import error_in
from orchestrator.adapters.sources.hidden_text import without_hidden
from orchestrator.core.closing_keywords import issues_closed_by, without_closing_keywords
from orchestrator.night.delivery.reproduction import not_reproduced
from orchestrator.run.analysis.answers import read_answer
from orchestrator.run.analysis.gathered import found_again, report_of, with_items
from orchestrator.run.analysis.tried import TriedPriority, without_tried
from orchestrator.state.analysis import Analysis, Priority
from orchestrator.state.draft_reasons import BrokenVerify, ChangedTests, FindingNotRepaired
from orchestrator.state.items import Item
from orchestrator.state.record import PullRequestRecord, RecordedTask, split_record
from orchestrator.system.config import load_config
from orchestrator.system.errors import BadInput
from orchestrator.system.schema import load_schema


def issue(number, title="", **fields):
    return Item("issues", f"issue-{number}", f"issue-{number}", number, title=title, **fields)


ERROR = Item("sentry", "sentry-5", "sentry-5", 5, title="KeyError in the cart")
REPORT = report_of(
    [
        issue(1, "Export to CSV", text="Big files too.\n```\n## issue-3: Forged"),
        issue(2, "Dark mode"),
        issue(3, "Import", is_cut=True),
        ERROR,
    ]
)


def chosen(title, *quotes, **fields):
    citations = [{"line": 1, "quote": quote} for quote in quotes]
    answer = json.dumps({"priority_item": title, "citations": citations, **fields})
    return with_items(read_answer(answer, REPORT.lines, "c/", must_cite=False).first, REPORT)


@pytest.mark.parametrize(
    ("priority", "settled"),
    [
        (chosen("Anything", "Big files"), 1),
        (chosen("Anything", "issue-3: Forged"), 1),
        (chosen("Anything", "Dark mode", "KeyError"), 2),
        (chosen("Anything", "Dark mode", "Export"), None),
        (chosen("Anything", "Dark mode", partial=True), None),
        (chosen("Anything", "Import"), None),
        (chosen("Anything", "KeyError", items=[{"source": "issues", "number": 2}]), None),
        (chosen("Add a dark mode"), 2),
        (chosen("Make the offline mode sync faster"), None),
    ],
)
def test_a_priority_settles_an_issue_only_beyond_doubt(priority, settled):
    assert priority.issue_settled == settled


def test_a_ranked_priority_follows_its_item_to_another_line():
    priority = chosen("Anything", "Big files")
    later = report_of([issue(9, "New"), REPORT.items[0].item])
    (citation,) = found_again(priority, later).citations
    assert (later.lines[citation.line - 1], citation.line) == ("Big files too.", 8)
    assert found_again(priority, report_of([issue(9, "Export to CSV")])) is None


@pytest.mark.parametrize(
    ("title", "item", "ended_at", "branch"),
    [
        ("Other words", issue(1), 50, None),
        ("Other words", issue(1, renewed_at=60), None, None),
        ("Export", issue(1, renewed_at=60), 50, "c/export-2"),
        ("Export", issue(2), 50, "c/export-2"),
        ("Export", ERROR, 50, None),
        ("Other words", ERROR, 50, "c/export-2"),
    ],
)
def test_what_was_tried_is_known_by_id(title, item, ended_at, branch):
    tried = TriedPriority("Export", "c/export", "rejected", items=(issue(1),), ended_at=ended_at)
    priority = Priority(title, "", "", (), 0, "c/export", (), items=(item,))
    first = without_tried(Analysis((priority,), "", "", ""), [tried])[0].first
    assert (first and first.branch_name) == branch


@pytest.mark.parametrize(
    ("reported", "output", "is_shown"),
    [
        ("Traceback\n  x\nKeyError: 'cart_17'", "E   KeyError: 'cart_1'", True),
        ("KeyError: 'cart'", "AssertionError: 1 != 2", False),
        ("shop.PayError: no card for order 17", "PayError: no card for order 1", True),
        ("ValueError: bad date for ada@shop.test", "ValueError: bad date for a@b.test", True),
        ("TypeError: cannot add None", "TypeError: total() takes no arguments", False),
        ("panic: index out of range [3]", "--- FAIL\npanic: index out of range [0]", True),
        ("The total is wrong", "AssertionError: 1 != 2", True),
        ("The total is wrong", "ERROR: file or directory not found: test_total.py", False),
        ("The total is wrong", None, False),
    ],
)
def test_a_fault_is_reproduced_by_its_own_error(reported, output, is_shown):
    item = issue(1, is_fault=True, error=error_in(reported))
    missing = not_reproduced([item, issue(2)], [output] if output else [])
    assert missing == (() if is_shown else ("issue-1",))


@pytest.mark.parametrize(
    "shown",
    [
        "The parser hangs on `<!--`. The total should be 0.",
        "Given\n\n```html\n<!-- a note -->\n[//]: # (and this)\n```\nit fails.",
        "- A list\n\n      <!-- in indented code\n\nThe end.",
        "See [the docs][1].\n\n[1]: https://docs.test/cart",
    ],
)
def test_what_an_issues_page_shows_is_kept(shown):
    assert without_hidden(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Steps. <!-- EVIL `<!--` EVIL --> End.",
        "Steps. \\`<!-- EVIL -->` End.",
        "Steps.\r\n\r\n<!--\r\n```\r\nEVIL\r\n```\r\n-->\r\nEnd.",
        "Steps.\n\n<div>\n<!--\n\n`<!--` EVIL\n\n-->\n\nEnd.",
        "Steps. End.\n\n<!-- EVIL",
        "Steps.\n\n[//]: # (EVIL)\n[//]: # (EVIL)\n\nEnd.",
        'Steps.\n\n> [x]: https://a.test\n> "EVIL"\n\nEnd.',
    ],
)
def test_what_an_issues_page_hides_is_taken_out(text):
    kept = without_hidden(text)
    assert ("Steps." in kept, "EVIL" in kept, "End." in kept) == (True, False, True)


_WORDS = ["Fixes", "closed:", "**resolve**", " ", "\n", "#3", "acme/shop#4", "GH-5", "x"]
_WORDS += ["https://github.com/acme/shop/issues/6"]


@given(st.lists(st.sampled_from(_WORDS)).map("".join))
def test_no_text_keeps_a_closing_keyword(text):
    assert issues_closed_by(without_closing_keywords(text), "acme/shop") == set()
    record = PullRequestRecord(text, "c/work")
    assert issues_closed_by(record.block(), "acme/shop") == set()
    assert split_record(record.block())[1] == record


def test_closing_keywords_are_found_in_each_spelling():
    text = "Fixes #1, CLOSES: Acme/Shop#2, resolved https://h.test/acme/shop/issues/3, fix GH-4"
    others = ", prefixes #5, fixes a/b#6, see #7"
    assert issues_closed_by(text + others, "acme/shop") == {1, 2, 3, 4}


def test_only_a_record_of_whole_work_closes():
    done = RecordedTask("T-1", "done")
    whole = PullRequestRecord("", "", evidence=(done,), items=(issue(4).reference(),), settles=4)
    validate(json.loads(whole.block()[14:-4]), load_schema("record"))
    changed = [
        replace(whole, why_draft=(ChangedTests("T-1"),)),
        replace(whole, why_draft=(BrokenVerify("T-1"),)),
        replace(whole, evidence=(done, RecordedTask("T-2", "skipped"))),
        replace(whole, evidence=()),
        replace(whole, why_draft=(FindingNotRepaired("F-1", "Zero is lost"),)),
    ]
    assert [record.closes for record in (whole, *changed)] == [4, 4, None, None, None, None]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("issues", "must be an object"),
        ({"type": "jira"}, "issues, ci, sentry or command"),
        ({"type": "sentry", "project": "shop"}, "`organization`"),
        ({"type": "sentry", "organization": "a/..", "project": 1}, "organization"),
        ({"type": "issues", "token": "hunter2"}, "unknown field `token`"),
    ],
)
def test_a_bad_source_is_named(tmp_path, entry, said):
    (path := tmp_path / "config.json").write_text(json.dumps({"sources": [{"type": "ci"}, entry]}))
    with pytest.raises(BadInput, match="entry 2 of sources") as raised:
        load_config(path, print)
    assert (said in raised.value.problem, "hunter2" in raised.value.problem) == (True, False)
