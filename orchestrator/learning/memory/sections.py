"""Cuts notes and progress logs into dated sections, and a section into its statements.

Both are read as Markdown, with allowances for text that nobody ever rendered.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, zip_longest
from zlib import crc32

from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.core.text import one_line
from orchestrator.learning.memory.cues import LABELS
from orchestrator.system.dates import dates_in, day_in
from orchestrator.system.text import digest, plain_markdown

_LONGEST_SECTION = 8000
_SHORTEST_GROUP = 4000
_FRONT_MATTER = re.compile(r"---\n(?=[\w -]+:)(?:(?=[\w -]+:|- |\s).*\n){1,50}?---\n")
_COMMENT = re.compile(r"(?ms)^<!--(?:(?!<!--).){0,2000}?-->")
_BEFORE_A_LOG_ENTRY = re.compile(r"(?m)^(?=## \d{4}-\d\d-\d\d.{0,10} - )")
_UNSPACED_HEADING = re.compile(r"(?m)^( {0,3}#{2,6})(?=\w)")
_TITLE = re.compile(r"\w.{0,60}(?<![.!])")
_DATE_LINE = re.compile(r"(?im)^\W{0,3}(?:date|created|started)\W{0,3}:(.{1,60})")
_BOLD = r"\*\*[^*\n]{1,40}\*\*"
_BEFORE_A_LABEL = re.compile(rf"(?m)^(?=(?! )[*\w ]{{1,30}}[:\uff1a]|{_BOLD}$)")
_ROUND_BULLET = re.compile(r"(?m)^([ \t]*)•(?=\s)")
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+")
_PARAGRAPH = -1


def _parser(*rules: str) -> MarkdownIt:
    """Text keeps its inline markup. Indented text and HTML count as prose."""
    blocks = ["blockquote", "heading", "hr", "list", *rules]
    return MarkdownIt("zero", {"maxNesting": 100}).enable(blocks).disable("inline")


_FENCES, _HEADINGS, _STATEMENTS = _parser("fence"), _parser("lheading"), _parser("table")


@dataclass(frozen=True)
class NoteSection:
    headings: tuple[str, ...]
    """Those above it, and then its own."""
    body: str
    day: str
    """Empty if nothing in the text dates it."""
    repeat: int = 0
    """How many earlier sections have the same headings."""


@dataclass(frozen=True)
class Statement:
    """A list item, a row of a table or a paragraph."""

    text: str
    indent: int
    above: tuple[str, ...] = ()
    """The items that it is nested in, or the label that its list follows."""

    @property
    def in_list(self) -> bool:
        return self.indent != _PARAGRAPH


def sections_of(text: str, day: str = "") -> list[NoteSection]:
    """`day` is the date of the whole text. Code blocks and comments are left out."""
    text = plain_markdown(text)
    if front := _FRONT_MATTER.match(text):
        text, day = text[front.end() :], day or _stated_day(front[0])
    # Each entry of a log is parsed alone, so that a fence left open in one cannot hide the next.
    parts = _BEFORE_A_LOG_ENTRY.split(_COMMENT.sub("", text))
    outline = chain.from_iterable(_under_headings(_without_code(part)) for part in parts)
    above: list[tuple[int, str, str]] = []
    seen: Counter[tuple[str, ...]] = Counter()
    sections: list[NoteSection] = []
    for level, heading, body in outline:
        above = [outer for outer in above if outer[0] < level]
        dated = day_in(heading) or _stated_day(body[:200]) or (above[-1][2] if above else day)
        # A log's "Started" dates nothing that follows it.
        above.append((level, heading, day if "Started:" in body[:200] else dated))
        headings = tuple(name for _, name, _ in above if name)
        if body.strip():
            sections += _in_parts(NoteSection(headings, body.strip("\n"), dated, seen[headings]))
            seen[headings] += 1
    return sections


def _stated_day(text: str) -> str:
    return day_in(stated[1]) if (stated := _DATE_LINE.search(text)) else ""


def _without_code(text: str) -> str:
    """Each code block becomes one empty line. A fence that is left open hides only itself."""
    lines = text.split("\n")
    for token in reversed(_FENCES.parse(text + "\n")):
        if token.type == "fence" and token.map:
            start, end = token.map
            is_closed = token.content.count("\n") == end - start - 2
            lines[start : end if is_closed else start + 1] = [""]
    return "\n".join(lines)


def _under_headings(text: str) -> Iterator[tuple[int, str, str]]:
    """Each heading's level, words and body. What comes before the first has level 0."""
    text = _UNSPACED_HEADING.sub(r"\1 ", text)
    lines = text.split("\n")
    level, heading, start = 0, "", 0
    for token, inline in pairwise(_HEADINGS.parse(text)):
        if token.map and token.type == "heading_open" and _is_meant(token, inline, lines):
            if level or token.map[0]:
                yield level, heading, "\n".join(lines[start : token.map[0]])
            level, heading, start = int(token.tag[1]), inline.content[:200], token.map[1]
    yield level, heading, "\n".join(lines[start:])


def _is_meant(heading: Token, inline: Token, lines: Sequence[str]) -> bool:
    """Markdown makes a heading of any text above `---`, which a log uses as a mere rule."""
    assert heading.map
    first = heading.map[0]
    if heading.markup.startswith("#"):
        return lines[first][:4].lstrip().startswith("#")
    stands_alone = first == 0 or not lines[first - 1].strip()
    return stands_alone and heading.level == 0 and bool(_TITLE.fullmatch(inline.content))


def _in_parts(section: NoteSection) -> Iterator[NoteSection]:
    """Cuts a long section where a list item or paragraph starts, so no secret is cut in two."""
    body, start = section.body, 0
    for cut in re.finditer(r"\n(?=[-*+] |\d+[.)] |\n)", body):
        if cut.start() - start > _LONGEST_SECTION:
            yield replace(section, body=body[start : cut.start()])
            start = cut.end()
    yield replace(section, body=body[start:])


def unclear_date(name: str, text: str, sections: Iterable[NoteSection]) -> str:
    """The first name, `Date:` line or heading whose only date is one such as 03/04/2026."""
    stated = (found[0] for found in _DATE_LINE.finditer(text))
    lines = chain([name], stated, *(section.headings for section in sections))
    return next((line for line in lines if dates_in(line[:200]) and not day_in(line)), "")


def in_groups(sections: list[NoteSection]) -> Iterator[list[NoteSection]]:
    """Where a group ends depends on the text there, so an edit leaves the other groups alone."""
    group, size = [], 0
    for section in sections:
        group.append(section)
        size += len(section.body)
        is_landmark = crc32(section.body[:200].encode()) % 8 == 0
        if size > _LONGEST_SECTION or (size > _SHORTEST_GROUP and is_landmark):
            yield group
            group, size = [], 0
    if group:
        yield group


def group_digest(group: Iterable[NoteSection], file_name: str) -> str:
    """The archive files a model's answers under this. If it changed, they would be bought again."""
    sections = ", ".join(
        f"Section(headings={s.headings!r}, body={s.body!r}, day={s.day!r}, repeat={s.repeat})"
        for s in group
    )
    return digest(f"([{sections}], {file_name!r})")


def statements_of(body: str) -> Iterator[Statement]:
    blocks = list(_blocks(body))
    parents: list[tuple[Statement, bool]] = []
    for block, following in zip_longest(blocks, blocks[1:]):
        while parents and not _is_under(block, *parents[-1]):
            parents.pop()
        yield replace(block, above=tuple(parent.text[:200] for parent, _ in parents[-3:]))
        if block.in_list or is_only_a_label(block.text):
            parents.append((block, _heads_unindented_lessons(block, following)))


def is_only_a_label(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "\uff1a")) or bool(re.fullmatch(_BOLD, text))


def _is_under(block: Statement, parent: Statement, parent_takes_siblings: bool) -> bool:
    if block.indent == parent.indent:
        return parent_takes_siblings and not is_only_a_label(block.text)
    return block.indent > parent.indent


def _heads_unindented_lessons(block: Statement, following: Statement | None) -> bool:
    """Whether it is a "- Learnings:" whose items follow at its own indent."""
    is_level = block.in_list and following is not None and following.indent == block.indent
    return is_level and is_only_a_label(block.text) and bool(LABELS["lesson"].search(block.text))


def _blocks(body: str) -> Iterator[Statement]:
    # A line such as "Lesson: …" starts a statement, though Markdown would join it to the last.
    text = _BEFORE_A_LABEL.sub("\n", _ROUND_BULLET.sub(r"\1-", body))
    lines, tokens = text.split("\n"), _STATEMENTS.parse(text)
    cells: list[str] = []
    for at, token in enumerate(tokens):
        if token.type == "paragraph_open" and token.map:
            words = " ".join(line.strip() for line in tokens[at + 1].content.split("\n"))
            if tokens[at - 1].type == "list_item_open":
                yield Statement(_CHECKBOX.sub("", words), _indent_of(lines[token.map[0]]))
            else:
                yield Statement(words, _PARAGRAPH)
        elif token.type == "td_open":
            cells.append(tokens[at + 1].content)
        elif token.type == "tr_close" and cells:
            yield Statement("; ".join(filter(None, cells)), 0)
            cells = []


def _indent_of(line: str) -> int:
    line = _QUOTE_MARKS.sub("", line.expandtabs(4))
    return len(line) - len(line.lstrip())


def without_tasks(progress: str, task_ids: Iterable[str]) -> str:
    """A log without each task's last entry, since a task that was taken back taught nothing."""
    for task_id in task_ids:
        heading = rf"## [\d-]+ [\d:]+ - {re.escape(one_line(task_id))}"
        entry = rf"(?m)^\r?\n{heading}\r?\n(?:(?:- |  - ).*\n)*---\r?\n"
        if found := list(re.finditer(entry, progress)):
            progress = progress[: found[-1].start()] + progress[found[-1].end() :]
    return progress
