"""Splits a report into the things that could be work: items, rows, paragraphs and headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.run.analysis import cues
from orchestrator.run.analysis.plain_text import LABEL_LEVEL, as_markdown

_LONGEST_TEXT = 2000
_NUMBER_OR_TAG = re.compile(r"(?:#?\d{1,3}[.):] +|[\[【]\D.{0,11}[\]】] *|[A-Z]+-\d+\W+)\S")
_FIELD = re.compile(r"[*_\s]*+([^\W\d][\w ]{0,15}?)[*_\s]*+[:\uff1a][*_\s]*+(.*)")
_STATUS = re.compile(r"(?i)status|state|done|状态|狀態|状態|ステータス|상태")
_RANK = re.compile(r"(?i)prio|severity|urgency|优先|優先|重要度|우선|심각도")
_ABOUT = re.compile(r"(?i)date|author|owner|requester|type|generated|period|日期|日付|날짜")
_SUBJECT = re.compile(r"(?i)title|task|item|issue|error|desc|feature|任务|问题|内容|課題|작업|내용")
_RANK_WORDS = {"高": "high", "中": "medium", "低": "low", "상": "high", "중": "medium", "하": "low"}


@dataclass(frozen=True)
class Item:
    line: int
    text: str
    headings: tuple[str, ...]
    """Those above it, without the report's title."""
    title: str = ""
    listed: bool = False
    """It has a number or a box to tick."""
    bulleted: bool = False
    status: str = ""
    rank: str = ""


def report_items(lines: Sequence[str]) -> tuple[str, list[Item]]:
    """The report's title, and its items in their order."""
    text = "\n".join(as_markdown(lines))
    tokens = MarkdownIt().enable("table").disable("inline").parse(text)
    first = next((at for at, token in enumerate(tokens) if token.type == "heading_open"), None)
    if first is None or tokens[first].tag != "h1" or cues.FINISHED.match(tokens[first + 1].content):
        return "", _items(tokens)
    return tokens[first + 1].content, _items(tokens[:first] + tokens[first + 3 :])


def _items(tokens: list[Token]) -> list[Item]:
    items: list[Item] = []
    headings: dict[str, str] = {}
    owners: dict[str, int] = {}  # Headings that are items themselves, by level.
    in_item = is_ticked = False
    for at, token in enumerate(tokens):
        if token.map is None:
            in_item = in_item and not (token.type == "list_item_close" and token.level <= 1)
            continue
        line = token.map[0] + 1
        is_owned = bool(owners) and max(owners) == max(headings)
        if token.type == "heading_open" and not (is_owned and token.tag == f"h{LABEL_LEVEL}"):
            text = tokens[at + 1].content[:_LONGEST_TEXT]
            headings = {tag: above for tag, above in headings.items() if tag < token.tag}
            owners = {tag: index for tag, index in owners.items() if tag < token.tag}
            if _names_one_thing(text):
                owners[token.tag] = len(items)
                name = _unnumbered(text)
                items.append(Item(line, name, tuple(headings.values()), name, listed=True))
            headings[token.tag] = text
        elif token.type == "table_open":
            items += _rows(tokens, at, tuple(headings.values()))
        elif token.type == "paragraph_open":
            text = tokens[at + 1].content[:_LONGEST_TEXT]
            opens_item = tokens[at - 1].type == "list_item_open"
            boxed = opens_item and text.startswith(("[ ]", "☐"))
            if is_owned:
                owner = owners[max(owners)]
                items[owner] = _with_fields(items[owner], text)
            elif in_item and not (boxed and is_ticked):
                items[-1] = _with_fields(items[-1], text)
            elif token.level == 0 and _is_bare_list(text):
                above, entries = tuple(headings.values()), enumerate(text.split("\n"), line)
                items += [Item(number, entry, above) for number, entry in entries]
            elif not _is_about_the_report(text):
                listed = boxed or (opens_item and tokens[at - 1].markup in ".)")
                item = Item(line, text, tuple(headings.values()), "", listed, opens_item)
                items.append(_with_fields(item, text))
                if opens_item and not in_item:
                    in_item, is_ticked = True, bool(cues.TICKED.match(text))
    # What stands under a finished item is finished too.
    closed = {item.title for item in items if item.title and cues.FINISHED.search(item.status)}
    return [item for item in items if closed.isdisjoint(map(_unnumbered, item.headings))]


def _is_bare_list(text: str) -> bool:
    """A thing on each line, with no bullets. Prose that is wrapped goes on in lower case."""
    return "\n" in text and not _fields(text) and all(e[:1].isupper() for e in text.split("\n"))


def _names_one_thing(heading: str) -> bool:
    """As in "1. [HIGH] Add login". A short one, such as "2. Open issues", numbers a section."""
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


def _with_fields(item: Item, text: str) -> Item:
    for name, value in _fields(text):
        if _STATUS.fullmatch(name):
            item = replace(item, status=value)
        elif _RANK.match(name):
            item = replace(item, rank=_rank(value))
    return item


def _rank(value: str) -> str:
    return f"P{value}" if value.isdigit() else _RANK_WORDS.get(value, value[:40])


def _rows(tokens: list[Token], table: int, headings: tuple[str, ...]) -> Iterator[Item]:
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


def _row(line: int, cells: list[tuple[str, str]], headings: tuple[str, ...]) -> Item:
    def under(names: re.Pattern[str]) -> str:
        return next((cell for column, cell in cells if names.search(column) and cell), "")

    status, rank, subject = under(_STATUS), under(_RANK), under(_SUBJECT)
    is_yes_or_no = status.lower() in ("yes", "x", "y")
    if is_yes_or_no or any(cues.TICKED.match(cell) for _, cell in cells):
        status = "done"
    elif [cell for _, cell in cells[1:]] == ["0"]:
        status = "done"  # It counts something, and there was none.
    text = " - ".join(cell for _, cell in cells if cell)
    title = "" if subject.lstrip("#").isdigit() else subject
    return Item(line, text, headings, title, bool(rank), status=status, rank=_rank(rank))
