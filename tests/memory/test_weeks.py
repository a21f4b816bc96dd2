from datetime import date, datetime

from orchestrator.state.events import Called, Rejected
from orchestrator.state.history import History
from orchestrator.state.pull_requests import PullRequestState
from orchestrator.state.weeks import by_week, in_all
from support.events import accepted, landed


def noon(day):
    return datetime(2026, 3, day, 12).timestamp()


def run_of(day, cost, *verdicts):
    """Each task's verdicts are a string: x for a rejection, + for landing."""
    history = History()
    at = noon(day)
    history.apply(Called("call", cost_usd=cost, at=at))
    for number, marks in enumerate(verdicts):
        for mark in marks:
            if mark == "x":
                history.apply(Rejected(str(number), "check", "", at=at))
            else:
                history.apply(accepted(str(number), at=at))
                history.apply(landed(str(number)))
    return history


def pull(day, state):
    return PullRequestState(
        1, "", "", "", state, False, noon(1), None if state == "open" else noon(day)
    )


def test_figures_belong_to_the_week_of_the_verdict():
    runs = [run_of(8, 6.0, "+", "x+", "xxx", ""), run_of(3, None, "+"), run_of(9, None, "+")]
    pulls = [pull(9, "merged"), pull(10, "merged"), pull(15, "closed"), pull(10, "open")]
    first, second = by_week(runs, pulls)
    assert (first.monday, first.tasks, first.done) == (date(2026, 3, 2), 4, 3)
    assert (first.first_attempt_rate, first.attempts_per_task) == (0.5, 1.75)
    assert (first.cost_per_task, first.merge_rate) == (2.0, None)
    assert (second.monday, second.merge_rate) == (date(2026, 3, 9), 0.6667)
    assert in_all([first, second]).first_attempt_rate == 0.6


def test_too_few_cases_give_counts_and_no_figure():
    (week,) = by_week([run_of(3, None, "+", "+")], [pull(3, "merged")])
    shown = week.to_json()
    assert (shown["done_at_once"], shown["merged"]) == (2, 1)
    assert {shown[name] for name in ("first_attempt_rate", "merge_rate", "cost_usd")} == {None}
