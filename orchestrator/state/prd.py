"""The parts of a PRD that a task's prompt and the pull request quote."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

from markdown_it import MarkdownIt

from orchestrator.system.files import BOM

_GOALS = re.compile(
    r"(?:(?:the|main|primary|key|product|project|business|user) )?(?:goal|objective|aim)s?|purpose"
    r"|(?:desired|expected) outcomes?|目标|目標|目的|목표"
)
_INTRODUCTION = re.compile(
    r"intro(?:duction)?|overview|summary|background|context|(?:the )?problem(?: statement)?"
    r"|概述|概要|背景|개요"
)
_NON_GOALS = re.compile(
    r"(?:explicit(?:ly)? )?(?:non? ?goals?|non ?objectives?|out of scope|not in scope)"
    r"|not (?:included|doing)|exclusions|非目标|非目標|対象外|비목표"
)
_QUESTIONS = re.compile(
    r"(?:(?:open|outstanding|unresolved|remaining) )?questions?"
    r"|(?:open|unresolved) (?:issue|point)s?|unknowns|assumptions|待解决问题|未解決事項"
)
_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*|[ivx]+(?=[.)]))")
_BETWEEN_NAMES = re.compile(r"[/&(),]|\band\b")
_LABEL = re.compile(r"(?:\*\*|__)?([^*_:\n]{1,40})(?::(?:\*\*|__)?|(?:\*\*|__)(?::|\s*$))(.*)")
_NOTHING = re.compile(r"(?i)\W*(?:none(?: at this time| yet)?|n/?a|nothing|no open questions)?\W*")
_LABEL_LEVEL = 7
"""A label such as `**Goal:**` counts as a heading below all others."""


@dataclass(frozen=True)
class PrdSections:
    """Each is Markdown without its heading, or empty if the PRD has nothing to say there."""

    goal: str = ""
    """A PRD that states no goal has its introduction here."""
    non_goals: str = ""
    open_questions: str = ""


@dataclass(frozen=True)
class _Heading:
    level: int
    words: str
    start: int
    end: int
    rest: str = ""
    """What follows a label on its own line."""

    @property
    def topic(self) -> re.Pattern[str] | None:
        """Of a heading with several names, such as "Risks and Open Questions", the first known."""
        words = _NUMBERING.sub("", unicodedata.normalize("NFKC", self.words).casefold())
        names = (" ".join(re.findall(r"[^\W_]+", part)) for part in _BETWEEN_NAMES.split(words))
        topics = (_NON_GOALS, _GOALS, _QUESTIONS, _INTRODUCTION)
        return next((topic for name in names for topic in topics if topic.fullmatch(name)), None)


def prd_sections(text: str) -> PrdSections:
    lines = re.split(r"\r\n?|\n", text.removeprefix(BOM))
    headings = list(_headings(lines))

    def under(topic: re.Pattern[str]) -> str:
        # A task may have a goal of its own, so the outermost heading goes first.
        found = (at for at, heading in enumerate(headings) if heading.topic is topic)
        ranked = sorted(found, key=lambda at: headings[at].level)
        return _body(lines, headings[ranked[0] :]) if ranked else ""

    return PrdSections(under(_GOALS) or under(_INTRODUCTION), under(_NON_GOALS), under(_QUESTIONS))


def _headings(lines: list[str]) -> Iterator[_Heading]:
    tokens = MarkdownIt("commonmark").disable("inline").parse("\n".join(lines))
    for token, inline in pairwise(tokens):
        if token.level or not token.map:
            continue
        if token.type == "heading_open":
            words, _, rest = inline.content.partition(":")
            yield _Heading(int(token.tag[1]), words, token.map[0], token.map[1], rest)
        elif token.type == "paragraph_open":
            for at in range(*token.map):
                if label := _LABEL.fullmatch(lines[at].strip()):
                    heading = _Heading(_LABEL_LEVEL, label[1], at, at + 1, label[2])
                    if heading.topic or lines[at].lstrip().startswith(("**", "__")):
                        yield heading


def _body(lines: list[str], headings: list[_Heading]) -> str:
    """Of the first heading. It has its subsections, up to one that is about another topic."""
    first, *later = headings
    ends = (
        other.start
        for other in later
        if other.level <= first.level or other.topic not in (None, first.topic)
    )
    below = dedent("\n".join(lines[first.end : next(ends, len(lines))]))
    body = f"{first.rest.strip()}\n{below}".strip().removesuffix("\n---").strip()
    return "" if _NOTHING.fullmatch(body) else body
