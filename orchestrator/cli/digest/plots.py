"""The figures of the plots, and where their marks go. The templates draw them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from orchestrator.cli.digest.run_index import WEEKS
from orchestrator.core.text import count
from orchestrator.state.costs import Cost, added_up
from orchestrator.state.journal import Journal
from orchestrator.state.pull_requests import MetricEffect, PullRequestState
from orchestrator.state.weeks import FEWEST_FOR_A_FIGURE, Week, by_week, in_all, monday_of

_MOST_READINGS = 30


@dataclass(frozen=True)
class Column:
    monday: date
    value: float | None
    label: str = ""
    detail: str = "nothing"
    is_thin: bool = False
    """Too few cases stand behind it to call it a rate."""


@dataclass(frozen=True)
class Plot:
    title: str
    figure: str
    """Over all its weeks."""
    caption: str
    columns: list[Column]
    top: float

    @property
    def is_empty(self) -> bool:
        return all(column.value is None for column in self.columns)


def weekly_plots(journals: list[Journal], pulls: list[PullRequestState]) -> list[Plot]:
    """They end in the last week in which anything happened. Empty if nothing has."""
    moments = [journal.history.last_event_at for journal in journals]
    moments += [pull.decided_at for pull in pulls if pull.decided_at]
    if not moments:
        return []
    mondays = [monday_of(max(moments)) - timedelta(weeks=ago) for ago in reversed(range(WEEKS))]
    known = {week.monday: week for week in by_week((j.history for j in journals), pulls)}
    weeks = [known.get(monday, Week(monday)) for monday in mondays]
    merges = [(week.monday, week.merged, week.merged + week.closed) for week in weeks]
    passes = [(week.monday, week.done_at_once, week.tasks) for week in weeks]
    return [
        _rate("Merge rate", merges, "decided pull request", "merged"),
        _rate("First-attempt pass rate", passes, "task", "passed at once"),
        _cost(journals, weeks),
    ]


def _rate(title: str, weeks: list[tuple[date, int, int]], noun: str, verb: str) -> Plot:
    def column(monday: date, part: int, cases: int) -> Column:
        if not cases:
            return Column(monday, None)
        is_thin = cases < FEWEST_FOR_A_FIGURE
        label = f"{part}/{cases}" if is_thin else f"{100 * part / cases:.0f}"
        return Column(monday, part / cases, label, f"{part} of {cases}", is_thin)

    part, cases = sum(week[1] for week in weeks), sum(week[2] for week in weeks)
    figure = f"{part / cases:.0%}" if cases >= FEWEST_FOR_A_FIGURE else f"{part} of {cases}"
    caption = f"{part} of {count(cases, noun)} {verb}" if cases else f"No {noun} yet"
    return Plot(title, figure if cases else "", caption, [column(*week) for week in weeks], top=1)


def _cost(journals: list[Journal], weeks: list[Week]) -> Plot:
    """Every call counts, also those of a night that found nothing to do."""
    costs: defaultdict[date, list[Cost | None]] = defaultdict(list)
    for charge in (c for journal in journals for c in journal.history.total.charges.values()):
        if (monday := monday_of(charge.at)) >= weeks[0].monday:
            costs[monday].append(charge.cost)
    spent = {monday: cost for monday, its in costs.items() if (cost := added_up(its))}
    columns = [
        Column(monday, cost.usd, _short(cost), str(cost))
        if (cost := spent.get(monday))
        else Column(monday, None)
        for monday in (week.monday for week in weeks)
    ]
    total, per_task = added_up(spent.values()), in_all(weeks).cost_per_task
    unpriced = sum(its.count(None) for its in costs.values())
    notes = ["Estimated"] if total and total.is_estimate else []
    notes += [f"${per_task:.2f} a task"] if per_task else []
    notes += [f"{count(unpriced, 'call')} reported no cost"] if unpriced else []
    caption = "; ".join(notes) or ("In dollars" if total else "No call yet")
    caption += "; notional on a subscription" if total else ""
    top = max((cost.usd for cost in spent.values()), default=0) or 1
    return Plot("Cost", f"${total.usd:,.2f}" if total else "", caption, columns, top)


def _short(cost: Cost) -> str:
    return "~" * cost.is_estimate + f"{cost.usd:.{int(cost.usd < 10)}f}"


def course(effect: MetricEffect) -> list[tuple[float, float]]:
    """Each reading as a point in the unit square. The scale takes in zero."""
    values = [reading.value for reading in (effect.before, *effect.since[-_MOST_READINGS:])]
    low, high = min(0, *values), max(0, *values)
    steps = max(1, len(values) - 1)
    return [(at / steps, (value - low) / (high - low or 1)) for at, value in enumerate(values)]
