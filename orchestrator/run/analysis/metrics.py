"""Finds the number that a priority should move, in its report and in later ones. No model helps."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from orchestrator.core.text import one_line, shorten
from orchestrator.state.analysis import Metric
from orchestrator.state.pull_requests import MetricVerdict

_LONGEST_LINE = 500
_SAME_WITHIN = 0.05
_LEAST_LIKENESS = 0.3
# List markers, dates, times, versions, references and links hold digits that count nothing.
_NO_COUNT = re.compile(
    r"^\s*(?:#+\s*)?\d+[.)]\s|\d{4}-\d\d-\d\d\S*|\d+:\d\d\S*|\d+(?:\.\d+){2,}|#\d+|\w+://\S+"
    r"|(?<=[A-Za-z])[:-]\d+"
)
_NUMBER = re.compile(
    r"(?<![A-Za-z\d_.])(\d{1,3}(?:[, \u202f]\d{3})+(?!\d)|\d+)(\.\d+)?"
    r"(?:([kKM])\b| ?((?:ms|s|sec|min)\b|%))?|\b(?:[Nn]o|[Zz]ero|[Nn]one)\b"
)
_MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)(?:\w*ber|r?uary|ch|il|[ey]|ust)?\b"
# A guess must not take the digits in code, quotations, ordinals, other dates, statuses or names.
_NO_AMOUNT = re.compile(
    r'`[^`]*`|"[^"]*"|“[^”]*”|\b\d+(?:st|nd|rd|th)\b|\b\d+/\d+/\d+'
    rf"|{_MONTH} \d\d?\b|\b\d\d? {_MONTH}"
    r"|(?i:\b(?:http|status|code|returns?|with an?|line|step|version|port"
    r"|ios|android|safari|chrome|firefox|windows|python|node) \d[\d.]*\b(?!,\d|%))"
)
_CLAUSE_END = re.compile(r"[,;(] |\(|\. | - ")
_SCALE = {"k": 1e3, "K": 1e3, "M": 1e6}
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "min": 60}
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_FILLER = re.compile(r"an?|the|in|on|at|of|to|for|and|or|i|are|wa|were|no|zero|none|m|k|sec|min|")
_HARM = re.compile(
    r"(?i)error|exception|crash|fail|timeout|timed out|bug|latenc|slow|complain|ticket|churn|leak"
    r"|bounce|abandon|drop|can.?t|cannot|ask|request|broken|missing|wrong"
)


@dataclass(frozen=True)
class _Number:
    value: float
    unit: str
    is_spelled: bool
    """It is a word for zero, such as "no"."""
    before: str
    """The stem of the word before it."""
    after: str


def confirmed(metric: Metric, lines: Sequence[str], cited: Sequence[int]) -> Metric | None:
    """The metric with its quote and section from the report. None unless its number stands on the
    line that it names or on a cited line."""
    for line in (metric.line, *cited):
        text = lines[line - 1] if 0 < line <= len(lines) else ""
        if metric.name.strip() and any(number.value == metric.value for number in _numbers(text)):
            name, quote = shorten(one_line(metric.name), 200), shorten(text.strip(), _LONGEST_LINE)
            section = shorten(dict(_sections(lines))[line], 200)
            return replace(metric, name=name, line=line, quote=quote, section=section)
    return None


def guessed(lines: Sequence[str], cited: Sequence[int], phrase: str = "") -> Metric | None:
    """The first count of something bad, for a priority with no metric or only a phrase for one."""
    for line in (*cited, *(range(1, len(lines) + 1) if phrase else ())):
        text = lines[line - 1][:_LONGEST_LINE]
        if not _words(phrase) <= _words(text):
            continue
        for clause in [phrase] if phrase else _CLAUSE_END.split(_amounts_only(text)):
            numbers = [number for number in _numbers(clause) if number.value]
            if numbers and _HARM.search(clause):
                name = re.sub(r"[*`|%]|^\W+|\W+$", " ", _NUMBER.sub("", clause, count=1))
                if found := confirmed(Metric(name, numbers[0].value, "down", line), lines, ()):
                    return found
    return None


def read_again(metric: Metric, lines: Sequence[str]) -> tuple[float, int] | None:
    """The metric's value and line in a later report. None if two values fit equally well."""
    words = _words(metric.quote)
    needed = _words(metric.name) & words or words
    context = (_words(metric.name) - words) & _words(metric.section)
    found: list[tuple[tuple[bool, float], float, int]] = []
    for line, section in _sections(lines):
        text = lines[line - 1][:_LONGEST_LINE]
        theirs = _words(text)
        if not needed or not needed <= theirs or not context <= theirs | _words(section):
            continue
        likeness = len(words & theirs) / len(words | theirs)
        same_place = _words(section) == _words(metric.section)
        # One word, such as "errors", names a number only together with its heading.
        is_telling = same_place or len(needed | context) > 1
        value = _counterpart(metric, text)
        if value is not None and is_telling and (likeness >= _LEAST_LIKENESS or len(needed) > 1):
            found.append(((same_place, likeness), value, line))
    best_fit = max((fit for fit, _, _ in found), default=None)
    best = [entry for entry in found if entry[0] == best_fit]
    return best[0][1:] if len({value for _, value, _ in best}) == 1 else None


def verdict(metric: Metric, value: float) -> MetricVerdict:
    if abs(value - metric.value) <= _SAME_WITHIN * abs(metric.value):
        return "same"
    return "better" if (value < metric.value) == (metric.wanted == "down") else "worse"


def _counterpart(metric: Metric, text: str) -> float | None:
    """The number that stands where the metric's stood: between the same words, or in its column."""
    ours, theirs = _numbers(metric.quote), _numbers(text)
    at = next((at for at, number in enumerate(ours) if number.value == metric.value), None)
    if at is None or not theirs:
        return None
    own, known = ours[at], {"", *_words(metric.quote)}

    def could_be(other: _Number) -> bool:
        if other.unit != own.unit and not {own.unit, other.unit} <= _SECONDS.keys():
            return False
        if other.is_spelled:  # "No errors" means zero, but "no data" or "no change" does not.
            return other.after in known and bool(other.after or other.before in known)
        is_beside = "" != own.before == other.before or "" != own.after == other.after
        return is_beside or {other.before, other.after} <= known

    def fit(place: int) -> int:
        other = theirs[place]
        beside = (own.before == other.before) + (own.after == other.after)
        return 2 * beside + (place == at and len(ours) == len(theirs))

    places = [place for place, other in enumerate(theirs) if could_be(other)]
    if not places or (len(places) > 1 and not any(map(fit, places))):
        return None
    other = theirs[max(places, key=fit)]
    return other.value * _SECONDS.get(other.unit, 1) / _SECONDS.get(own.unit, 1)


def _amounts_only(text: str) -> str:
    return _NO_AMOUNT.sub(lambda found: re.sub(r"\d", "", found[0]), _counts_only(text))


def _counts_only(text: str) -> str:
    return _NO_COUNT.sub(" ", text[:_LONGEST_LINE])


def _numbers(text: str) -> list[_Number]:
    text = _counts_only(text)
    numbers = []
    for match in _NUMBER.finditer(text):
        whole, fraction, scale, unit = match.groups("")
        value = float(re.sub(r"\D", "", whole) + fraction or 0) * _SCALE.get(scale, 1)
        before, after = _stems(text[: match.start()])[-1:], _stems(text[match.end() :])[:1]
        numbers.append(_Number(value, unit, not whole, "".join(before), "".join(after)))
    return [number for number in numbers if math.isfinite(number.value)]


def _stems(text: str) -> list[str]:
    stems = (word.removesuffix("s") for word in _WORD.findall(text.casefold()))
    return [stem for stem in stems if not _FILLER.fullmatch(stem)]


def _words(text: str) -> set[str]:
    return set(_stems(_counts_only(text)))


def _sections(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each line's number, with the heading above it. The title is left out: it changes daily."""
    heading = ""
    for number, line in enumerate(lines, 1):
        yield number, heading
        if line.startswith("##"):
            heading = line.strip("# ")
