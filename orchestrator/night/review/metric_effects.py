"""Reads the reports after a merge for the number that it was meant to move."""

from dataclasses import replace
from datetime import date, timedelta

from orchestrator.core.text import shorten
from orchestrator.night.night import Night
from orchestrator.run.analysis.metrics import read_again, verdict
from orchestrator.run.analysis.privacy import ReportPrivacy
from orchestrator.run.analysis.reports import ReportFolder, readable
from orchestrator.state.analysis import Metric
from orchestrator.state.pull_requests import MetricEffect, MetricReading, PullRequestState
from orchestrator.state.record import PullRequestRecord

DAYS_WATCHED = 14


def effect_of(
    night: Night, shelf: ReportFolder, pull: PullRequestState, record: PullRequestRecord | None
) -> MetricEffect | None:
    """The latest reading decides. Earlier ones are kept, since a report may be overwritten."""
    if record is None or pull.state != "merged" or not pull.decided_at:
        return None
    merged_on = date.fromtimestamp(pull.decided_at)
    last_day = merged_on + timedelta(DAYS_WATCHED)
    is_settled = pull.effect and date.today() > last_day + timedelta(DAYS_WATCHED)
    if is_settled or (metric := record.metric or _private_metric(night, pull)) is None:
        return pull.effect
    before = MetricReading(
        metric.value, record.report or "", record.report_day, metric.line, metric.quote
    )
    effect = pull.effect or MetricEffect(metric.name, metric.wanted, before)
    later = readable(
        night.project, [item for item in shelf.reports if merged_on < item.day <= last_day]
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


def _private_metric(night: Night, pull: PullRequestState) -> Metric | None:
    """A private report's figure is not in the hidden block, only in the journal."""
    journal = night.journals.latest(lambda h: h.analysed and h.branch_name == pull.branch)
    analysed = journal.history.analysed if journal else None
    return analysed.analysis.first.metric if analysed and analysed.analysis.first else None
