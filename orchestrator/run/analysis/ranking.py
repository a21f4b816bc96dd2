"""Ranks a report by plain rules, for when there is no model.

The items that are still open are scored by their wording and by the headings above them.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.core.text import one_line, shorten
from orchestrator.run.analysis import cues, metrics
from orchestrator.run.analysis.answers import branch_for, cite
from orchestrator.run.analysis.outline import ReportItem, title_and_items
from orchestrator.state.analysis import Analysis, Priority

MOST_LINES = 100_000
_MOST_RANKED = 5
_POINTS_FOR_HARM = 3
_POINTS_FOR_TO_DO = 3
_CHARACTERS_READ = 500
_BOX = r"^(?:\[ \]|☐) *"
_BRACKETED = re.compile(r"[\[(【\uff08]([^\])】\uff09]{1,20})[\])】\uff09]")
_LAST_WORDS = re.compile(r"(?:\s[-\u2013—]|[:\uff1a])\s*\**(\w+)\W*$")


@dataclass(frozen=True)
class _Score:
    points: int
    reasons: tuple[str, ...]


def rank_by_rules(lines: Sequence[str], branch_prefix: str) -> Analysis:
    report_title, items = title_and_items(lines)
    scored = [(item, _score(item, report_title)) for item in _competing(items)]
    worth_doing = [(item, score) for item, score in scored if item.boxes or score.points > 0]
    worth_doing.sort(key=lambda pair: -pair[1].points)
    priorities = tuple(
        _priority(item, score, lines, branch_prefix) for item, score in worth_doing[:_MOST_RANKED]
    )
    why_nothing = "" if priorities else "No open item in the report reads like work to do."
    return Analysis(priorities, why_nothing, report="", source="rules")


def _competing(items: Sequence[ReportItem]) -> list[ReportItem]:
    """A report that has boxes says which of its lines are work. The rest is legend and advice."""
    still_open = [item for item in items if not _is_closed(item)]
    checklists = {item.headings for item in items if item.boxes and not _is_background(item)}
    if not checklists:
        return still_open
    entries = [item for item in still_open if not item.is_prose]
    if any(item.boxes for item in entries):
        # A list that stands before the first box of its section only introduces it.
        starts = {item.headings: item.line for item in reversed(items) if item.boxes}
        return [
            item
            for item in entries
            if item.line >= starts.get(item.headings, math.inf) or (item.title and item.status)
        ]
    # A day's report may tick what is done, and list its errors without boxes.
    return [
        item
        for item in entries
        if item.headings in checklists or any(map(cues.TO_DO.search, item.headings[-1:]))
    ]


def _is_background(item: ReportItem) -> bool:
    """By the whole heading, since "Add a changelog" may stand over real work."""
    return any(cues.BACKGROUND.fullmatch(heading.strip("*: ")) for heading in item.headings)


def _priority(
    item: ReportItem, score: _Score, lines: Sequence[str], branch_prefix: str
) -> Priority:
    unboxed = re.sub(_BOX, "", item.text)
    bold = re.match(r"\*\*(.{12,}?)\*\*", unboxed)
    text = _without_markup(unboxed)
    named = _without_markup(item.title or (bold[1] if bold else ""))
    title = shorten(named or text, 100)
    return Priority(
        priority_item=title,
        description=shorten(text, 500),
        rationale=f"By plain rules: it {' and '.join(score.reasons)}.",
        acceptance_criteria=(),
        estimated_tasks=0,
        branch_name=branch_for(branch_prefix, "", title),
        citations=(cite(lines, item.line),),
        metric=metrics.guessed(lines, [item.line]),
    )


def _without_markup(text: str) -> str:
    """A star in code is no emphasis, and stays."""
    return one_line(re.sub(r"`([^`]*)`|[*`]", r"\1", text))


def _is_closed(item: ReportItem) -> bool:
    text = item.text[:_CHARACTERS_READ]
    if re.match(_BOX, text):
        return _is_background(item)
    labels = [
        *_BRACKETED.findall(text),
        *_LAST_WORDS.findall(text),
        text.partition(":")[0].strip("* "),
    ]
    return bool(
        (item.boxes and all(item.boxes))
        or cues.TICKED.match(text.lstrip("* "))
        or cues.TICKED.match(text.rstrip()[-1:])
        or cues.TICKED.match(item.status)
        or cues.FINISHED.search(item.status)
        or any(map(cues.FINISHED.fullmatch, labels))
        or cues.ALL_WELL.search(text)
        or any(map(cues.closes_section, item.headings))
    )


def _score(item: ReportItem, report_title: str) -> _Score:
    text = unicodedata.normalize("NFKC", item.text[:_CHARACTERS_READ])
    score, reasons = 0, []
    # The marker nearest to the item counts, since a minor item may stand in an urgent section.
    own = " ".join([text[:40], *_BRACKETED.findall(text)])
    if item.is_prose and sum(bool(cue.search(text)) for cue, _ in cues.URGENCY) > 1:
        own = ""  # It speaks about the ranks, and has none.
    for words in (item.rank, own, *reversed(item.headings)):
        marks = ((mark, points) for cue, points in cues.URGENCY if (mark := cue.search(words)))
        if found := next(marks, None):
            score, reasons = found[1], [f'is marked "{found[0][0]}"']
            break
    if harm := cues.HARM.search(cues.GOOD_NEWS.sub("", text)):
        score += _POINTS_FOR_HARM
        reasons.append(f'mentions "{harm[0]}"')
    # A title such as "Backlog" counts as a heading only for the bullets directly under it.
    above = [*item.headings, *[report_title] * (item.bulleted and not item.headings)]
    if section := next(filter(cues.TO_DO.search, above), None):
        score += _POINTS_FOR_TO_DO
        reasons.append(f'stands under "{shorten(section, 80)}"')
    if item.listed or item.boxes:
        score += 1
        reasons.append("is an open item of a list")
    return _Score(score, tuple(reasons))
