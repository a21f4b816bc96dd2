"""Prints a run's logs, each part once, so that it can be asked again as they grow."""

import sys
import time
from collections.abc import Hashable, Sequence

from orchestrator.cli import INTERRUPTED
from orchestrator.cli.console import say
from orchestrator.cli.views.log_choice import choose_chapters, is_named, is_planned, run_line
from orchestrator.cli.views.logbook import RAW_OUTPUT, Chapter, Page, about, chapters_of
from orchestrator.cli.views.runs import live_journal
from orchestrator.cli.views.times import clock
from orchestrator.state.journal import RUNS_WITH_LOGS, Journal, Journals
from orchestrator.system.project import Project

_SECONDS_BETWEEN_LOOKS = 0.25


class LogPrinter:
    def __init__(self, journal: Journal, raw: bool, is_following: bool = False) -> None:
        self._journal = journal
        self._raw = raw
        self._is_following = is_following
        self._printed: set[Hashable] = set()
        self._place: tuple[str, str] = ("", "")

    def print_new(self, chapters: Sequence[Chapter]) -> None:
        for chapter in chapters:
            prompts = [page for page in chapter.pages if page.title == "Prompt"]
            self._print_pages(chapter, prompts)
            # Of an agent that is a plain command, the steps are the lines of its answer.
            if self._is_following or self._has_streamed():
                for step in chapter.steps(self._journal):
                    self._print(chapter, "Steps", f"{clock(step.at)} {step.text}", step)
            self._print_pages(chapter, [page for page in chapter.pages if page not in prompts])
            if not chapter.pages:
                self._print(chapter, "Logs", self._without_logs(chapter), None)
            if chapter.verdict:
                self._print(chapter, "Verdict", chapter.verdict, chapter.verdict)

    def _has_streamed(self) -> bool:
        started = self._journal.history.started
        return not started or started.tool != "command"

    def _print_pages(self, chapter: Chapter, pages: Sequence[Page]) -> None:
        for page in pages:
            is_wanted = self._raw or page.path.name != RAW_OUTPUT
            if is_wanted and (chapter.heading, page) not in self._printed:
                text = page.text().rstrip() or "(empty)"
                self._print(chapter, page.title, text + "\n" * page.is_check, page)

    def _without_logs(self, chapter: Chapter) -> str:
        if self._journal.log_path("").exists():
            return "None yet." if self._is_following else "A later attempt's took their place."
        rejection = chapter.attempt.rejection if chapter.attempt else None
        kept = f"\n{rejection.output}" if rejection and rejection.output else ""
        return f"Pruned: only the latest {RUNS_WITH_LOGS} runs keep their logs.{kept}"

    def _print(self, chapter: Chapter, part: str, text: str, key: Hashable) -> None:
        if (chapter.heading, key) in self._printed:
            return
        self._printed.add((chapter.heading, key))
        if self._place[0] != chapter.heading:
            say(f"\n==== {chapter.heading} ({clock(chapter.began)}) ====")
        if self._place != (chapter.heading, part):
            say(f"\n---- {part} ----")
        self._place = chapter.heading, part
        say(text)


def follow_logs(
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
    except KeyboardInterrupt:  # It is only the watching that ends.
        sys.exit(INTERRUPTED)
    return True


def _follow_one(
    project: Project, journals: Journals, journal: Journal, subject: str | None, raw: bool
) -> None:
    say(f"Run {run_line(journal)}")
    printer = LogPrinter(journal, raw, is_following=True)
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
            chapters = about(chapters_of(journal), subject)
        printer.print_new([chapter for chapter in chapters if chapter.heading not in past])
        if is_over or (subject and chapters and _has_ended(journal, chapters[-1].subject)):
            return
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _has_ended(journal: Journal, task_id: str) -> bool:
    record = journal.history.tasks.get(task_id)
    return bool(record and (record.landed or record.blocked))
