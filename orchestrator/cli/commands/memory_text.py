"""What the `memory` commands print."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from orchestrator.core.text import count, one_line, shorten
from orchestrator.learning.memory.reports import Growth, MemoryReport, MemoryStats, Mistake
from orchestrator.learning.memory.search import SearchHit
from orchestrator.learning.memory.sync import SyncResult
from orchestrator.state.weeks import FEWEST_FOR_A_FIGURE, Week

_BARS = "▁▂▃▄▅▆▇█"
_TOO_FEW = "too few"
_WEEKS_SHOWN = 12
_DATES_SHOWN = 8


def entries(number: int) -> str:
    return f"{number} {'entry' if number == 1 else 'entries'}"


def sync_result(result: SyncResult) -> str:
    text = (
        f"{count(result.files, 'file')}: {result.distilled} distilled, {result.unchanged} unchanged"
    )
    more = {"skipped": len(result.skipped), "left for later": result.left, "gone": result.removed}
    text += "".join(f", {number} {what}" for what, number in more.items() if number)
    return text + "." + "".join(f" {entries(n)} by {by}." for by, n in result.entries.items() if n)


def sync_advice(result: SyncResult) -> Iterator[str]:
    if not result.files:
        yield "It reads *.md, progress logs and CompoundMind's experiences, and found none to read."
    if result.barren:
        yield (
            f"{count(result.barren, 'file')} gave no entry. Plain rules take what is listed under "
            "a heading such as Lessons, Mistakes, Decisions or Facts."
        )


def hit(found: SearchHit, verbose: bool) -> str:
    entry = found.entry
    times = f", {entry.count} times" if entry.count > 1 else ""
    kind = ("negative " if entry.outcome == "negative" else "") + entry.category
    lines = [
        entry.text if verbose else shorten(entry.text, 300),
        f"  {entry.id}  {kind}, {entry.day}{times}, {one_line(entry.source)}",
    ]
    if verbose:
        lines.append(
            f"  score {found.score:.2f}, {entry.domain}, {entry.outcome}, importance "
            f"{entry.importance}, behind {count(entry.merges, 'merge')}, by {entry.by}"
        )
        lines += [f"  {line}" for line in entry.detail.splitlines()]
    return "\n".join(lines)


def mistakes(found: Sequence[Mistake]) -> str:
    blocks = []
    for mistake in found:
        dates = mistake.dates
        shown = ("…, " if dates[_DATES_SHOWN:] else "") + ", ".join(dates[-_DATES_SHOWN:])
        lines = [f"On {len(dates)} dates ({shown}), in {mistake.domain}:"]
        lines += [f"  {shorten(entry.text, 200)} ({entry.source})" for entry in mistake.entries]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) or "No mistake is recorded on more than one date."


def report(figures: MemoryReport) -> str:
    decisions = figures.decisions
    domains = [
        [name, domain.lessons, domain.positive, domain.negative, domain.mixed, _share(domain.ratio)]
        for name, domain in figures.domains.items()
    ]
    blocks = [
        _growth(figures.growth),
        _table(["Domain", "Lessons", "Positive", "Negative", "Mixed", "Went well"], domains),
        f"Decision quality: {_share(decisions.quality)} ({decisions.good} good, "
        f"{decisions.bad} bad, {decisions.mixed} mixed, {decisions.neutral} unknown)",
        f"Repeated mistakes\n{mistakes(figures.mistakes)}",
        _weeks(figures.weeks),
    ]
    return "\n\n".join(filter(None, blocks))


def stats(figures: MemoryStats) -> str:
    span = f", from {figures.first_date} to {figures.last_date}" if figures.entries else ""
    score = "too little data" if figures.growth is None else f"{figures.growth} of 100"
    lines = [
        f"{entries(figures.entries)}{span}, in {figures.folder}",
        f"Categories:   {_counts(figures.categories)}",
        f"Domains:      {_counts(figures.domains)}",
        f"Sources:      {_counts(figures.sources)}",
        f"Distilled by: {_counts(figures.distilled_by)}",
        f"Growth:       {score}; `compound memory report` shows why",
    ]
    return "\n".join([*lines, "", _weeks(figures.weeks)])


def _growth(growth: Growth) -> str:
    if growth.score is None:
        return f"Growth: too little data. {growth.why_no_score}"
    parts = [
        [part.name, part.weight, f"{part.count:g} of {part.of}", _share(part.share)]
        for part in growth.parts
    ]
    scores = [point.score for point in growth.trend]
    trend = "Trend: too little data. It needs a score in two weeks."
    if len(scores) > 1:
        bars = "".join(_BARS[score * len(_BARS) // 101] for score in scores)
        trend = f"Trend: {scores[0]} {bars} {scores[-1]}, weekly from {growth.trend[0].date}"
    table = _table(["Part", "Weight", "Cases", "Share"], parts)
    return f"Growth: {growth.score} of 100, {growth.formula}\n{table}\n{trend}"


def _weeks(weeks: Sequence[Week]) -> str:
    if not weeks:
        return "No run here has had a task judged yet, so the journals prove nothing."
    rows = [
        [
            week.monday,
            week.tasks,
            _share(week.first_attempt_rate),
            _figure(week.attempts_per_task, "{:.1f}"),
            _cost_per_task(week),
            f"{week.merged} of {week.merged + week.closed}",
            _share(week.merge_rate),
        ]
        for week in weeks[-_WEEKS_SHOWN:]
    ]
    head = ["Week of", "Tasks", "First attempt", "Attempts each", "Cost each", "Merged", "Rate"]
    title = f"What the journals prove (a figure needs {FEWEST_FOR_A_FIGURE} cases)"
    return f"{title}\n{_table(head, rows)}"


def _cost_per_task(week: Week) -> str:
    if not week.priced_tasks:
        return "not reported"
    return _figure(
        week.cost_per_task, "${:.2f} (estimated)" if week.cost_is_estimate else "${:.2f}"
    )


def _figure(value: float | None, layout: str) -> str:
    return _TOO_FEW if value is None else layout.format(value)


def _share(value: float | None) -> str:
    return _figure(value, "{:.0%}")


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {number}" for name, number in counts.items() if number) or "none"


def _table(head: Sequence[str], body: Iterable[Sequence[object]]) -> str:
    rows = [head, *([str(cell) for cell in row] for row in body)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
    return "\n".join(lines) if rows[1:] else ""
