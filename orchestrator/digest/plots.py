"""The figures of the plots, and where their marks go. The templates draw them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from orchestrator.digest.shelf import WEEKS
from orchestrator.fates import Effect, Fate
from orchestrator.journal import Journal
from orchestrator.text import count
from orchestrator.weeks import FEWEST_FOR_A_FIGURE, Week, by_week, in_all, monday_of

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


def weekly_plots(journals: list[Journal], fates: list[Fate]) -> list[Plot]:
    """They end in the last week in which anything happened. Empty if nothing has."""
    moments = [journal.history.last_event_at for journal in journals]
    moments += [fate.decided_at for fate in fates if fate.decided_at]
    if not moments:
        return []
    mondays = [monday_of(max(moments)) - timedelta(weeks=ago) for ago in reversed(range(WEEKS))]
    known = {week.monday: week for week in by_week((j.history for j in journals), fates)}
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
    spent: defaultdict[date, float] = defaultdict(float)
    unpriced = 0
    for event in (e for journal in journals for e in journal.events if e["event"] == "called"):
        if (monday := monday_of(event["at"])) < weeks[0].monday:
            continue
        if event["cost_usd"] is None:
            unpriced += 1
        else:
            spent[monday] += event["cost_usd"]
    columns = [
        Column(monday, usd, f"{usd:.{int(usd < 10)}f}", f"${usd:,.2f}")
        if (usd := spent.get(monday)) is not None
        else Column(monday, None)
        for monday in (week.monday for week in weeks)
    ]
    per_task = in_all(weeks).cost_per_task
    notes = [f"${per_task:.2f} a task"] if per_task else []
    notes += [f"{count(unpriced, 'call')} reported no cost"] if unpriced else []
    figure = f"${sum(spent.values()):,.2f}" if spent else ""
    caption = "; ".join(notes) or ("In dollars" if spent else "No call yet")
    return Plot("Cost", figure, caption, columns, top=max(spent.values(), default=0) or 1)


def course(effect: Effect) -> list[tuple[float, float]]:
    """Each reading as a point in the unit square. The scale takes in zero."""
    values = [reading.value for reading in (effect.before, *effect.since[-_MOST_READINGS:])]
    low, high = min(0, *values), max(0, *values)
    steps = max(1, len(values) - 1)
    return [(at / steps, (value - low) / (high - low or 1)) for at, value in enumerate(values)]
