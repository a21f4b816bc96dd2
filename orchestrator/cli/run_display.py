"""Shows this process's own run: its progress, and what it got done if it is cut short."""

import os
import shlex
import sys
import textwrap
import time
from contextlib import suppress
from itertools import pairwise

import click

from orchestrator.cli.console import Terminal, this_terminal
from orchestrator.cli.views.live_view import LiveView
from orchestrator.cli.views.progress import progress_line
from orchestrator.cli.views.runs import own_journal
from orchestrator.cli.views.status import run_status_of
from orchestrator.cli.views.summary import plan_lines
from orchestrator.state.events import Ended, Event, Planned, Started
from orchestrator.state.journal import Journals
from orchestrator.system.errors import CompoundError
from orchestrator.system.project import Project

_RETRY_OPTIONS = ("--retry", "--hint", "--branch")


def journals_of(project: Project) -> Journals:
    """The project's journals. Whatever is recorded in them is shown as progress."""
    return Journals(project.state_dir, RunDisplay(project, this_terminal()).show)


class RunDisplay:
    def __init__(self, project: Project, terminal: Terminal) -> None:
        self._project = project
        self._terminal = terminal
        self._is_running = False
        self._view: LiveView | None = None

    def show(self, event: Event) -> None:
        if isinstance(event, Started):
            if event.command in ("memory", "doctor"):  # They only ask the agent questions.
                return
            self._start()
        if line := progress_line(event):
            self._terminal.tell(line)
        if isinstance(event, Ended):
            self.close()
        elif view := self._view:
            view.changed()

    def _start(self) -> None:
        self._terminal.show_run(self)
        self._is_running = True
        if self._view is None and _is_in_the_foreground():
            self._view = LiveView(self._project)

    def tell(self, text: str) -> None:
        """During the run, each line starts with its time."""
        stamp = time.strftime("%H:%M:%S ") if self._is_running else ""
        if view := self._view:
            view.print(stamp, text)
        else:
            click.echo(textwrap.indent(text, stamp), err=True)

    def close(self) -> None:
        view, self._view, self._is_running = self._view, None, False
        if view:
            view.close()

    def what_was_done(self) -> list[str]:
        with suppress(CompoundError, OSError):  # What stopped the run may stop this too.
            journal = own_journal(Journals(self._project.state_dir))
            if journal and (run_status := run_status_of(self._project, journal)):
                return plan_lines(run_status)
            if journal and journal.history.command == "run":
                return ["No task was started."]
        return []

    def command_to_resume(self) -> str:
        command = sys.argv[1:2]
        if command == ["demo"]:  # Typed again, it would make a new example.
            return f"cd {shlex.quote(str(self._project.root))} && compound run"
        # The journal has recorded the retry and its hint, so they are not given again.
        words = [
            word
            for before, word in pairwise(sys.argv)
            if before not in _RETRY_OPTIONS and word.partition("=")[0] not in _RETRY_OPTIONS
        ]
        if words != sys.argv[1:]:
            if (plan := self._own_plan()) is None:
                return shlex.join(["compound", *sys.argv[1:]])
            if command == ["loop"] and plan.origin == "run":
                words = ["run", "--no-pr"]
            words += ["--branch", plan.branch]
        return shlex.join(["compound", *words])

    def _own_plan(self) -> Planned | None:
        with suppress(CompoundError, OSError):
            journal = own_journal(Journals(self._project.state_dir))
            return journal.history.plan if journal else None
        return None


def _is_in_the_foreground() -> bool:
    """Of a terminal that can redraw. A job in the background would draw over its shell's prompt."""
    if not sys.stderr.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        return False
    with suppress(OSError):  # It is not our controlling terminal, so no shell shares it.
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return True
