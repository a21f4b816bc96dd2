"""`memory`, and those of its commands that only read."""

import time
from datetime import date

import click

from orchestrator.cli.commands.memory_upkeep import distill, forget, rebuild, sync
from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import TakesAnyText, json_option
from orchestrator.system.errors import BadInput

_llm_option = click.option("--llm", is_flag=True, help="Add a model's synthesis.")
_CATEGORIES = ("lesson", "decision", "skill", "relationship", "fact")


@click.group(
    commands=[sync, distill, rebuild, forget], epilog='Example: compound memory search "flaky test"'
)
def memory() -> None:
    """What earlier runs learned.

    In a repository it is that project's memory, with the notes that were synced outside any.
    """


def _category(context: click.Context, option: click.Parameter, written: str | None) -> str | None:
    """CompoundMind's lists have plural names, and call a skill a skill_update."""
    name = written and written.lower().removesuffix("s").removesuffix("_update")
    if name and name not in _CATEGORIES:
        raise click.BadParameter(f"{written!r} is not one of {', '.join(_CATEGORIES)}.")
    return name


@memory.command(
    cls=TakesAnyText,
    epilog='Example: compound memory search "KeyError: user_id" --category lesson',
)
@click.argument("query", nargs=-1, required=True)
@click.option("--category", callback=_category, metavar="NAME", help=f"{', '.join(_CATEGORIES)}.")
@click.option("--domain", metavar="NAME", help="Such as coding or system.")
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=10, metavar="N", help="10 by default."
)
@click.option("--all-projects", is_flag=True, help="Look in every project's memory.")
@click.option("-v", "--verbose", is_flag=True, help="Show all that is known of each hit.")
@json_option
def search(
    query: tuple[str, ...], category: str | None, domain: str | None, limit: int,
    all_projects: bool, verbose: bool, as_json: bool,
) -> None:  # fmt: skip
    """Find entries, best first.

    Any text is a query. Put `--` before one that could be taken for an option.
    """
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory import search as searching
    from orchestrator.learning.memory.reports import entry_json
    from orchestrator.learning.memory.wording import hit_text

    with setting() as here:
        here.memory.sees_all_projects = all_projects
        here.hint_if_empty()
        among = searching.Among(category, domain and domain.strip().lower())
        found = searching.search(here.memory, " ".join(query), limit, among)
        if not found and among.domain and among.domain not in (held := here.memory.domains()):
            tell(f"No entry has that domain. There are: {', '.join(held) or 'none'}.")
    hits = [entry_json(hit.entry) | {"score": round(hit.score, 4)} for hit in found]
    if as_json:
        say_json(hits)
    else:
        say("\n".join(hit_text(hit, verbose) for hit in hits) or "Nothing matches.")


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
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory import briefs
    from orchestrator.learning.memory.entries import tidy
    from orchestrator.learning.memory.reports import entry_json
    from orchestrator.system.files import write_text
    from orchestrator.system.redaction import without_secrets
    from orchestrator.system.text import numbered, slug

    if not (task := tidy(without_secrets(" ".join(words)), 4000)):
        raise BadInput("The task is empty.", 'Say what it is: compound memory brief "Add a login"')
    with setting() as here:
        here.hint_if_empty()
        briefing = briefs.brief(here.memory, task)
        summary = (
            here.summary("brief", task=task, brief=briefing.text) if llm and briefing.text else None
        )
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
        listed = {name: list(map(entry_json, briefing.parts[name])) for name in parts}
        about = {"task": task, "domains": briefing.domains, "synthesis": summary}
        say_json(about | listed | {"text": text, "saved": path and str(path)})
    else:
        say(
            "\n".join(filter(None, [summary, *(e.text for e in briefing.entries)])) if raw else text
        )


@memory.command(epilog="Example: compound memory report")
@_llm_option
@json_option
def report(llm: bool, as_json: bool) -> None:
    """Show growth, mistakes and the weeks' figures."""
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory.reports import report_json
    from orchestrator.learning.memory.wording import report_text

    with setting() as here:
        here.hint_if_empty()
        figures = report_json(here.memory, here.weeks(), date.today())
        text = report_text(figures)
        summary = here.summary("growth", report=text) if llm else None
    if as_json:
        say_json(figures | {"synthesis": summary})
    else:
        say(f"{text}\n\nIn short: {summary}" if summary else text)


@memory.command(epilog="Example: compound memory mistakes --limit 3")
@click.option("--limit", type=click.IntRange(1), default=10, metavar="N", help="10 by default.")
@json_option
def mistakes(limit: int, as_json: bool) -> None:
    """List the mistakes that were made on more than one date."""
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory.mistakes import all_mistakes, repeated
    from orchestrator.learning.memory.reports import mistake_json
    from orchestrator.learning.memory.wording import mistakes_text

    with setting() as here:
        here.hint_if_empty()
        found = list(map(mistake_json, repeated(all_mistakes(here.memory))[:limit]))
    if as_json:
        say_json(found)
    else:
        say(mistakes_text(found))


@memory.command(epilog="Example: compound memory stats --json")
@json_option
def stats(as_json: bool) -> None:
    """Count what the memory holds."""
    from orchestrator.cli.commands.memory_setting import setting
    from orchestrator.learning.memory.reports import stats_json
    from orchestrator.learning.memory.wording import stats_text

    with setting() as here:
        figures = stats_json(here.memory, here.weeks(), date.today())
    if as_json:
        say_json(figures)
    else:
        say(stats_text(figures))
