"""`logs`."""

from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import say, say_json, this_repository
from orchestrator.cli.options import json_option

if TYPE_CHECKING:
    from orchestrator.cli.views.logbook import Chapter
    from orchestrator.state.journal import Journal, Journals

_MOST_RUNS_LISTED = 50


@click.command(epilog="Example: compound logs T-003 --attempt 1")
@click.argument("task", required=False)
@click.option("-f", "--follow", is_flag=True, help="Go on printing while the run is at work.")
@click.option("--attempt", type=click.IntRange(min=1), metavar="N", help="Only this one of TASK.")
@click.option("--run", metavar="RUN", help="Its name, date or branch, instead of the latest.")
@click.option("--list", "only_list", is_flag=True, help="One line for each attempt and phase.")
@click.option("--runs", is_flag=True, help="List the runs, newest first.")
@click.option("--raw", is_flag=True, help="Add all that the agent printed.")
@json_option
def logs(
    task: str | None, follow: bool, attempt: int | None, run: str | None, only_list: bool,
    runs: bool, raw: bool, as_json: bool,
) -> None:  # fmt: skip
    """Show each attempt's exact prompt, answer and check output.

    TASK is a task's id, or a phase: baseline, analyze, prd, tasks or recheck. Without it, all of
    the run is shown.
    """
    from orchestrator.cli.log_printer import follow_logs
    from orchestrator.cli.views.log_choice import choose_chapters, choose_run
    from orchestrator.state.journal import Journals

    if follow and (as_json or only_list or runs or attempt):
        raise click.UsageError("--follow does not go with --json, --list, --runs or --attempt.")
    if attempt and not task:
        raise click.UsageError("--attempt needs TASK.")
    project = this_repository()
    journals = Journals(project.state_dir)
    if runs:
        _show_runs(journals, as_json)
    elif follow and follow_logs(project, journals, run, task, raw):
        return
    elif (journal := choose_run(journals, run, task)) is None:
        _say_nothing_ran(as_json)
    else:
        _show(journal, choose_chapters(journal, task, attempt), only_list, raw, as_json)


def _say_nothing_ran(as_json: bool) -> None:
    if as_json:
        say_json({"run": None, "logs": []})
    else:
        say("Nothing has run in this repository yet.\nNext: compound run")


def _show(
    journal: "Journal", chapters: list["Chapter"], only_list: bool, raw: bool, as_json: bool
) -> None:
    from orchestrator.cli.log_printer import LogPrinter
    from orchestrator.cli.views.log_choice import run_line

    if as_json:
        listed = [chapter.to_json(with_texts=not only_list) for chapter in chapters]
        say_json({"run": journal.folder.name, "logs": listed})
        return
    say(f"Run {run_line(journal)}")
    if not chapters:
        say("There is nothing to show: it made no such attempt, or its logs were pruned.")
    elif only_list:
        say("\n".join(chapter.line() for chapter in chapters))
    else:
        LogPrinter(journal, raw).print_new(chapters)


def _show_runs(journals: "Journals", as_json: bool) -> None:
    from itertools import islice

    from orchestrator.cli.views.log_choice import run_line, run_to_json

    recent = islice(journals.newest_first(), _MOST_RUNS_LISTED)
    if as_json:
        say_json({"runs": [run_to_json(journal) for journal in recent]})
    elif lines := [run_line(journal) for journal in recent]:
        say("\n".join(lines))
    else:
        _say_nothing_ran(as_json)
