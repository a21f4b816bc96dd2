"""Picks the passages of a very long report that plain rules read. Parsing costs by the line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from orchestrator.run.analysis import cues
from orchestrator.run.analysis.outline import outline

MOST_LINES = 10_000
_USUAL_LINES = 100
_CHARACTERS_READ = 500


@dataclass
class _Passage:
    needs: set[int]
    """The passages that hold the headings above it, and the head of its table."""
    headings: list[str]
    """Those above it, without the report's title."""
    indexes: list[int] = field(default_factory=list)
    has_heading: bool = False


def telling_lines(lines: Sequence[str]) -> Sequence[int]:
    """Their indexes, in order."""
    if len(lines) <= MOST_LINES:
        return range(len(lines))
    passages = list(_passages(lines))
    kept, room = {0}, MOST_LINES
    for at in sorted(range(len(passages)), key=lambda at: -_promise(passages[at], lines)):
        added = {at, *passages[at].needs} - kept
        room -= sum(len(passages[other].indexes) for other in added)
        if room < 0:
            break
        kept |= added
    return [index for at in sorted(kept) for index in passages[at].indexes]


def _passages(lines: Sequence[str]) -> Iterator[_Passage]:
    above: list[tuple[int, str, int]] = []  # Each heading's level, text and passage.
    passage, number, table, last = _Passage(set(), []), 0, 0, -1
    for at, level, heading in outline(lines):
        line = lines[at]
        if at and not line and not lines[at - 1]:
            last = at
            continue
        while level and above and above[-1][0] >= level:
            above.pop()
        is_row = "|" in line and "|" in lines[last]
        if at == last + 1 and _is_full(passage, line, level):
            yield passage
            needs = {holder for _, _, holder in above} | ({table} if is_row else set())
            passage = _Passage(needs, [text for _, text, _ in above if text])
            number += 1
        if level:
            above.append((level, "" if (at, level) == (0, 1) else heading[:200], number))
            passage.has_heading = True
        table, last = table if is_row else number, at
        passage.indexes.append(at)
    yield passage


def _is_full(passage: _Passage, line: str, level: int) -> bool:
    """Best before a heading, or else before an item, so that a status stays with what it is of."""
    size = len(passage.indexes)
    if size < _USUAL_LINES:
        return False
    starts_item = bool(line[:1].strip()) and not line.startswith(("```", "~~~"))
    return size >= _USUAL_LINES * (1 if level else 2 if starts_item else 4)


def _promise(passage: _Passage, lines: Sequence[str]) -> int:
    """The most that an item in it is likely to score."""
    if not passage.has_heading and any(map(cues.closes_section, passage.headings)):
        return -1
    starts = dict.fromkeys(lines[at][:_CHARACTERS_READ] for at in passage.indexes)
    unticked = [line for line in starts if not cues.TICKED.search(line)]
    text = "\n".join([*passage.headings, *unticked])
    urgency = next((points for cue, points in cues.URGENCY if points > 0 and cue.search(text)), 0)
    return (
        urgency
        + cues.POINTS_FOR_HARM * bool(cues.HARM.search(text))
        + (cues.POINTS_FOR_TO_DO * bool(cues.TO_DO.search(text)))
    )
