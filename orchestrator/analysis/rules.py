"""Ranks a report's items by their wording and place alone, for when there is no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt

from orchestrator.analysis.answers import cite
from orchestrator.analysis.priorities import Analysis, Priority, branch_for
from orchestrator.text import one_line, shorten

_MOST_RANKED = 5
_CHARACTERS_READ = 500
_MARKERS = (
    (r"\b(?:p0|critical|urgent|blocker|sev.?[01])\b", 8),
    (r"\b(?:p1|high|priority\s*#?1)\b", 6),
    (r"\b(?:p2|medium|priority\s*#?2)\b", 3),
    (r"\b(?:p[3-9]|low|minor|nice.to.have|someday)\b", -2),
)
_HARM = re.compile(
    r"\w*(?:error|exception)s?\b|\b(?:crash|fail|broken|bug|outage|timeout|leak|vulnerab|wrong"
    r"|regress|can.?t\b|cannot|50[0-4]\b)\w*",
    re.IGNORECASE,
)
_ALL_WELL = re.compile(
    r"(?i)\b(?:no|zero|0|without)\s+(?:\w+\s+)?(?:err|fail|crash|bug|iss)|^none\b"
)
_TO_DO = re.compile(r"(?i)priorit|issue|bug|error|problem|recommend|todo|backlog|action|debt|next")
_NOT_WORK = re.compile(r"(?i)\b(?:done|completed|resolved|fixed|shipped|how to|instructions)\b")
_TICKED = re.compile(r"(?i)\[x\]|~~|✅")


@dataclass(frozen=True)
class _Item:
    line: int
    text: str
    headings: tuple[str, ...]
    listed: bool


def rank_by_rules(lines: Sequence[str], branch_prefix: str) -> Analysis:
    scored = [(item, *_score(item)) for item in _items(lines)]
    ranked = sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: -entry[1])
    priorities = []
    for item, _, reasons in ranked[:_MOST_RANKED]:
        bold = re.match(r"(?:\[ \] )?\*\*(.{12,}?)\*\*", item.text)
        text = one_line(re.sub(r"^\[ \] |[*`]", "", item.text))
        title = shorten(one_line(bold[1]) if bold else text, 100)
        priorities.append(
            Priority(
                priority_item=title,
                description=shorten(text, 500),
                rationale=f"By plain rules: it {' and '.join(reasons)}.",
                acceptance_criteria=(),
                estimated_tasks=0,
                branch_name=branch_for(branch_prefix, "", title),
                citations=(cite(lines, item.line),),
            )
        )
    why_nothing = "" if priorities else "No open item in the report reads like work to do."
    return Analysis(tuple(priorities), why_nothing, report="", source="rules")


def _items(lines: Sequence[str]) -> Iterator[_Item]:
    """Top-level list items, table rows and paragraphs, each with the headings above it."""
    tokens = MarkdownIt().enable("table").disable("inline").parse("\n".join(lines))
    headings: dict[str, str] = {}
    for at, token in enumerate(tokens):
        if token.map is None:
            continue
        line, above = token.map[0] + 1, tuple(headings.values())
        if token.type == "heading_open":
            headings = {tag: text for tag, text in headings.items() if tag < token.tag}
            headings[token.tag] = tokens[at + 1].content
        elif token.type == "tr_open" and tokens[at + 1].type == "td_open":
            cells = (cell.strip() for cell in lines[line - 1].strip("| ").split("|"))
            yield _Item(line, " - ".join(filter(None, cells)), above, listed=False)
        elif token.type == "paragraph_open":
            opens_item = tokens[at - 1].type == "list_item_open" and token.level == 2
            if opens_item or token.level == 0:
                numbered = opens_item and tokens[at - 1].markup in ".)"
                text = tokens[at + 1].content
                yield _Item(line, text, above, listed=numbered or text.startswith("[ ]"))


def _score(item: _Item) -> tuple[int, list[str]]:
    # The first heading is the title, which says nothing about one item.
    sections = item.headings[1:] or item.headings
    closed = _TICKED.match(item.text) or any(map(_NOT_WORK.search, item.headings[1:]))
    if closed or _ALL_WELL.search(item.text[:_CHARACTERS_READ]):
        return 0, []
    score, reasons = 0, []
    for pattern, points in _MARKERS:
        if marker := re.search(pattern, " ".join([item.text[:40], *sections]), re.IGNORECASE):
            score, reasons = points, [f'is marked "{marker[0]}"']
            break
    if harm := _HARM.search(item.text[:_CHARACTERS_READ]):
        score += 3
        reasons.append(f'mentions "{harm[0]}"')
    if section := next(filter(_TO_DO.search, item.headings[1:]), None):
        score += 3
        reasons.append(f'stands under "{section}"')
    if item.listed:
        score += 1
        reasons.append("is an open item of a list")
    return score, reasons
