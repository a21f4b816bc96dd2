"""Recognises a private text's runs of words and its addresses, however they are written again.

A fingerprint is a hash of plain lower-case words, so nothing has to keep the text itself.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2b
from itertools import product
from typing import NamedTuple

RUN = 8
"""So many words in a row are a quotation."""
_TITLE_WORDS = range(4, RUN)
"""A shorter title only names a topic, and a longer one holds a run."""
TITLE = "a title"

_HAN = "\u3400-\u9fff"  # Written without spaces, so each counts as a word.
_KANA = "\u3040-\u30ff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = rf"(?:[^\W_{_HAN}{_KANA}]+|[{_MARKS}]+)+|[{_HAN}]|[\u3040-\u309f]+|[\u30a0-\u30ff]+"
_WORDS = re.compile(_WORD)
_PLACEHOLDER = r"(?P<hole>\{[\w.:!\[\]()]{0,60}\}|%(?:\(\w{1,60}\))?[sdrvq]\b)"
_WORDS_AND_PLACEHOLDERS = re.compile(f"{_PLACEHOLDER}|{_WORD}")
_HUMPS = re.compile(r"[A-Z]?[a-z]+|[A-Z]|\d+")
_SENTENCE_IN_CAMEL_CASE = re.compile(r"[a-z]*(?:[A-Z][a-z]*\d*){4,}")
_BETWEEN_WORDS = re.compile(r"[\s,;|]|^$")
_UNSEEN = "'\u2018\u2019\u02bc\u00ad\u200b\u200c\u200d\u2060\ufeff\0"
_SPELLING = re.compile(
    rf"\\++(?:u[0-9a-fA-F]{{4}}|[nrt]|[{_UNSEEN}])?|&(?:#\d{{1,7}}|#x\w{{1,6}}|[a-zA-Z]{{2,8}});"
    rf"|%[24][0-9A-F]|[{_UNSEEN}]+|(?<=\s\s)[fbru](?=[\"'])"
)

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,100}+\\?@[\w.-]{0,100}+…?")
_WHOLE_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
# A made-up name at a domain that is kept for examples, an image's scale, and a git remote's login.
_NOBODYS_EMAIL = re.compile(
    r"(?i)(?:test|user|admin|foo|bar|you|me|name|email|someone|somebody|no-?reply)\d*"
    r"@(?:example\.(?:com|org|net)|.+\.(?:example|test|invalid))|.+@[\d.]+x\.\w+|git@.+"
)
_NAME_OF_PARTS = re.compile(r"(?<![\w-])[_-]*+[^\W_]++(?:[_-]++[^\W_]++){2,}+")
_MOST_PARTS = 6
_DIGITS = re.compile(r"\d(?:[ ().-]{0,3}+\d){8,}+")
_DIGITS_COMPARED = 9  # The end of a number, which is the same with or without a country's code.
_NUMBER = re.compile(
    r"(?<![\w+.-])(?:\+[1-9](?:[ ().-]{0,2}\d){8,14}|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}"
    r"|(?P<card>[3-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{5}|[3-6]\d{14,15})"
    r"|[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d){10,26})(?!\d)"
    r"|(?i:\b(?:tel|(?:tele)?phone|mobile))[.:] ?\(?\d(?:[ ().-]{0,2}\d){8,14}(?!\d)"
)
_IP = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)")
_CALLED_IP = re.compile(rf"(?i)\bip\b[^\d\n]{{1,12}}(?!(?:0|10|127|192\.168)\.)({_IP.pattern})")
_STREET = re.compile(
    r"(?i)\b\d{1,5}[a-z]?(?:[\s,]{1,9}\w{1,20}){1,3}?\s{1,9}"
    r"(?:street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|terrace|court|place)\b"
)


class Fingerprint(NamedTuple):
    value: int
    start: int
    end: int
    kind: str
    words: tuple[str, ...] = ()
    """Of a run."""


class _Word(NamedTuple):
    plain: str
    start: int
    end: int


class Decoded:
    """A text without the escapes of JSON, Markdown, HTML and URLs, and without apostrophes."""

    def __init__(self, written: str) -> None:
        pieces, at, length = [], 0, 0
        self._starts, self._sources = [0], [(0, 0)]
        for escape in _SPELLING.finditer(written):
            meant = _meant(escape[0])
            pieces += [written[at : escape.start()], meant]
            length += escape.start() - at
            self._starts += [length, length + len(meant)]
            self._sources += [escape.span(), (escape.end(), escape.end())]
            at, length = escape.end(), length + len(meant)
        self.text = "".join([*pieces, written[at:]])

    def written_span(self, start: int, end: int) -> tuple[int, int]:
        return self._source_of(start)[0], self._source_of(end - 1)[1]

    def _source_of(self, at: int) -> tuple[int, int]:
        index = bisect_right(self._starts, at) - 1
        start, end = self._sources[index]
        offset = at - self._starts[index]
        return (start, end) if start < end else (start + offset, start + offset + 1)


def _meant(escape: str) -> str:
    code = escape.lstrip("\\")
    if escape[0] == "\\":
        meant = chr(int(code[1:], 16)) if code[1:] else " " if code in ("n", "r", "t") else ""
    elif escape[0] == "%":
        meant = chr(int(escape[1:], 16))
    else:
        meant = html.unescape(escape) if escape[0] == "&" else ""
    return meant.strip(_UNSEEN)


def prints_to_keep(private: str) -> Iterator[int]:
    """Of a private text: its runs of real words, and whatever plainly identifies somebody."""
    text = Decoded(private).text
    for run in _runs(_words(text)):
        if _is_prose(text, run):
            yield _value("run", *(word.plain for word in run))
    for match in _EMAIL.finditer(text):
        if (address := _WHOLE_EMAIL.match(match[0])) and not _NOBODYS_EMAIL.fullmatch(address[0]):
            yield _value("address", *_plain_words(address[0]))
            yield _value("cut", *_plain_words(address[0].partition("@")[0]))
    for match in _NUMBER.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        is_made_up = len(set(digits[-_DIGITS_COMPARED:])) < 3  # As test cards and round sums are.
        if not is_made_up and (not match["card"] or _has_luhn_checksum(digits)):
            yield _value("number", digits[-_DIGITS_COMPARED:])
    yield from (_value("ip", match[1]) for match in _CALLED_IP.finditer(text))
    for match in _STREET.finditer(text):
        if all(word[0].isupper() or word[0].isdigit() for word in match[0].split()):
            yield _value("street", *_plain_words(match[0]))


def print_of_whole(text: str) -> int:
    return _value("whole", text)


def prints_of_titles(titles: Iterable[str]) -> Iterator[int]:
    """Of those that are too short to hold a run. Each counts only as a whole."""
    for words in (_plain_words(Decoded(title).text) for title in titles):
        if len(words) in _TITLE_WORDS:
            yield from (_value("title", *words), print_of_having_titles())


def print_of_having_titles() -> int:
    """Where the index lacks it, no text need be searched for titles."""
    return _value("titles")


def titles_in(text: str) -> Iterator[Fingerprint]:
    """Every stretch that might be one. A test's name is none, since a mask would break it."""
    words = list(_words(text))
    for first, length in product(range(len(words)), _TITLE_WORDS):
        if len(part := words[first : first + length]) == length:
            start, end = part[0].start, part[-1].end
            if not (text[start:end].isascii() and text[start:end].isidentifier()):
                yield Fingerprint(_value("title", *(w.plain for w in part)), start, end, TITLE)


def _is_prose(text: str, run: tuple[_Word, ...]) -> bool:
    """The parts of one long path are no eight words, and neither is a row of figures."""
    gaps = (text[run[at].end : run[at + 1].start] for at in range(RUN - 1))
    apart = sum(1 for gap in gaps if gap == " " or _BETWEEN_WORDS.search(gap))
    return apart >= 3 and sum(not word.plain.isdigit() for word in run) >= 3


def _has_luhn_checksum(digits: str) -> bool:
    weighted = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(number, 10)) for number in weighted) % 10 == 0


def prints_in(text: str) -> Iterator[Fingerprint]:
    """Everything in a decoded text that might be one of those."""
    for run in _runs(_words(text)):
        words = tuple(word.plain for word in run)
        yield Fingerprint(_value("run", *words), run[0].start, run[-1].end, "eight words", words)
    yield from identifiers_in(text)


def identifiers_in(text: str) -> Iterator[Fingerprint]:
    for match in _EMAIL.finditer(text) if "@" in text else ():
        yield from _addresses_around(text, match)
    for match in _NAME_OF_PARTS.finditer(text):  # In a branch's or a test's name.
        parts = list(_words(text, *match.span()))
        for first, length in product(range(len(parts) - 2), range(3, _MOST_PARTS + 1)):
            if first + length <= len(parts):
                yield _address("address", parts[first : first + length])
    for match in _DIGITS.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        start = match.start() - (text[match.start() - 1 : match.start()] in ("+", "("))
        for at in range(len(digits) - _DIGITS_COMPARED + 1):
            value = _value("number", digits[at : at + _DIGITS_COMPARED])
            yield Fingerprint(value, max(0, start), match.end(), "a phone, card or account number")
    for match in _IP.finditer(text):
        yield Fingerprint(_value("ip", match[0]), *match.span(), "an IP address")
    for match in _STREET.finditer(text):
        parts = list(_words(text, *match.span()))
        yield from (_address("street", parts[first:]) for first in range(len(parts) - 2))


def _addresses_around(text: str, match: re.Match[str]) -> Iterator[Fingerprint]:
    """More may cling to either end, as in a file's name, or the end may have been cut off."""
    at = text.index("@", match.start())
    name, host = list(_words(text, match.start(), at)), list(_words(text, at, match.end()))
    for first in range(len(name))[-2 * _MOST_PARTS :]:
        for last in range(2, min(len(host), _MOST_PARTS) + 1):
            yield _address("address", [*name[first:], *host[:last]])
        if match[0].endswith(("…", "...")):
            yield _address("cut", name[first:])._replace(end=match.end())


def _address(kind: str, parts: list[_Word]) -> Fingerprint:
    value = _value(kind, *(part.plain for part in parts))
    return Fingerprint(value, parts[0].start, parts[-1].end, "an address")


class RunFinder:
    """Looks for certain runs in source code, where a placeholder may stand for a word."""

    def __init__(self, runs: Collection[tuple[str, ...]]) -> None:
        self._runs = runs
        self._vocabulary = {word for run in runs for word in run}
        self._by_holes: dict[tuple[int, ...], dict[tuple[str, ...], list[tuple[str, ...]]]] = {}

    def found_in(self, text: str) -> Iterator[tuple[str, ...]]:
        window: deque[str] = deque(maxlen=RUN)
        for word in _words(text, pattern=_WORDS_AND_PLACEHOLDERS) if self._runs else ():
            if word.plain and word.plain not in self._vocabulary:
                window.clear()
                continue
            window.append(word.plain)
            if len(window) == RUN and window.count("") <= 2:
                holes = tuple(at for at, plain in enumerate(window) if not plain)
                yield from self._with(holes).pop(tuple(window), ())

    def _with(self, holes: tuple[int, ...]) -> dict[tuple[str, ...], list[tuple[str, ...]]]:
        if holes not in self._by_holes:
            index = self._by_holes[holes] = {}
            for run in self._runs:
                blanked = tuple("" if at in holes else word for at, word in enumerate(run))
                index.setdefault(blanked, []).append(run)
        return self._by_holes[holes]


def _words(
    text: str, start: int = 0, end: int | None = None, pattern: re.Pattern[str] = _WORDS
) -> Iterator[_Word]:
    for match in pattern.finditer(text, start, len(text) if end is None else end):
        word = match[0]
        if match.lastgroup:
            yield _Word("", *match.span())
        elif 24 < len(word) < 200 and _SENTENCE_IN_CAMEL_CASE.fullmatch(word):
            for hump in _HUMPS.finditer(text, *match.span()):
                yield _Word(hump[0].lower(), *hump.span())
        elif word.isascii():
            yield _Word(word.lower(), *match.span())
        else:
            yield _Word(unicodedata.normalize("NFKC", word.upper()).casefold(), *match.span())


def _plain_words(text: str) -> list[str]:
    return [word.plain for word in _words(text)]


def _runs(words: Iterator[_Word]) -> Iterator[tuple[_Word, ...]]:
    window: deque[_Word] = deque(maxlen=RUN)
    for word in words:
        window.append(word)
        if len(window) == RUN:
            yield tuple(window)


def _value(*words: str) -> int:
    hashed = blake2b(" ".join(words).encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)
