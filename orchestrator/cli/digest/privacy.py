"""The page may be uploaded, so it quotes no private report."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from orchestrator.state.privacy.index import PrivateIndex
from orchestrator.state.pull_requests import MetricEffect
from orchestrator.system.project import Project

IsPrivate = Callable[[str], bool]
"""Takes a report's name, which for several files joins their paths with " + "."""


def private_reports(project: Project) -> IsPrivate:
    """Those that were private when they were read, those that git ignores, and two sources."""
    known = PrivateIndex(project).names() | {"sentry", "command"}

    @cache
    def is_private(report: str) -> bool:
        names = filter(None, report.split(" + "))
        may_quote = project.config.quote_ignored_reports
        return any(
            name in known or (not may_quote and project.ignores(project.root / name))
            for name in names
        )

    return is_private


def is_quotable(effect: MetricEffect, is_private: IsPrivate) -> bool:
    ends = (effect.before, *effect.since[-1:])
    return all(reading.quote and not is_private(reading.report) for reading in ends)


def without_figures(effect: MetricEffect) -> MetricEffect:
    """Keeps the shape: each value becomes a percentage of the first, or else of the largest."""
    readings = (effect.before, *effect.since)
    unit = abs(effect.before.value) or max(abs(reading.value) for reading in readings) or 1
    before, *since = (replace(r, value=round(100 * r.value / unit), quote="") for r in readings)
    return replace(effect, before=before, since=tuple(since))
