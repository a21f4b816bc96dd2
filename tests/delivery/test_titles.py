"""Commits and pull requests are titled as the repository's history is."""

import pytest

from orchestrator.run.loop.titles import change_type, style_of

TYPED = ["fix(api): handle nulls", "feat!: drop v1", "Release 2.0"]


@pytest.mark.parametrize(
    ("history", "title", "written"),
    [
        (TYPED, "Reject empty coupons", "fix: reject empty coupons"),
        (TYPED, "Fix the crash", "fix: the crash"),
        (TYPED, "API errors are logged", "fix: API errors are logged"),
        (TYPED, "feat(cart): Add totals", "feat(cart): add totals"),
        (["Fix: Handle nulls", "feat: Drop v1"], "Fix the crash", "fix: The crash"),
        (["Handle nulls", "fix: a typo"], "Fix the crash", "Fix the crash"),
        (["handle nulls", "net: drop v1"], "Fix the crash", "fix the crash"),
        ([], "Fix the crash", "Fix the crash"),
    ],
)
def test_a_title_follows_most_of_the_history(history, title, written):
    assert style_of(history).write("fix", title) == written


@pytest.mark.parametrize(
    ("kind", "title", "goal", "adds_names", "expected"),
    [
        ("fix", "Reject empty coupons", "", False, "fix"),
        ("fix", "Add CSV export", "", False, "feat"),
        ("fix", "Add an error page", "", False, "feat"),
        ("fix", "Add a guard for None", "Checkout crashes on an empty coupon", True, "fix"),
        ("fix", "Filter tasks by priority", "Priorities", True, "feat"),
        ("fix", "perf: cache totals", "", False, "perf"),
        ("refactor", "Add a helper", "", False, "refactor"),
        ("docs", "Fix a typo", "", False, "docs"),
        ("check", "Confirm the totals", "", False, "test"),
    ],
)
def test_the_type_of_a_change(kind, title, goal, adds_names, expected):
    assert change_type(kind, title, goal, adds_names) == expected
