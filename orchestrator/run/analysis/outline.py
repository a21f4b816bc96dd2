"""Splits a report into what could be work: list items, table rows, paragraphs and some headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.run.analysis import cues

_QUOTE_MARKS = re.compile(r"^(?: {0,3}> ?)+")
_ANY_BOX = re.compile(r"(?P<open>\[ \]|☐)|\[[xX✓✔]\](?!\()|[☑☒]")
_LONGEST_TEXT = 2000
_NUMBER_OR_TAG = re.compile(r"(?:#?\d{1,3}[.):] +|[\[【]\D.{0,11}[\]】] *|[A-Z]+-\d+\W+)\S")
_FIELD = re.compile(r"[*_\s]*+([^\W\d][\w ]{0,15}?)[*_\s]*+[:\uff1a][*_\s]*+(.*)")
_STATUS = cues.names("status|state|done", "状态|狀態|状態|ステータス|상태")
_RANK = cues.names("prio|priority|severity|urgency", "优先|優先|重要度|우선|심각도")
_ABOUT = cues.names("date|author|owner|requester|type|generated|period", "日期|日付|날짜")
_SUBJECT = cues.names(
    "title|task|item|issue|error|desc|description|feature", "任务|问题|内容|課題|작업|내용"
)
_RANK_WORDS = {"高": "high", "中": "medium", "低": "low", "상": "high", "중": "medium", "하": "low"}
_LABEL_LEVEL = 6
"""The level of heading that a label such as "Problems:" gets, below a report's own headings."""
# Bullets and numbers as word processors and East Asian keyboards write them.
_OTHER_BULLET = re.compile(r"^(\s*)(?:[•・●◦▪‣]\s*|[\u2013—] +)")
_OTHER_NUMBER = re.compile(r"^(\s*)(\d{1,3})[、\uff0e\uff09]\s*")
_BARE_BOX = re.compile(r"^(?=\[[ xX]\] |[☐☑☒✅])")
_LIST_ITEM = re.compile(r"(\s*)(?:[-*+]|\d{1,3}[.)]) ")
_LABEL = re.compile(r"(\*\*)?([^\W\d][\w/&'-]{0,20}(?: [\w/&'-]{1,20}){0,2})([*:\uff1a]{0,3})\s*")


@dataclass(frozen=True)
class ReportItem:
    line: int
    text: str
    headings: tuple[str, ...]
    """The headings above it, without the report's title."""
    title: str = ""
    listed: bool = False
    """It has a number or a box to tick."""
    bulleted: bool = False
    status: str = ""
    rank: str = ""
    is_prose: bool = False
    """It is a paragraph, and no entry of a list or a table."""
    boxes: frozenset[bool] = frozenset()
    """Holds True if it has a ticked box, its own or within it, and False if an open one."""


def title_and_items(lines: Sequence[str]) -> tuple[str, list[ReportItem]]:
    """The report's title, and its items in their order."""
    # A quotation is read as plain text. The parser's rule for one can take quadratic time.
    text = "\n".join(_as_markdown([_QUOTE_MARKS.sub("", line) for line in lines]))
    tokens = MarkdownIt().enable("table").disable(["inline", "blockquote"]).parse(text)
    first = next((at for at, token in enumerate(tokens) if token.type == "heading_open"), None)
    if first is None or tokens[first].tag != "h1" or cues.FINISHED.match(tokens[first + 1].content):
        return "", _items(tokens)
    title = tokens[first + 1].content[:_LONGEST_TEXT]  # It is searched once for each item.
    return title, _items(tokens[:first] + tokens[first + 3 :])


def _items(tokens: list[Token]) -> list[ReportItem]:
    items: list[ReportItem] = []
    headings: dict[str, str] = {}
    owners: dict[str, int] = {}  # For each open heading that is an item itself, its index in items.
    in_item = is_ticked = False
    for at, token in enumerate(tokens):
        if token.map is None:
            in_item = in_item and not (token.type == "list_item_close" and token.level <= 1)
            continue
        line = token.map[0] + 1
        is_owned = bool(owners) and max(owners) == max(headings)
        if token.type == "heading_open" and not (is_owned and token.tag == f"h{_LABEL_LEVEL}"):
            text = tokens[at + 1].content[:_LONGEST_TEXT]
            headings = {tag: above for tag, above in headings.items() if tag < token.tag}
            owners = {tag: index for tag, index in owners.items() if tag < token.tag}
            if _names_one_thing(text):
                owners[token.tag] = len(items)
                name = _unnumbered(text)
                items.append(ReportItem(line, name, tuple(headings.values()), name, listed=True))
            headings[token.tag] = text
        elif token.type == "table_open":
            items += _rows(tokens, at, tuple(headings.values()))
        elif token.type == "paragraph_open":
            text = tokens[at + 1].content[:_LONGEST_TEXT]
            opens_item = tokens[at - 1].type == "list_item_open"
            box = _ANY_BOX.match(text) if opens_item else None
            boxed = bool(box and box["open"])
            boxes = {not boxed} if box else set()
            if is_owned:
                owner = owners[max(owners)]
                items[owner] = _with_fields(items[owner], text, boxes)
            elif in_item and not (boxed and is_ticked):
                items[-1] = _with_fields(items[-1], text, boxes)
            elif token.level == 0 and _is_bare_list(text):
                above, entries = tuple(headings.values()), enumerate(text.split("\n"), line)
                items += [ReportItem(number, entry, above) for number, entry in entries]
            elif not _is_about_the_report(text):
                listed = boxed or (opens_item and tokens[at - 1].markup in ".)")
                item = ReportItem(line, text, tuple(headings.values()), "", listed, opens_item)
                items.append(_with_fields(replace(item, is_prose=not opens_item), text, boxes))
                if opens_item and not in_item:
                    in_item, is_ticked = True, bool(cues.TICKED.match(text))
    # What stands under a finished item is finished too.
    closed = {item.title for item in items if item.title and cues.FINISHED.search(item.status)}
    return [item for item in items if closed.isdisjoint(map(_unnumbered, item.headings))]


def _is_bare_list(text: str) -> bool:
    """A list with no bullets. Unlike wrapped prose, each of its lines begins with a capital."""
    return "\n" in text and not _fields(text) and all(e[:1].isupper() for e in text.split("\n"))


def _names_one_thing(heading: str) -> bool:
    """Whether the heading is an item, as "1. [HIGH] Add login" is. A number before a short name,
    as in "2. Open issues", only numbers a section."""
    name = _unnumbered(heading)
    is_short = len(name.split()) <= 2 if name.isascii() else len(name) <= 6
    return bool(_NUMBER_OR_TAG.match(name if is_short else heading))


def _unnumbered(heading: str) -> str:
    return re.sub(r"^#?\d+[.):] +", "", heading)


def _fields(text: str) -> list[tuple[str, str]]:
    return [(found[1], found[2]) for line in text.split("\n") if (found := _FIELD.match(line))]


def _is_about_the_report(text: str) -> bool:
    first = _FIELD.match(text)
    return bool(first and (_ABOUT.fullmatch(first[1]) or _STATUS.fullmatch(first[1])))


def _with_fields(item: ReportItem, text: str, boxes: set[bool]) -> ReportItem:
    if boxes:
        item = replace(item, boxes=item.boxes | boxes)
    for name, value in _fields(text):
        if _STATUS.fullmatch(name):
            item = replace(item, status=value)
        elif _RANK.match(name):
            item = replace(item, rank=_rank(value))
    return item


def _rank(value: str) -> str:
    return f"P{value}" if value.isdigit() else _RANK_WORDS.get(value, value[:40])


def _rows(tokens: list[Token], table: int, headings: tuple[str, ...]) -> Iterator[ReportItem]:
    columns: list[str] = []
    cells: list[str] = []
    line = 0
    for at in range(table, len(tokens)):
        token = tokens[at]
        if token.type == "table_close":
            return
        if token.type == "tr_open" and token.map:
            line, cells = token.map[0] + 1, []
        elif token.type == "inline":
            cells.append(token.content[:_LONGEST_TEXT].strip("* "))
        elif token.type == "tr_close" and not columns:
            columns = cells
        elif token.type == "tr_close" and any(cells):
            yield _row(line, list(zip(columns, cells, strict=False)), headings)


def _row(line: int, cells: list[tuple[str, str]], headings: tuple[str, ...]) -> ReportItem:
    def under(names: re.Pattern[str]) -> str:
        return next((cell for column, cell in cells if names.search(column) and cell), "")

    status, rank, subject = under(_STATUS), under(_RANK), under(_SUBJECT)
    is_yes_or_no = status.lower() in ("yes", "x", "y")
    if is_yes_or_no or any(cues.TICKED.match(cell) for _, cell in cells):
        status = "done"
    elif [cell for _, cell in cells[1:]] == ["0"]:
        status = "done"  # A row such as "TypeError | 0" leaves nothing to do.
    text = " - ".join(cell for _, cell in cells if cell)
    title = "" if subject.lstrip("#").isdigit() else subject
    return ReportItem(line, text, headings, title, bool(rank), status=status, rank=_rank(rank))


def _as_markdown(lines: Sequence[str]) -> Iterator[str]:
    """Rewrites the lists and headings of plain text as Markdown. Each line keeps its number."""
    # The open list's indentation is removed, since Markdown takes four spaces for code.
    margin: str | None = None
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        line = _OTHER_NUMBER.sub(r"\1\2. ", _OTHER_BULLET.sub(r"\1- ", line))
        line = _BARE_BOX.sub("- ", line)
        if item := _LIST_ITEM.match(line):
            margin = item[1] if margin is None else min(margin, item[1], key=len)
        elif line[:1].strip():
            margin = None
            if not following.startswith(("===", "---")) and (label := _label(line)):
                line = f"{'#' * _LABEL_LEVEL} {label}"
        yield line.removeprefix(margin or "")


def _label(line: str) -> str:
    """The words of a line that serves as a heading, such as "Problems:" or "ISSUES". Without a
    colon they must be a usual name for a section, since other bold words may be an item."""
    if not (found := _LABEL.fullmatch(line)):
        return ""
    bold, words, ending = found.groups("")
    is_usual = cues.SECTION_NAME.fullmatch(words)
    return words if ending.strip("*") or ((bold or words.isupper()) and is_usual) else ""
