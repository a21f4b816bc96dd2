"""Ranks a report's items by their wording and place alone, for when there is no model."""

import re
import unicodedata
from collections.abc import Sequence

from orchestrator.core.text import one_line, shorten
from orchestrator.run.analysis import cues
from orchestrator.run.analysis.answers import cite
from orchestrator.run.analysis.items import Item, report_items
from orchestrator.run.analysis.passages import telling_lines
from orchestrator.run.analysis.priorities import branch_for
from orchestrator.state.analysis import Analysis, Priority

_MOST_RANKED = 5
_CHARACTERS_READ = 500
_BOX = r"^(?:\[ \]|☐) *"
_LABEL = re.compile(r"[\[(【\uff08]([^\])】\uff09]{1,20})[\])】\uff09]")
_LAST_WORDS = re.compile(r"(?:\s[-\u2013—]|[:\uff1a])\s*\**(\w+)\W*$")


def rank_by_rules(lines: Sequence[str], branch_prefix: str) -> Analysis:
    read = telling_lines(lines)
    report_title, items = report_items([lines[at] for at in read])
    scored = [(item, *_score(item, report_title)) for item in items if not _is_closed(item)]
    ranked = sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: -entry[1])
    priorities = []
    for item, _, reasons in ranked[:_MOST_RANKED]:
        unboxed = re.sub(_BOX, "", item.text)
        bold = re.match(r"\*\*(.{12,}?)\*\*", unboxed)
        text = one_line(re.sub(r"[*`]", "", unboxed))
        named = one_line(re.sub(r"[*`]", "", item.title or (bold[1] if bold else "")))
        title = shorten(named or text, 100)
        priorities.append(
            Priority(
                priority_item=title,
                description=shorten(text, 500),
                rationale=f"By plain rules: it {' and '.join(reasons)}.",
                acceptance_criteria=(),
                estimated_tasks=0,
                branch_name=branch_for(branch_prefix, "", title),
                citations=(cite(lines, read[item.line - 1] + 1),),
            )
        )
    why_nothing = "" if priorities else "No open item in the report reads like work to do."
    return Analysis(tuple(priorities), why_nothing, report="", source="rules")


def _is_closed(item: Item) -> bool:
    text = item.text[:_CHARACTERS_READ]
    if re.match(_BOX, text):
        return False
    labels = [*_LABEL.findall(text), *_LAST_WORDS.findall(text), text.partition(":")[0].strip("* ")]
    return bool(
        cues.TICKED.match(text.lstrip("* "))
        or cues.TICKED.match(text.rstrip()[-1:])
        or cues.TICKED.match(item.status)
        or cues.FINISHED.search(item.status)
        or any(map(cues.FINISHED.fullmatch, labels))
        or cues.ALL_WELL.search(text)
        or any(map(cues.closes_section, item.headings))
    )


def _score(item: Item, report_title: str) -> tuple[int, list[str]]:
    text = unicodedata.normalize("NFKC", item.text[:_CHARACTERS_READ])
    score, reasons = 0, []
    # The nearest word counts: a low item may stand in an urgent section.
    own = " ".join([text[:40], *_LABEL.findall(text)])
    for words in (item.rank, own, *reversed(item.headings)):
        marks = ((mark, points) for cue, points in cues.URGENCY if (mark := cue.search(words)))
        if found := next(marks, None):
            score, reasons = found[1], [f'is marked "{found[0][0]}"']
            break
    if harm := cues.HARM.search(cues.GOOD_NEWS.sub("", text)):
        score += cues.POINTS_FOR_HARM
        reasons.append(f'mentions "{harm[0]}"')
    # The title says nothing about one paragraph, but a list under "Backlog" is one.
    above = [*item.headings, *[report_title] * (item.bulleted and not item.headings)]
    if section := next(filter(cues.TO_DO.search, above), None):
        score += cues.POINTS_FOR_TO_DO
        reasons.append(f'stands under "{shorten(section, 80)}"')
    if item.listed:
        score += 1
        reasons.append("is an open item of a list")
    return score, reasons
