"""What a pull request says, and in which order."""

import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from orchestrator.night.delivery.description import has_our_marks, revised
from orchestrator.night.delivery.size import ChangeSize, FileSize
from orchestrator.state import events
from orchestrator.state.draft_reasons import FailingCi
from orchestrator.state.events import Criterion, Probes, RetiredTest, Survivor, TriedFinding
from orchestrator.state.record import RecordedTask, split_record
from support.repo import CALC, CHECK, TEST_CALC

pytestmark = pytest.mark.quick

CRITERIA = {"acceptanceCriteria": ["`None` counts as 0", "`False` still raises"]}
PRD = "# PRD\n\n## Open questions\n\n- Should an empty\n  string count as 0?\n"
SURVIVOR = Survivor("calc.py", 2, "return (a or 0) + b", "return (a or 1) + b")


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_a_reviewed_fix_fits_one_screen_in_order_of_need(delivered):
    delivered.land(
        {"calc.py": CALC.replace("a + b", "(a or 0) + b"), "tasks/prd-work.md": PRD},
        "## Summary\n\n- **Fixed** `add`\n- Added a test\n\nI did not test False.",
        CRITERIA,
        probes=Probes(2, (SURVIVOR,)),
        retired=(RetiredTest("tests/test_calc.py::test_none_raises", "is gone"),),
    )
    delivered.land(said="The second argument is read the same way now.")
    delivered.review(
        "`add` raised on None, which an empty form field sends. It now reads None as 0.",
        (Criterion("T-1", 1, "`None` counts as 0", "pytest", ("tests/test_calc.py::test_none",)),),
        (
            TriedFinding(
                "T-1", "None as b", "pytest", "t.py::test_b", "TypeError: no", False, "T-2"
            ),
            TriedFinding("T-1", "It is slow", "true", why_not="Its command passes."),
        ),
        ("Consider a type hint.",),
    )
    screen = delivered.first_screen()
    assert in_order(
        screen,
        "**Ready for review.** 2 of 2 tasks done, 2 proven.",
        "`tests/test_calc.py::test_none_raises` is gone (T-1)",
        "in the reviewing agent's words: `add` raised on None",
        "**Look first at** `calc.py:2`",
        "Fixed `add`. Added a test. I did not test False.",
        "- Should an empty string count as 0?",
        "failed before the change: `TypeError: unsupported operand",
        "`None` counts as 0 — shown by `tests/test_calc.py::test_none`",
        "`False` still raises — **not checked**",
        "caught 2 of 3 faults",
        "`calc.py:2`: `return (a or 0) + b` → `return (a or 1) + b`",
        "**Repaired** in ",
        "Advice, which nothing ran: Consider a type hint.",
        "**Size:** ",
    )
    assert "It is slow" not in screen and "It is slow" in delivered.text()
    assert sum(len(line) // 120 + 1 for line in screen.splitlines() if line) <= 35


def test_with_no_reviewer_nothing_reads_as_reviewed_or_shown(delivered):
    delivered.land(task=CRITERIA, probes=Probes(why_none="no faults"))
    delivered.apply(events.NotReviewed("c", "The answer holds no JSON."))
    screen = delivered.first_screen()
    assert screen.splitlines()[2] == "**Nobody reviewed it.** The answer holds no JSON."
    assert "from the plan made before the code: Sums crash on None" in screen
    assert screen.count("**not checked**") == 2
    assert "No probes: the changed lines have nothing to put a fault into." in screen


def test_a_dispute_shows_both_sides(delivered):
    delivered.land()
    finding = TriedFinding("T-1", "False is read as 0", "pytest", "t.py::test_false", "", True, "F")
    delivered.review(findings=(finding,))
    delivered.apply(events.Rejected("F", "disputed", "It disputes it.", "False was always 0."))
    assert in_order(
        delivered.first_screen(),
        "**Look first at** the open findings",
        "The reviewer: False is read as 0. It is a regression. `t.py::test_false`",
        "The coding agent: False was always 0.",
    )


def test_a_long_list_of_old_tests_goes_on_in_a_fold_and_outlives_a_repair(delivered):
    delivered.land(retired=tuple(RetiredTest(f"t.py::test_{n}", "fails") for n in range(30)))
    text = delivered.text()
    screen, _, folds = text.partition("<details>")
    assert screen.count("t.py::") == 8 and "- 22 more." in screen
    assert "`t.py::test_29` fails (T-1)" in folds
    repair = RecordedTask("R-1", "done", "checked").retiring([RetiredTest("u.py::a", "is gone")])
    record = replace(split_record(text)[1], repairs=(repair,))
    later = revised(text, record, ChangeSize((FileSize("a", 5, 1),)))
    assert in_order(later, "31 old tests no longer hold", "Since it was opened", "Look first")
    assert re.findall(r"\*\*Size.*", later) == ["**Size:** 1 file (+5 -1)."]


def test_the_tally_is_the_same_after_a_repair(delivered):
    delivered.tasks.append({"id": "T-0", "title": "Later", "skip": True})
    delivered.land()
    text = delivered.text()
    for each in (text, revised(text, split_record(text)[1])):
        assert each.startswith("**Ready for review.** 1 of 2 tasks done, 1 skipped, 1 proven.")


def test_reasons_for_a_draft_that_are_not_listed_still_count(delivered):
    for _ in range(22):
        delivered.land(grade=events.Grade.NEEDS_REVIEW)
    delivered.apply(events.Rechecked(delivered.status.tip, {"T-1": "false"}))
    text = delivered.text()
    assert "- The verify of T-1 no longer passes." in text and "And 3 more reasons" in text
    record = replace(split_record(text)[1], problems=(FailingCi("lint"),))
    assert "- CI fails: lint." in revised(text, record)


@pytest.mark.parametrize("reports_tests", [True, False])
def test_a_red_check_is_never_said_to_pass(delivered, reports_tests):
    failing = ("t.py::test_old",) * reports_tests
    spots = events.BlindSpots(red_checks=(CHECK,) * (not reports_tests))
    delivered.start(red=[CHECK], failing_tests=failing, blind_spots=spots)
    delivered.land()
    text = delivered.text()
    assert "checks pass" not in text and "**Checks:** `ruff check` passes.\n" in text
    assert ("judged nothing" in text) != reports_tests
    assert ("They excuse only themselves: 41 other tests passed" in text) == reports_tests


def test_the_rows_of_a_table_of_cases_are_named_once(delivered):
    delivered.land(task={"acceptanceCriteria": ["It adds"]})
    tests = ("t.py::test_sums[1-2]", "t.py::test_sums[a::b]", "t.py::test_none[left]")
    delivered.review(criteria=(Criterion("T-1", 1, "It adds", "pytest", tests),))
    assert "shown by `t.py::test_sums`, `t.py::test_none[left]`\n" in delivered.first_screen()


def test_checked_says_what_it_means_for_the_kind(delivered):
    delivered.land(task={"kind": "refactor"}, grade=events.Grade.CHECKED, proof=(), probes=None)
    assert "checked** (a refactor whose old tests are unchanged" in delivered.first_screen()


def test_the_size_is_gits_with_a_rename_counted_once(delivered, repo):
    delivered.start()
    (repo.root / "tests/test_calc.py").unlink()
    delivered.land({"tests/test_sums.py": TEST_CALC + "# More\n", "logo.png": b"\0\1"})
    total = repo.git("diff", "--shortstat", f"main...{repo.branch}")
    files, added = re.findall(r"\d+", total)
    size = f"**Size:** {files} files (+{added} -0). The change is 2 files (+1 -0); compound's"
    assert size in delivered.first_screen()


def test_outside_text_stays_text_everywhere(delivered, repo):
    nasty = "/approve ` ` <img src=x> @all fixes #1 [a](https://b.example) ``` </details> <!-- x"
    repo.commit({".github/pull_request_template.md": f"## Summary\n\n## {nasty}\n\n- [x] {nasty}"})
    delivered.land(said=nasty, task={"title": nasty, "acceptanceCriteria": [nasty]})
    finding = TriedFinding("T-1", nasty, "true", "t", "", False, "F")
    delivered.review(nasty, findings=(finding,), remarks=(nasty,))
    delivered.apply(events.Rejected("F", "disputed", nasty, nasty))
    page = MarkdownIt("commonmark").enable("table").render(split_record(delivered.text())[0])
    for markup in ("<img", "<a ", "@all", "fixes #1", "<!--", ">/approve", "[x]"):
        assert markup not in re.sub(r"(?s)<code\b.*?</code>", "", page)
    assert page.count("<details>") == page.count("</details>")


def test_a_huge_run_stays_within_the_forges_limit(delivered):
    retired = tuple(RetiredTest(f"t.py::test_{'x' * 150}{n}", "fails") for n in range(2000))
    delivered.land(retired=retired)
    text = delivered.text()
    assert len(text) < 65_536 and split_record(text)[1].retired_count == 2000
    assert "</details>\n\nThe rest is cut for length." in text


@pytest.mark.parametrize(
    ("history", "title"),
    [("Tidy up", "Compound: Sums crash on None"), ("chore: tidy", "fix: sums crash on None")],
)
def test_the_title_follows_the_history_and_is_still_known_as_ours(delivered, repo, history, title):
    for number in range(2):
        repo.commit({"notes": str(number)}, history)
    delivered.land()
    assert delivered.title() == title
    assert has_our_marks(title, split_record(delivered.text())[0])
    assert not has_our_marks("fix: sums", "Mine.")


@pytest.mark.parametrize(
    "path",
    [
        ".github/PULL_REQUEST_TEMPLATE.md",
        "docs/pull_request_template.txt",
        "Pull_Request_Template",
        ".gitea/pull_request_template.md",
        ".github/PULL_REQUEST_TEMPLATE/only.md",
    ],
)
def test_the_repositorys_template_is_filled_in(delivered, repo, path):
    template = (
        "\ufeff<!-- Thanks! -->\r\n## Description\r\n\r\nSay what it does.\r\n\r\n"
        "## How has this been tested?\r\n\r\n## Screenshots\r\n\r\n## Checklist\r\n\r\n"
        "- [x] I read the [guide](CONTRIBUTING.md)\r\n- [ ] I signed the CLA\r\n"
    )
    repo.commit({path: template})
    delivered.land(said="I did not test False.")
    screen = delivered.first_screen()
    assert screen.startswith("**Ready for review.**")
    assert in_order(
        screen,
        "## Description\n\n**The aim,**",
        "I did not test False.",
        "## How has this been tested?\n\n**T-1",
        "## Screenshots\n\n*Not answered by compound.*",
        "## Checklist\n\n- [ ] I read the guide\n- [ ] I signed the CLA",
    )
    assert "Thanks" not in screen and "Say what it does" not in screen
