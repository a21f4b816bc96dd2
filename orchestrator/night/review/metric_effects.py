"""After a merge, reads the reports and the sources for the number that it was meant to move."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import dropwhile, product
from operator import not_
from statistics import mean

from orchestrator.adapters.sources.protocol import TimeLimit
from orchestrator.core.text import shorten
from orchestrator.night.night import Night
from orchestrator.run.analysis.metrics import read_again, verdict
from orchestrator.run.analysis.privacy import ReportPrivacy
from orchestrator.run.analysis.reports import ReportFolder, readable
from orchestrator.state.analysis import Metric, Priority
from orchestrator.state.items import Item
from orchestrator.state.pull_requests import MetricEffect, MetricReading, PullRequestState
from orchestrator.state.record import PullRequestRecord
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import Project
from orchestrator.system.source_settings import SentrySettings

DAYS_WATCHED = 14
_DAYS_BEFORE = 7


def effect_of(
    night: Night, folder: ReportFolder, pull: PullRequestState, record: PullRequestRecord | None
) -> MetricEffect | None:
    """The latest reading decides. Earlier ones are kept, since a report may be overwritten."""
    if record is None or pull.state != "merged" or not pull.decided_at:
        return None
    merged_on = date.fromtimestamp(pull.decided_at)
    last_day = merged_on + timedelta(DAYS_WATCHED)
    is_settled = pull.effect and date.today() > last_day + timedelta(DAYS_WATCHED)
    if (
        is_settled
        or pull.items
        or (metric := record.metric or _private_metric(night, pull)) is None
    ):
        return pull.effect
    before = MetricReading(
        metric.value, record.report or "", record.report_day, metric.line, metric.quote
    )
    effect = pull.effect or MetricEffect(metric.name, metric.wanted, before)
    later = readable(
        night.project, [item for item in folder.reports if merged_on < item.day <= last_day]
    )
    later = tuple(report for report in later if report.digest != record.report_digest)
    readings = {(reading.day, reading.report): reading for reading in effect.since}
    for report in later:
        if found := read_again(metric, report.lines):
            # Its line will be shown to the analysis and in the digest.
            ReportPrivacy(night.project, lambda: night.forge).admit(report)
            value, line = found
            day, quote = report.day.isoformat(), shorten(report.lines[line - 1].strip(), 500)
            readings[day, report.name] = MetricReading(value, report.name, day, line, quote)
    since = tuple(readings[key] for key in sorted(readings))
    if since:
        return replace(effect, since=since, verdict=verdict(metric, since[-1].value))
    return replace(effect, verdict="not reported") if later else effect


def counted_by_commands(
    night: Night, pull: PullRequestState, today: Sequence[Item]
) -> MetricEffect | None:
    """The effect with today's reading, or None if the commands' items have none for it."""
    if not (pull.state == "merged" and any(item.source == "command" for item in pull.items)):
        return None
    merged_on = date.fromtimestamp(pull.decided_at or 0)
    is_watched = merged_on < date.today() <= merged_on + timedelta(DAYS_WATCHED)
    priority = _private_priority(night, pull) if is_watched else None
    if priority is None or (found := _count_today(priority, today)) is None:
        return None
    metric, value = found
    before = MetricReading(metric.value, "command", str(merged_on), 0, f"{metric.value:g}")
    effect = pull.effect or MetricEffect(metric.name, metric.wanted, before)
    reading = MetricReading(value, "command", str(date.today()), 0, f"{value:g}")
    since = (*(earlier for earlier in effect.since if earlier.day != reading.day), reading)
    return replace(effect, since=since, verdict=verdict(metric, value))


def _count_today(priority: Priority, today: Sequence[Item]) -> tuple[Metric, float] | None:
    commands = [item for item in today if item.source == "command"]
    for then, now in product(priority.items, commands):
        if then.key != now.key:
            continue
        if then.count is not None and now.count is not None:
            return Metric(f"Count of {then.key}", then.count, "down", 0), now.count
        if priority.metric and (found := read_again(priority.metric, now.text.split("\n"))):
            return priority.metric, found[0]
    return None


class ErrorCounter:
    """Asks Sentry, which keeps the days before a merge too, so no machine has to remember them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._sources = [s for s in project.config.sources if isinstance(s, SentrySettings)]

    def effect_of(self, pull: PullRequestState) -> MetricEffect | None:
        """None if it mended no error, or there is nothing new to tell."""
        error = next((item for item in pull.items if item.source == "sentry"), None)
        if not (error and error.number and pull.state == "merged" and pull.decided_at):
            return None
        today = datetime.now(UTC).date()
        merged_on = datetime.fromtimestamp(pull.decided_at, UTC).date()
        if (today - merged_on).days > DAYS_WATCHED + _DAYS_BEFORE:
            return None
        days = self._events_by_day(error.number)
        return effect_on_events(error.key, days, merged_on, today) if days else None

    def _events_by_day(self, number: int) -> dict[date, float] | None:
        from orchestrator.adapters.sources.sentry import SentrySource

        for settings in list(self._sources):
            limit = TimeLimit(settings.timeout_seconds)
            try:
                source = SentrySource(settings, self._project.variables, limit)
                if days := source.events_by_day(number):
                    return days
            except BadEnvironment as error:
                self._project.notify(f"sentry: {error.problem} No error is counted again today.")
                self._sources.remove(settings)
        return None


def effect_on_events(
    key: str, days: Mapping[date, float], merged_on: date, today: date
) -> MetricEffect:
    """Whole days only. Before is the mean of the last week, from the error's first day in it."""

    def reading(day: date, events: float) -> MetricReading:
        return MetricReading(events, "sentry", str(day), 0, f"{events:g} events a day")

    week = (merged_on - timedelta(ago) for ago in range(_DAYS_BEFORE, 0, -1))
    counts = list(dropwhile(not_, (days.get(day, 0) for day in week))) or [days.get(merged_on, 0)]
    metric = Metric(f"Events a day of {key}", round(mean(counts), 1), "down", 0)
    end = min(today, merged_on + timedelta(DAYS_WATCHED + 1))
    since = tuple(reading(day, days[day]) for day in sorted(days) if merged_on < day < end)
    outcome = verdict(metric, since[-1].value) if since else None
    return MetricEffect(metric.name, "down", reading(merged_on, metric.value), since, outcome)


def _private_metric(night: Night, pull: PullRequestState) -> Metric | None:
    priority = _private_priority(night, pull)
    return priority.metric if priority else None


def _private_priority(night: Night, pull: PullRequestState) -> Priority | None:
    """A private report's figure is not in the hidden block, only in the journal."""
    journal = night.journals.latest(lambda h: h.analysed and h.branch_name == pull.branch)
    return journal.history.private_priority if journal else None
