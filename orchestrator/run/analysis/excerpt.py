"""Cuts a report that is too long for the model, by sections, the least useful first."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from orchestrator.core.text import count, one_line, shorten
from orchestrator.run.analysis import cues
from orchestrator.run.analysis.sections import ReportSection, sections_in

_LONGEST_LINE = 4000
_MOST_NAMED = 5
_LINES_SAMPLED = 20
_SAMPLE_SHARE = 1 / 50
"""No section is cut below this share of the room until all have been cut down to it."""


@dataclass(frozen=True)
class Excerpt:
    text: str
    """Each line begins with its number in the whole report."""
    notice: str = ""


def excerpt(lines: Sequence[str], most_characters: int) -> Excerpt:
    numbered = [f"{at}| {shorten(line, _LONGEST_LINE)}" for at, line in enumerate(lines, 1)]
    offsets = list(accumulate((len(line) + 1 for line in numbered), initial=0))
    if offsets[-1] - 1 <= most_characters:
        return Excerpt("\n".join(numbered))
    sections = sections_in(lines)
    shares = _shares(
        [offsets[section.end] - offsets[section.start] for section in sections],
        [_usefulness(section, lines) for section in sections],
        most_characters,
    )
    kept, cut = [], []
    gap_room = len(_gap(len(lines), len(lines))) + 1
    for section, share in zip(sections, shares, strict=True):
        limit = offsets[section.start] + share
        if offsets[section.end] <= limit:
            kept += numbered[section.start : section.end]
            continue
        cut.append(section)
        end = bisect_right(offsets, limit - gap_room) - 1
        if end > section.start:
            kept += [*numbered[section.start : end], _gap(end + 1, section.end)]
    return Excerpt("\n".join(kept), _notice(cut))


def _gap(first: int, last: int) -> str:
    return f"[lines {first} to {last} are left out]"


def _usefulness(section: ReportSection, lines: Sequence[str]) -> int:
    headings = section.headings
    if any(map(cues.closes_section, headings)):
        return 0
    if any(points > 3 and cue.search(" ".join(headings)) for cue, points in cues.URGENCY):
        return 4
    if any(map(cues.TO_DO.search, headings)):
        return 3
    opening = lines[section.start : min(section.end, section.start + _LINES_SAMPLED)]
    return 2 if any(cues.HARM.search(line[:200]) for line in opening) else 1


def _shares(sizes: list[int], usefulness: list[int], room: int) -> list[int]:
    """How many characters each section may keep. One huge section must not push out the small
    ones, so sections are first cut down to a sample, and only then dropped."""
    shares, excess = list(sizes), sum(sizes) - room
    order = sorted(range(len(sizes)), key=lambda at: (usefulness[at], -at))
    for floor in (int(room * _SAMPLE_SHARE), 0):
        for at in order:
            taken = max(0, min(excess, shares[at] - floor))
            shares[at] -= taken
            excess -= taken
    return shares


def _notice(cut: list[ReportSection]) -> str:
    names = [
        f'"{shorten(one_line(section.headings[-1]), 60)}"' if section.headings else "the opening"
        for section in cut[:_MOST_NAMED]
    ]
    more = f" and {count(len(cut) - _MOST_NAMED, 'more section')}" if cut[_MOST_NAMED:] else ""
    return f"Cut short or left out: {', '.join(names)}{more}."
