"""Lets a run take over the analysis of a dry run that had the same input."""

from dataclasses import dataclass, replace

from orchestrator.run.analysis.reports import Report
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Previewed
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.config import Config
from orchestrator.system.text import digest


def input_digest(
    prompt: str, report: Report, commit: str | None, adviser: str, config: Config
) -> str:
    """The prompt may hold only part of the report. The limits say nothing of what to choose."""
    settings = replace(config, max_minutes=1, max_iterations=1, max_cost_usd=1, jobs=1)
    return digest(repr((prompt, report.digest, commit, adviser, settings)))


@dataclass(frozen=True)
class DryRuns:
    journals: Journals
    is_one: bool
    """Whether this command is a dry run itself. One always asks anew, and keeps the answer."""

    def analysis_of(self, asked: str) -> Analysis | None:
        """The latest for this digest of the input."""
        for journal in () if self.is_one else self.journals.newest_first():
            for event in journal.events_of(Previewed):
                if event.input_digest == asked:
                    return event.analysis
        return None

    def keep(self, journal: Journal, asked: str, analysis: Analysis) -> None:
        if self.is_one:
            journal.record(Previewed(asked, analysis))
