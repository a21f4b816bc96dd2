"""Results go to stdout and progress to stderr, without secrets or control characters."""

import json
import logging
import os
import re
import shutil
import sys
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from orchestrator.core.text import printable
from orchestrator.state.events import Ended, Started
from orchestrator.system.redaction import redact_output

if TYPE_CHECKING:
    from orchestrator.cli.live_view import LiveView
    from orchestrator.state.events import Event
    from orchestrator.state.journal import Journals
    from orchestrator.system.project import Project

_COMMAND = re.compile(r"(?:Next|To [a-z ]+|The pull request's text): ")
_COLUMNS = re.compile(r".*  (?:Fix: |- )?|\w+: ")


@dataclass
class _Watched:
    """What this process has to show of its own run."""

    project: "Project | None" = None
    """Known once a run has started."""
    is_running: bool = False
    has_shown_results: bool = False
    view: "LiveView | None" = None


_watched = _Watched()


def safe(text: str, encoding: str) -> str:
    return printable(redact_output(text)).encode(encoding, "replace").decode(encoding)


def say(text: str) -> None:
    _stop_watching()
    _watched.has_shown_results = True
    click.echo(safe(text, sys.stdout.encoding))


def say_in_columns(text: str) -> None:
    """In a terminal, a line that is too long goes on under its last column."""
    say(_fitted(text, sys.stdout))


def _fitted(text: str, stream: TextIO) -> str:
    lines = redact_output(text).split("\n")
    if stream.isatty():
        lines = [_wrapped(line, shutil.get_terminal_size().columns) for line in lines]
    return "\n".join(lines)


def _wrapped(line: str, width: int) -> str:
    if len(line) <= width or _COMMAND.match(line):  # It must stay one line, to be copied.
        return line
    columns = _COLUMNS.match(line[: width // 2])
    hanging = " " * (columns.end() if columns else 2)
    return textwrap.fill(
        line, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )


def say_json(value: object) -> None:
    _stop_watching()
    click.echo(redact_output(json.dumps(value, indent=2)))


def tell(text: str) -> None:
    """During a run, each line has its time."""
    text, stamp = safe(text, sys.stderr.encoding), time.strftime("%H:%M:%S ")
    with suppress(OSError):  # A closed terminal or pipe must not end the night's work.
        if view := _watched.view:
            view.print(stamp, text)
        else:
            click.echo(textwrap.indent(text, stamp * _watched.is_running), err=True)


class _Warnings(logging.Handler):
    """Tells what the lower layers log, and each warning only once."""

    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._told:
            self._told.add(text)
            tell(text)


_log = logging.getLogger("orchestrator")
_log.addHandler(_Warnings())
_log.propagate = False  # A handler that some library installs would print them unmasked.


def tell_why_it_stopped(text: str) -> None:
    """For an error or an interruption. If a run had started, it also says what that got done."""
    _stop_watching()
    if (project := _watched.project) is None:
        tell(text)
        return
    from orchestrator.cli.last_words import going_on, what_was_done

    done = [] if _watched.has_shown_results else what_was_done(project)
    done = [_fitted(line, sys.stderr) for line in done]
    tell("\n".join([*done, text, f"Next: {going_on(text, project)}"]))


def this_project(tool: str | None = None, jobs: int | None = None) -> "Project":
    from orchestrator.system.project import open_project

    project = open_project(Path.cwd(), tell)
    config = project.config
    config = replace(config, tool=tool or config.tool, jobs=jobs or config.jobs)
    return replace(project, config=config)


def this_repository() -> "Project":
    """A broken config must not keep a run or a job from being seen, ended or recorded as failed."""
    from orchestrator.system.project import open_project

    return open_project(Path.cwd(), tell, needs_config=False)


def journals_of(project: "Project") -> "Journals":
    """Their events are shown as progress."""
    from orchestrator.state.journal import Journals

    if context := click.get_current_context(silent=True):
        context.call_on_close(_stop_watching)
    return Journals(project.state_dir, lambda event: _show_progress(project, event))


def _show_progress(project: "Project", event: "Event") -> None:
    from orchestrator.cli.views.progress import progress_line

    if isinstance(event, Started):
        if event.command == "memory":  # A question to the agent, which is no run to watch.
            return
        _start_watching(project)
    if line := progress_line(event):
        tell(line)
    if isinstance(event, Ended):
        _stop_watching()
    elif view := _watched.view:
        view.changed()


def _start_watching(project: "Project") -> None:
    _watched.project, _watched.is_running, _watched.has_shown_results = project, True, False
    if _watched.view is None and _has_the_terminal():
        from orchestrator.cli.live_view import LiveView

        _watched.view = LiveView(project, lambda text: safe(text, sys.stderr.encoding))


def _stop_watching() -> None:
    view, _watched.view, _watched.is_running = _watched.view, None, False
    if view:
        view.close()


def _has_the_terminal() -> bool:
    """A job in the background would draw over its shell's prompt."""
    if not sys.stderr.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        return False
    with suppress(OSError):  # It is not our controlling terminal, so no shell shares it.
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return True
