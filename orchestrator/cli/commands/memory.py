"""`memory` and its commands."""

import sys
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from orchestrator.cli.commands import memory_text
from orchestrator.cli.commands.memory_context import memory_context
from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import FILE, TakesAnyText, json_option
from orchestrator.core.text import count
from orchestrator.learning.memory import briefs
from orchestrator.learning.memory import search as searching
from orchestrator.learning.memory.entries import CATEGORIES, tidy
from orchestrator.learning.memory.forgetting import entries_named, record_forgotten, unsync
from orchestrator.learning.memory.reports import (
    MemoryReport,
    MemoryStats,
    all_mistakes,
    memory_report,
    memory_stats,
    repeated,
)
from orchestrator.learning.memory.sources import own_files
from orchestrator.learning.memory.sync import MemorySync
from orchestrator.system.dates import day_in
from orchestrator.system.errors import BadInput
from orchestrator.system.files import expand_home, write_text
from orchestrator.system.redaction import without_secrets
from orchestrator.system.text import numbered, slug

_llm_option = click.option("--llm", is_flag=True, help="Add a model's synthesis.")
_SYNC_OPTIONS = (
    click.argument("paths", nargs=-1, type=FILE, metavar="[PATH]..."),
    click.option("--memory-dir", type=FILE, metavar="FOLDER", help="The same as a PATH."),
    click.option("--since", metavar="DATE", help="Only files of this date or later."),
    click.option("--force", is_flag=True, help="Distil unchanged files again."),
    click.option("--no-llm", is_flag=True, help="Use plain rules, and send nothing to a model."),
    json_option,
)


@click.group(epilog='Example: compound memory search "flaky test"')
def memory() -> None:
    """What earlier runs learned.

    In a repository it is that project's memory, with the notes that were synced outside any.
    """


def _category(context: click.Context, option: click.Parameter, written: str | None) -> str | None:
    """CompoundMind's lists have plural names, and call a skill a skill_update."""
    name = written and written.lower().removesuffix("s").removesuffix("_update")
    if name and name not in CATEGORIES:
        raise click.BadParameter(f"{written!r} is not one of {', '.join(CATEGORIES)}.")
    return name


@memory.command(
    cls=TakesAnyText,
    epilog='Example: compound memory search "KeyError: user_id" --category lesson',
)
@click.argument("query", nargs=-1, required=True)
@click.option("--category", callback=_category, metavar="NAME", help=f"{', '.join(CATEGORIES)}.")
@click.option("--domain", metavar="NAME", help="Such as coding or system.")
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=10, metavar="N", help="10 by default."
)
@click.option("--all-projects", is_flag=True, help="Look in every project's memory.")
@click.option("-v", "--verbose", is_flag=True, help="Show all that is known of each hit.")
@json_option
def search(
    query: tuple[str, ...],
    category: str | None,
    domain: str | None,
    limit: int,
    all_projects: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Find entries, best first.

    Any text is a query. Put `--` before one that could be taken for an option.
    """
    with memory_context() as here:
        here.memory.sees_all_projects = all_projects
        here.hint_if_empty()
        among = searching.SearchFilter(category, domain and domain.strip().lower())
        found = searching.search(here.memory, " ".join(query), limit, among)
        if not found and among.domain and among.domain not in (held := here.memory.domains()):
            tell(f"No entry has that domain. There are: {', '.join(held) or 'none'}.")
    if as_json:
        say_json([to_builtins(hit.entry) | {"score": round(hit.score, 4)} for hit in found])
    else:
        say("\n".join(memory_text.hit(hit, verbose) for hit in found) or "Nothing matches.")


@memory.command(
    cls=TakesAnyText, epilog='Example: compound memory brief "Add a gift message to orders"'
)
@click.argument("words", nargs=-1, required=True, metavar="TASK")
@click.option("--raw", is_flag=True, help="Only the entries' texts, one a line.")
@click.option("--no-save", is_flag=True, help="Keep no copy in the memory's folder.")
@_llm_option
@json_option
def brief(words: tuple[str, ...], raw: bool, no_save: bool, llm: bool, as_json: bool) -> None:
    """Give the lessons, past failures and facts for a task."""
    if not (task := tidy(without_secrets(" ".join(words)), 4000)):
        raise BadInput("The task is empty.", 'Say what it is: compound memory brief "Add a login"')
    with memory_context() as here:
        here.hint_if_empty()
        briefing = briefs.brief(here.memory, task)
        is_asked = llm and briefing.text
        summary = here.summary("brief", task=task, brief=briefing.text) if is_asked else None
    blocks = [
        f"Brief for: {tidy(task, 200)}\nDomains: {', '.join(briefing.domains)}",
        summary and f"In short: {summary}",
        briefing.text or "Nothing in the memory bears on this task.",
    ]
    text, path = "\n\n".join(filter(None, blocks)), None
    if not no_save:
        names = numbered(f"{time.strftime('%Y-%m-%d')}-{slug(task)}")
        paths = (here.memory.archive.folder / "briefs" / f"{name}.md" for name in names)
        write_text(path := next(free for free in paths if not free.exists()), f"{text}\n")
        tell(f"Saved as {path}")
    if as_json:
        parts = ("lessons", "failures", "decisions", "facts")
        listed = {name: to_builtins(briefing.parts[name]) for name in parts}
        about = {"task": task, "domains": briefing.domains, "synthesis": summary}
        say_json(about | listed | {"text": text, "saved": path and str(path)})
    elif raw:
        say("\n".join(filter(None, [summary, *(entry.text for entry in briefing.entries)])))
    else:
        say(text)


@memory.command(epilog="Example: compound memory report")
@_llm_option
@json_option
def report(llm: bool, as_json: bool) -> None:
    """Show growth, mistakes and the weeks' figures."""
    with memory_context() as here:
        here.hint_if_empty()
        figures = memory_report(here.memory, here.weeks(), date.today())
        text = memory_text.report(figures)
        summary = here.summary("growth", report=text) if llm else None
    if as_json:
        say_json(_figures_json(figures) | {"synthesis": summary})
    else:
        say(f"{text}\n\nIn short: {summary}" if summary else text)


@memory.command(epilog="Example: compound memory mistakes --limit 3")
@click.option("--limit", type=click.IntRange(1), default=10, metavar="N", help="10 by default.")
@json_option
def mistakes(limit: int, as_json: bool) -> None:
    """List the mistakes that were made on more than one date."""
    with memory_context() as here:
        here.hint_if_empty()
        found = repeated(all_mistakes(here.memory))[:limit]
    if as_json:
        say_json(to_builtins(found))
    else:
        say(memory_text.mistakes(found))


@memory.command(epilog="Example: compound memory stats --json")
@json_option
def stats(as_json: bool) -> None:
    """Count what the memory holds."""
    with memory_context() as here:
        figures = memory_stats(here.memory, here.weeks(), date.today())
    if as_json:
        say_json(_figures_json(figures))
    else:
        say(memory_text.stats(figures))


def _figures_json(figures: MemoryReport | MemoryStats) -> dict[str, object]:
    return {**to_builtins(figures), "weeks": [week.to_json() for week in figures.weeks]}


def _sync_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SYNC_OPTIONS):
        command = option(command)
    return command


@memory.command(epilog="Example: compound memory sync ~/notes")
@_sync_options
def sync(**options: Any) -> None:
    """Distil what is new in progress logs, journals and notes.

    A PATH is a folder of Markdown notes, a file, or CompoundMind's experiences. With none, it reads
    this project's logs and journals, and the paths that were synced here before.
    """
    _sync(**options)


@memory.command(epilog="Example: compound memory distill ~/notes --since 2026-01-01 --limit 20")
@_sync_options
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Distil at most N files.")
def distill(**options: Any) -> None:
    """Do what `sync` does, for at most --limit files."""
    _sync(**options)


def _sync(
    paths: tuple[Path, ...],
    memory_dir: Path | None,
    since: str | None,
    force: bool,
    no_llm: bool,
    as_json: bool,
    limit: int | None = None,
) -> None:
    if since and not day_in(since):
        raise BadInput(f'--since "{since}" is not a clear date.', "Write it like 2026-01-31.")
    named = [expand_home(path) for path in (*paths, memory_dir) if path]
    with memory_context() as here:
        work = MemorySync(here.memory, tell, None if no_llm else here.asker("distill"), force)
        result = work.paths(here.project, named, day_in(since or ""), limit)
    for line in (*result.skipped, *memory_text.sync_advice(result)):
        tell(line)
    if as_json:
        say_json(to_builtins(result))
    else:
        say(memory_text.sync_result(result))
    if result.skipped:
        sys.exit(BadInput.exit_status if len(result.skipped) == result.files else 1)


@memory.command(epilog="Example: compound memory rebuild")
@json_option
def rebuild(as_json: bool) -> None:
    """Make the index again, without a model.

    It is made from what was distilled before, and then from this project's logs and journals. What
    was forgotten stays forgotten.
    """
    tell("Rebuilding the index")
    with memory_context(anew=True) as here:
        if project := here.project:
            for problem in MemorySync(here.memory, tell).files(own_files(project)).skipped:
                tell(problem)
        total = len(here.memory.entries())
    if as_json:
        say_json({"entries": total})
    else:
        say(f"The index is rebuilt, with {memory_text.entries(total)} for this place.")


@memory.command(epilog="Example: compound memory forget 3f9a1c0b77de")
@click.argument("names", nargs=-1, metavar="ID...")
@click.option("--from", "path", type=FILE, help="Instead, take back the sync of a file or folder.")
@json_option
def forget(names: tuple[str, ...], path: Path | None, as_json: bool) -> None:
    """Remove a wrong entry for good.

    Name it by the id that `search` shows, or by its whole text in quotes. No sync or rebuild brings
    it back. Commit the forgotten.txt that it writes, and that holds on other machines too.
    """
    if bool(names) == bool(path):
        raise click.UsageError("Give either an entry's id or --from PATH.")
    if path:
        _unsync(expand_home(path).resolve(), as_json)
        return
    with memory_context() as here:
        entries = list(dict.fromkeys(e for name in names for e in entries_named(here.memory, name)))
        fingerprints = {each for entry in entries for each in here.memory.forget(entry)}
    if project := here.project:
        path = record_forgotten(project, fingerprints)
        how = "add it with `git add -f`, and commit it" if project.ignores(path) else "commit it"
        if project.relative(path):
            tell(f"{project.display(path)} records that. To have it hold on other machines, {how}.")
    if as_json:
        say_json({"forgotten": to_builtins(entries)})
    else:
        say("\n".join(f"Forgot {entry.id}: {entry.text}" for entry in entries))


def _unsync(path: Path, as_json: bool) -> None:
    with memory_context() as here:
        files = unsync(here.memory, path, here.project.root if here.project else None)
    if as_json:
        say_json({"files": files})
    else:
        say(f"Dropped what came from {count(files, 'file')}. A later sync can read it anew.")
