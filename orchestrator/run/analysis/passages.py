"""What a report says around the lines that a priority cites, for planners and the reviewer."""

from bisect import bisect_right
from collections.abc import Sequence

from orchestrator.core.text import shorten
from orchestrator.run.analysis import cues
from orchestrator.run.analysis.gathered import lines_of
from orchestrator.run.analysis.reports import Report
from orchestrator.run.analysis.sections import ReportSection, sections_in
from orchestrator.state.analysis import Analysis, Priority
from orchestrator.state.events import Cited, Passage
from orchestrator.state.history import History
from orchestrator.state.journal import Journals

MOST_CHARACTERS = 16_000
_LONGEST_LINE = 4000
_REACH = 300
"""How many lines away from a cited one a passage may go."""
_AFTER_FOR_EACH_BEFORE = 3
"""A stack trace and the steps mostly follow the line that names the trouble."""


def cited_passages(history: History) -> str:
    """The report around the cited lines of the run's priority, or "" if it has none.

    Each line starts with its number, and a cited one with `>`. The report may be private, so this
    is for prompts only. What an agent makes of it is masked before it is published.
    """
    priority = history.private_priority
    return passage_for(priority, history.cited) if priority else ""


def passage_for(priority: Priority, cited: Cited | None) -> str:
    """Where the report's text was not kept, the cited lines stand for it."""
    for passage in cited.passages if cited else ():
        if passage.cited == _cited_lines(priority):
            return passage.text
    return "\n".join(_numbered(c.line, c.quote, True) for c in priority.citations if c.quote)


def cited_in(report: Report, priorities: Sequence[Priority]) -> Cited:
    # A passage of a file stops short of the items, which are other work.
    end = min((place.lines.start - 1 for place in report.items if place.item.key), default=None)
    sections = sections_in(lines := report.lines[:end])
    quotes = {str(c.line): c.quote for priority in priorities for c in priority.citations}
    passages = (
        Passage(numbers, _whole_items(report, numbers) or passage_around(lines, sections, numbers))
        for numbers in dict.fromkeys(map(_cited_lines, priorities))
    )
    return Cited(report.digest, quotes, tuple(passages))


def _whole_items(report: Report, cited: Sequence[int]) -> str:
    """The report has only the start of a long item, and work on it needs all."""
    items = [place.item for place in report.items if any(n in place.lines for n in cited)]
    return "\n".join(f"> {line}".rstrip() for item in items if item.key for line in lines_of(item))


def kept_citations(journals: Journals, analysis: Analysis) -> Cited | None:
    """What an earlier command kept for the first priority of an analysis from a file."""
    wanted = {str(line) for line in _cited_lines(analysis.first)} if analysis.first else set()
    for journal in journals.newest_first():
        cited = journal.history.cited
        if cited and cited.report_digest == analysis.report_digest and wanted <= set(cited.quotes):
            return cited
    return None


def passage_around(
    lines: Sequence[str], sections: Sequence[ReportSection], cited: Sequence[int]
) -> str:
    """The whole of each cited line's topic. If that is too long, what is nearest to the line."""
    distances: dict[int, int] = {}
    for at in (number - 1 for number in cited if 0 < number <= len(lines)):
        topic = _topic_of(at, sections)
        for other in range(max(topic.start, at - _REACH), min(topic.stop, at + _REACH)):
            distance = max(other - at, (at - other) * _AFTER_FOR_EACH_BEFORE)
            distances[other] = min(distance, distances.get(other, distance))
        distances[topic.start] = min(1, distances.get(topic.start, 1))  # That is its heading.
    shown: dict[int, str] = {}
    room, longest = MOST_CHARACTERS, min(_LONGEST_LINE, MOST_CHARACTERS // (len(cited) + 1))
    for at in sorted(distances, key=lambda at: distances[at]):
        line = _numbered(at + 1, shorten(lines[at], longest), at + 1 in cited)
        if (room := room - len(line) - 1) < 0:
            break
        shown[at] = line
    return "\n".join(shown[at] for at in sorted(shown))


def _topic_of(at: int, sections: Sequence[ReportSection]) -> range:
    """A line's section with its subsections, and with neighbours such as "Steps to reproduce"."""
    first = last = bisect_right(sections, at, key=lambda section: section.start) - 1
    while first and _gives_details(sections[first]):
        first -= 1
    depth = len(sections[first].headings)
    for following in sections[last + 1 :]:
        if len(following.headings) <= depth and not _gives_details(following):
            break
        last += 1
    return range(sections[first].start, sections[last].end)


def _gives_details(section: ReportSection) -> bool:
    return bool(section.headings and cues.DETAILS.search(section.headings[-1]))


def _numbered(number: int, text: str, is_cited: bool) -> str:
    return f"{'>' if is_cited else ' '} {number}| {text}".rstrip()


def _cited_lines(priority: Priority) -> tuple[int, ...]:
    return tuple(citation.line for citation in priority.citations)
