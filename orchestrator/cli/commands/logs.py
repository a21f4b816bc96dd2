"""`logs`: prints a run's logs, and follows them as they grow."""

import sys
import time
from collections.abc import Hashable, Sequence
from itertools import islice

import click

from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.options import json_option, this_repository
from orchestrator.cli.views.logs import (
    RAW_OUTPUT,
    LogChapter,
    LogFile,
    chapters_about,
    chapters_of,
    choose_chapters,
    choose_run,
    is_named,
    is_planned,
    run_line,
    run_to_json,
)
from orchestrator.cli.views.runs import live_journal
from orchestrator.core.text import count
from orchestrator.state.journal import RUNS_WITH_LOGS, Journal, Journals
from orchestrator.state.run_order import By
from orchestrator.state.times import clock
from orchestrator.system.errors import INTERRUPTED
from orchestrator.system.project import Project

_MOST_RUNS_LISTED = 50
_SECONDS_BETWEEN_LOOKS = 0.25


@click.command(epilog="Example: compound logs T-003 --attempt 1")
@click.argument("task", required=False)
@click.option("-f", "--follow", is_flag=True, help="Go on printing while the run is at work.")
@click.option("--attempt", type=click.IntRange(min=1), metavar="N", help="Only this one of TASK.")
@click.option("--run", metavar="RUN", help="Its name, date or branch, instead of the latest.")
@click.option("--list", "only_list", is_flag=True, help="One line for each attempt and phase.")
@click.option("--runs", is_flag=True, help="List the runs, newest first.")
@click.option("--all", "every", is_flag=True, help="With --runs: not only the latest 50.")
@click.option("--raw", is_flag=True, help="Add all that the agent printed.")
@json_option
def logs(
    task: str | None,
    follow: bool,
    attempt: int | None,
    run: str | None,
    only_list: bool,
    runs: bool,
    every: bool,
    raw: bool,
    as_json: bool,
) -> None:
    """Show each attempt's exact prompt, answer and check output.

    TASK is a task's id, or a phase: baseline, analyze, prd, tasks, review or recheck. Without it,
    all of the run is shown.
    """
    if follow and (as_json or only_list or runs or attempt):
        raise click.UsageError("--follow does not go with --json, --list, --runs or --attempt.")
    if attempt and not task:
        raise click.UsageError("--attempt needs TASK.")
    if every and not runs:
        raise click.UsageError("--all needs --runs.")
    project = this_repository()
    journals = Journals(project.state_dir)
    if runs:
        _show_runs(journals, every, as_json)
    elif follow and _follow(project, journals, run, task, raw):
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
    journal: Journal, chapters: list[LogChapter], only_list: bool, raw: bool, as_json: bool
) -> None:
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
        _LogPrinter(journal, raw).print_new(chapters)


def _show_runs(journals: Journals, every: bool, as_json: bool) -> None:
    recent = list(
        islice(journals.newest_first(By.LAST_START), None if every else _MOST_RUNS_LISTED)
    )
    if as_json:
        say_json({"runs": [run_to_json(journal) for journal in recent]})
    elif lines := [run_line(journal) for journal in recent]:
        say("\n".join(lines))
    else:
        _say_nothing_ran(as_json)
    if not every and (more := len(journals.folders()[_MOST_RUNS_LISTED:])):
        tell(f"And {count(more, 'older run')}. To list them: compound logs --runs --all")


class _LogPrinter:
    """Prints each part only once, so that it can be called again as the logs grow."""

    def __init__(self, journal: Journal, raw: bool, is_following: bool = False) -> None:
        self._journal = journal
        self._raw = raw
        self._is_following = is_following
        self._printed: set[Hashable] = set()
        self._place: tuple[str, str] = ("", "")

    def print_new(self, chapters: Sequence[LogChapter]) -> None:
        for chapter in chapters:
            prompts = [file for file in chapter.files if file.title == "Prompt"]
            self._print_files(chapter, prompts)
            # The steps of an agent that is a plain command would only repeat its answer.
            if self._is_following or self._has_streamed():
                for step in chapter.steps(self._journal):
                    self._print(chapter, "Steps", f"{clock(step.at)} {step.text}", step)
            self._print_files(chapter, [file for file in chapter.files if file not in prompts])
            if not chapter.files:
                self._print(chapter, "Logs", self._without_logs(chapter), None)
            if chapter.verdict:
                self._print(chapter, "Verdict", chapter.verdict, chapter.verdict)

    def _has_streamed(self) -> bool:
        started = self._journal.history.started
        return not started or started.tool != "command"

    def _print_files(self, chapter: LogChapter, files: Sequence[LogFile]) -> None:
        for file in files:
            is_wanted = self._raw or file.path.name != RAW_OUTPUT
            if is_wanted and (chapter.heading, file) not in self._printed:
                text = file.text().rstrip() or "(empty)"
                self._print(chapter, file.title, text + "\n" * file.is_check, file)

    def _without_logs(self, chapter: LogChapter) -> str:
        if self._journal.log_path("").exists():
            return "None yet." if self._is_following else "A later attempt's took their place."
        rejection = chapter.attempt.rejection if chapter.attempt else None
        kept = f"\n{rejection.output}" if rejection and rejection.output else ""
        return f"Pruned: only the latest {RUNS_WITH_LOGS} runs keep their logs.{kept}"

    def _print(self, chapter: LogChapter, part: str, text: str, key: Hashable) -> None:
        if (chapter.heading, key) in self._printed:
            return
        self._printed.add((chapter.heading, key))
        if self._place[0] != chapter.heading:
            say(f"\n==== {chapter.heading} ({clock(chapter.began)}) ====")
        if self._place != (chapter.heading, part):
            say(f"\n---- {part} ----")
        self._place = chapter.heading, part
        say(text)


def _follow(
    project: Project, journals: Journals, name: str | None, subject: str | None, raw: bool
) -> bool:
    """Until the run, or the one task, has ended. False if there is nothing to follow."""
    journal = live_journal(project, journals)
    if journal is None or (name and not is_named(journal, name)):
        return False
    try:
        while journal:
            _follow_one(project, journals, journal, subject, raw)
            journal = None if name or subject else live_journal(project, journals)
    except KeyboardInterrupt:  # Only the watching ends, so nothing is said of the run.
        sys.exit(INTERRUPTED)
    return True


def _follow_one(
    project: Project, journals: Journals, journal: Journal, subject: str | None, raw: bool
) -> None:
    say(f"Run {run_line(journal)}")
    printer = _LogPrinter(journal, raw, is_following=True)
    # With no subject it starts at what is under way. The rest is there without --follow.
    ended = [] if subject else chapters_of(journal)[:-1]
    past = {c.heading for c in ended if c.attempt is None or c.attempt.outcome != "unfinished"}
    while True:
        live = live_journal(project, journals)
        is_over = live is None or live.folder != journal.folder
        journal = Journal(journal.folder)
        if is_over or (journal.history.plan and subject and not is_planned(journal, subject)):
            is_over, chapters = True, choose_chapters(journal, subject, None)
        else:
            chapters = chapters_about(chapters_of(journal), subject)
        printer.print_new([chapter for chapter in chapters if chapter.heading not in past])
        if is_over or (subject and chapters and _has_ended(journal, chapters[-1].subject)):
            return
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _has_ended(journal: Journal, task_id: str) -> bool:
    record = journal.history.tasks.get(task_id)
    return bool(record and (record.landed or record.blocked))
