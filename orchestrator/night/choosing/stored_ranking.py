"""ranking.json: the last analysis of the sources, which holds until they say something new."""

from dataclasses import replace

import msgspec
from msgspec import Struct

from orchestrator.run.analysis.gathered import found_again
from orchestrator.run.analysis.reports import Report
from orchestrator.state.analysis import Analysis
from orchestrator.state.items import Item
from orchestrator.system.files import to_json, write_text
from orchestrator.system.project import Project
from orchestrator.system.records import read_record

RANKING_VERSION = 1
_FILE = "ranking.json"


class StoredRanking(Struct, frozen=True):
    analysis: Analysis
    files: str
    """The digest of the report files that were read beside the sources."""
    versions: dict[str, str]
    unread: frozenset[str]
    """These were listed too low to be read. When their counts lift them, they are not news."""
    version: int = RANKING_VERSION

    def holds_for(self, report: Report) -> bool:
        items = (place.item for place in report.items)
        return self.files == _files_of(report) and all(
            item.key in self.unread or self.versions.get(_name_of(item)) == item.version
            for item in items
        )

    def analysis_of(self, report: Report) -> Analysis:
        """Without the priorities whose items are no longer open."""
        found = (found_again(priority, report) for priority in self.analysis.priorities)
        why = self.analysis.why_nothing or "Everything that was ranked has been tried."
        return replace(
            self.analysis,
            priorities=tuple(filter(None, found)),
            why_nothing=why,
            report_digest=report.digest,
            report_day=report.day.isoformat(),
        )

    def may_have_more_in(self, report: Report) -> bool:
        """A ranking is short, so one that is used up says nothing of the items below its end."""
        ranked = {item.key for priority in self.analysis.priorities for item in priority.items}
        keys = {place.item.key for place in report.items}
        if not self.analysis.priorities:
            return bool(keys & self.unread)
        return bool(keys - (ranked - {""}))


def load_ranking(project: Project) -> StoredRanking | None:
    def decode(document: object) -> StoredRanking:
        return msgspec.convert(document, StoredRanking)

    fix = "The sources are analysed again."
    return read_record(project.state_dir, _FILE, decode, RANKING_VERSION, fix)


def save_ranking(project: Project, report: Report, analysis: Analysis) -> None:
    versions = {_name_of(place.item): place.item.version for place in report.items}
    ranking = StoredRanking(analysis, _files_of(report), versions, report.unread)
    write_text(project.state_dir / _FILE, to_json(msgspec.to_builtins(ranking)))


def _name_of(item: Item) -> str:
    return item.key or f"{item.id} {item.version}"


def _files_of(report: Report) -> str:
    return report.files.digest if report.files else ""
