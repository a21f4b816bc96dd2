"""Puts the memory's JSON into words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from orchestrator.core.text import count, one_line, shorten
from orchestrator.learning.memory.reports import Json
from orchestrator.learning.memory.sync import Synced
from orchestrator.state.weeks import FEWEST_FOR_A_FIGURE

_BARS = "▁▂▃▄▅▆▇█"
_TOO_FEW = "too few"
_WEEKS_SHOWN = 12
_DATES_SHOWN = 8


def entries(number: int) -> str:
    return f"{number} {'entry' if number == 1 else 'entries'}"


def synced_text(synced: Synced) -> str:
    text = (
        f"{count(synced.files, 'file')}: {synced.distilled} distilled, {synced.unchanged} unchanged"
    )
    more = {"skipped": len(synced.skipped), "left for later": synced.left, "gone": synced.removed}
    text += "".join(f", {number} {what}" for what, number in more.items() if number)
    return text + "." + "".join(f" {entries(n)} by {by}." for by, n in synced.entries.items() if n)


def synced_advice(synced: Synced) -> Iterator[str]:
    if not synced.files:
        yield "It reads *.md, progress logs and CompoundMind's experiences, and found none to read."
    if synced.barren:
        yield (
            f"{count(synced.barren, 'file')} gave no entry. Plain rules take what is listed under "
            "a heading such as Lessons, Mistakes, Decisions or Facts."
        )


def hit_text(hit: Json, verbose: bool) -> str:
    times = f", {hit['count']} times" if hit["count"] > 1 else ""
    kind = ("negative " if hit["outcome"] == "negative" else "") + hit["category"]
    lines = [
        hit["text"] if verbose else shorten(hit["text"], 300),
        f"  {hit['id']}  {kind}, {hit['date']}{times}, {one_line(hit['source'])}",
    ]
    if verbose:
        lines.append(
            f"  score {hit['score']:.2f}, {hit['domain']}, {hit['outcome']}, importance "
            f"{hit['importance']}, behind {count(hit['merges'], 'merge')}, by {hit['distilled_by']}"
        )
        lines += [f"  {line}" for line in hit["detail"].splitlines()]
    return "\n".join(lines)


def mistakes_text(mistakes: Sequence[Json]) -> str:
    blocks = []
    for mistake in mistakes:
        dates = mistake["dates"]
        shown = ("…, " if dates[_DATES_SHOWN:] else "") + ", ".join(dates[-_DATES_SHOWN:])
        lines = [f"On {len(dates)} dates ({shown}), in {mistake['domain']}:"]
        lines += [f"  {shorten(e['text'], 200)} ({e['source']})" for e in mistake["entries"]]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) or "No mistake is recorded on more than one date."


def report_text(report: Json) -> str:
    decisions = report["decisions"]
    domains = [
        [
            name,
            *(of[key] for key in ("lessons", "positive", "negative", "mixed")),
            _share(of["ratio"]),
        ]
        for name, of in report["domains"].items()
    ]
    blocks = [
        _growth_text(report["growth"]),
        _table(["Domain", "Lessons", "Positive", "Negative", "Mixed", "Went well"], domains),
        f"Decision quality: {_share(decisions['quality'])} ({decisions['good']} good, "
        f"{decisions['bad']} bad, {decisions['mixed']} mixed, {decisions['neutral']} unknown)",
        f"Repeated mistakes\n{mistakes_text(report['mistakes'])}",
        _weeks_text(report["weeks"]),
    ]
    return "\n\n".join(filter(None, blocks))


def stats_text(stats: Json) -> str:
    span = f", from {stats['first_date']} to {stats['last_date']}" if stats["entries"] else ""
    score = "too little data" if stats["growth"] is None else f"{stats['growth']} of 100"
    lines = [
        f"{entries(stats['entries'])}{span}, in {stats['folder']}",
        f"Categories:   {_counts(stats['categories'])}",
        f"Domains:      {_counts(stats['domains'])}",
        f"Sources:      {_counts(stats['sources'])}",
        f"Distilled by: {_counts(stats['distilled_by'])}",
        f"Growth:       {score}; `compound memory report` shows why",
    ]
    return "\n".join([*lines, "", _weeks_text(stats["weeks"])])


def _growth_text(growth: Json) -> str:
    if growth["score"] is None:
        return f"Growth: too little data. {growth['why_no_score']}"
    parts = [
        [part["name"], part["weight"], f"{part['count']:g} of {part['of']}", _share(part["share"])]
        for part in growth["parts"]
    ]
    scores = [point["score"] for point in growth["trend"]]
    drawn = "Trend: too little data. It needs a score in two weeks."
    if len(scores) > 1:
        bars = "".join(_BARS[score * len(_BARS) // 101] for score in scores)
        drawn = f"Trend: {scores[0]} {bars} {scores[-1]}, weekly from {growth['trend'][0]['date']}"
    table = _table(["Part", "Weight", "Cases", "Share"], parts)
    return f"Growth: {growth['score']} of 100, {growth['formula']}\n{table}\n{drawn}"


def _weeks_text(weeks: Sequence[Json]) -> str:
    if not weeks:
        return "No run here has had a task judged yet, so the journals prove nothing."
    rows = [
        [
            week["monday"],
            week["tasks"],
            _share(week["first_attempt_rate"]),
            _figure(week["attempts_per_task"], "{:.1f}"),
            "not reported"
            if week["cost_usd"] is None
            else _figure(
                week["cost_per_task"], "${:.2f}" + " (estimated)" * week["cost_is_estimate"]
            ),
            f"{week['merged']} of {week['merged'] + week['closed']}",
            _share(week["merge_rate"]),
        ]
        for week in weeks[-_WEEKS_SHOWN:]
    ]
    head = ["Week of", "Tasks", "First attempt", "Attempts each", "Cost each", "Merged", "Rate"]
    title = f"What the journals prove (a figure needs {FEWEST_FOR_A_FIGURE} cases)"
    return f"{title}\n{_table(head, rows)}"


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
