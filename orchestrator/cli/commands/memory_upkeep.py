"""`memory sync`, `distill`, `rebuild` and `forget`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import FILE, json_option
from orchestrator.system.errors import BadInput
from orchestrator.system.files import expand_home

if TYPE_CHECKING:
    from orchestrator.learning.memory.sync import Synced

_SYNC_OPTIONS = (
    click.argument("paths", nargs=-1, type=FILE, metavar="[PATH]..."),
    click.option("--memory-dir", type=FILE, metavar="FOLDER", help="The same as a PATH."),
    click.option("--since", metavar="DATE", help="Only files of this date or later."),
    click.option("--force", is_flag=True, help="Distil unchanged files again."),
    click.option("--no-llm", is_flag=True, help="Use plain rules, and send nothing to a model."),
    json_option,
)


def _sync_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SYNC_OPTIONS):
        command = option(command)
    return command


@click.command(epilog="Example: compound memory sync ~/notes")
@_sync_options
def sync(**options: Any) -> None:
    """Distil what is new in progress logs, journals and notes.

    A PATH is a folder of Markdown notes, a file, or CompoundMind's experiences. With none, it reads
    this project's logs and journals, and the paths that were synced here before.
    """
    _sync(**options)


@click.command(epilog="Example: compound memory distill ~/notes --since 2026-01-01 --limit 20")
@_sync_options
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Distil at most N files.")
def distill(**options: Any) -> None:
    """Sync, a few files at a time if you like."""
    _sync(**options)


def _sync(
    paths: tuple[Path, ...], memory_dir: Path | None, since: str | None, force: bool, no_llm: bool,
    as_json: bool, limit: int | None = None,
) -> None:  # fmt: skip
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory.distiller import Distiller
    from orchestrator.learning.memory.sync import Sync
    from orchestrator.learning.memory.upkeep import sync_paths
    from orchestrator.system.dates import day_in

    if since and not day_in(since):
        raise BadInput(f'--since "{since}" is not a clear date.', "Write it like 2026-01-31.")
    named = [expand_home(path) for path in (*paths, memory_dir) if path]
    with setting() as here:
        distiller = Distiller(here.memory, tell, None if no_llm else here.asker("distill"), force)
        work = Sync(here.memory, distiller)
        synced = sync_paths(here.memory, work, here.project, named, day_in(since or ""), limit)
    _show(synced, as_json)
    if synced.skipped:
        sys.exit(BadInput.exit_status if len(synced.skipped) == synced.files else 1)


def _show(synced: "Synced", as_json: bool) -> None:
    from orchestrator.learning.memory.wording import synced_advice, synced_text

    for line in (*synced.skipped, *synced_advice(synced)):
        tell(line)
    if as_json:
        say_json(vars(synced))
    else:
        say(synced_text(synced))


@click.command(epilog="Example: compound memory rebuild")
@json_option
def rebuild(as_json: bool) -> None:
    """Make the index again, without a model.

    It is made from what was distilled before, and then from this project's logs and journals. What
    was forgotten stays forgotten.
    """
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory.distiller import Distiller
    from orchestrator.learning.memory.own_logs import own_documents
    from orchestrator.learning.memory.sync import Sync
    from orchestrator.learning.memory.wording import entries

    tell("Rebuilding the index")
    with setting(anew=True) as here:
        if project := here.project:
            work = Sync(here.memory, Distiller(here.memory, tell))
            for problem in work.update(own_documents(project)).skipped:
                tell(problem)
        total = len(here.memory.known())
    if as_json:
        say_json({"entries": total})
    else:
        say(f"The index is rebuilt, with {entries(total)} for this place.")


@click.command(epilog="Example: compound memory forget 3f9a1c0b77de")
@click.argument("names", nargs=-1, metavar="ID...")
@click.option("--from", "path", type=FILE, help="Instead, take back the sync of a file or folder.")
@json_option
def forget(names: tuple[str, ...], path: Path | None, as_json: bool) -> None:
    """Remove a wrong entry for good.

    Name it by the id that `search` shows, or by its whole text in quotes. No sync or rebuild brings
    it back. Commit the forgotten.txt that it writes, and that holds on other machines too.
    """
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory.forgotten import record_forgotten
    from orchestrator.learning.memory.reports import entry_json
    from orchestrator.learning.memory.upkeep import entries_named

    if bool(names) == bool(path):
        raise click.UsageError("Give either an entry's id or --from PATH.")
    if path:
        _unsync(expand_home(path).resolve(), as_json)
        return
    with setting() as here:
        entries = list(dict.fromkeys(e for name in names for e in entries_named(here.memory, name)))
        fingerprints = {each for entry in entries for each in here.memory.forget(entry)}
    if project := here.project:
        path = record_forgotten(project, fingerprints)
        how = "add it with `git add -f`, and commit it" if project.ignores(path) else "commit it"
        if project.relative(path):
            tell(f"{project.display(path)} records that. To have it hold on other machines, {how}.")
    if as_json:
        say_json({"forgotten": list(map(entry_json, entries))})
    else:
        say("\n".join(f"Forgot {entry.id}: {entry.text}" for entry in entries))


def _unsync(path: Path, as_json: bool) -> None:
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.core.text import count
    from orchestrator.learning.memory.upkeep import unsync

    with setting() as here:
        files = unsync(here.memory, path, here.project.root if here.project else None)
    if as_json:
        say_json({"files": files})
    else:
        say(f"Dropped what came from {count(files, 'file')}. A later sync can read it anew.")
