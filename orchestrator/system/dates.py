"""Reads the date in a name, a title or a heading, however it is spelled."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?P<year>20\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[\s,._-]{1,3}"
_SPELLINGS = [
    re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR} ?[-_./年년 ] ?(?P<month>\d\d?) ?[-_./月월 ] ?(?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"{_MONTH} +{_DAY} \d\d:\d\d:\d\d (?:[AP]M )?(?:[\w+-]{{1,6}} )?{_YEAR}",  # From `date`.
        rf"{_MONTH}{_GAP}(?:\d\d? ?[-\u2013] ?)?{_DAY}{_GAP}{_YEAR}",
        rf"{_DAY}(?: of)?{_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
    )
]
_EITHER_WAY = re.compile(
    rf"(?<!\d)(?<!\d[.-])(?P<month>\d\d?)[-_./](?P<day>\d\d?)[-_./]{_YEAR}(?!\d)"
)
_DATED_LINE = re.compile(r"(?i)^\W*(?:#|(?:report )?(?:date|generated|period|week|updated)\b)")
_LINES_READ = 10
_LONGEST_LINE = 200


def dates_in(text: str) -> list[date]:
    """Of a span, its end. 03/04/2026 has two readings, and both come back."""
    return max(_mentions(text), default=[])


def day_in(line: str) -> str:
    """The first date that has only one reading, as in 2026-01-31, or else nothing."""
    clear = (days[0] for days in _mentions(line[:_LONGEST_LINE]) if len(days) == 1)
    return next(map(date.isoformat, clear), "")


def _mentions(text: str) -> Iterator[list[date]]:
    if "20" not in text:  # Most lines have no year, and this is far quicker than the patterns.
        return
    found = [
        (match.start(), match.end(), days)
        for spelling in (*_SPELLINGS, _EITHER_WAY)
        for match in spelling.finditer(text)
        if (days := _readings(match))
    ]
    read_to = 0
    # In 24_12_2026_01_30 the date comes first, and what overlaps it is the time.
    for start, end, days in sorted(found):
        if start >= read_to:
            read_to = end
            yield days


def _readings(match: re.Match[str]) -> list[date]:
    year, month, day = match["year"], match["month"], match["day"]
    swapped = _valid(year, day, month) if match.re is _EITHER_WAY else ()
    return sorted({*_valid(year, month, day), *swapped})


def dates_in_title(text: str) -> list[date]:
    """From the first line, the first heading, or a line such as `Date: …` near the top."""
    top = [line[:_LONGEST_LINE] for line in text[:4000].splitlines() if line.strip()][:_LINES_READ]
    headings = [line for line in top if line.startswith("#")]
    titles = [line for line in top if _DATED_LINE.match(line) and line not in headings[1:]]
    first = top[:1] if top and not re.match(r"\s*(?:[-*+|]|\d+[.)])\s", top[0]) else []
    return next(filter(None, map(dates_in, [*first, *titles])), [])


def _valid(year: str, month: str, day: str) -> Iterator[date]:
    with suppress(ValueError):
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        yield date(int(year), number, int(day))
