"""Results go to stdout and progress to stderr, without secrets or control characters."""

import json
import logging
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol, TextIO

import click

from orchestrator.core.text import printable
from orchestrator.system.errors import CompoundError
from orchestrator.system.redaction import redact_output

_COMMAND = re.compile(r"(?:Next|To [a-z ]+|The pull request's text): ")
_COLUMNS = re.compile(r".*  (?:Fix: |- )?|\w+: ")


class Display(Protocol):
    """Takes over stderr once a run has started."""

    def tell(self, text: str) -> None: ...

    def close(self) -> None: ...

    def what_was_done(self) -> list[str]: ...

    def command_to_resume(self) -> str: ...


class Terminal:
    """The output of one command. The click context holds it."""

    def __init__(self) -> None:
        self._display: Display | None = None
        self._has_shown_results = False

    def show_run(self, display: Display) -> None:
        if display is not self._display:
            self.close_display()
        self._display, self._has_shown_results = display, False

    def close_display(self) -> None:
        if self._display:
            self._display.close()

    def say(self, text: str) -> None:
        self.close_display()
        self._has_shown_results = True
        click.echo(safe(text, sys.stdout))

    def tell(self, text: str) -> None:
        text = safe(text, sys.stderr)
        with suppress(OSError):  # A closed terminal or pipe must not end the night's work.
            if self._display:
                self._display.tell(text)
            else:
                click.echo(text, err=True)

    def tell_why_it_stopped(self, why: str, next_command: str | None = None) -> None:
        """If a run had started, it also says what that got done, and how to go on."""
        self.close_display()
        if self._display is None:
            self.tell(why)
            return
        done = [] if self._has_shown_results else self._display.what_was_done()
        done = [_fitted(line, sys.stderr) for line in done]
        next_command = next_command or self._display.command_to_resume()
        self.tell("\n".join([*done, why, f"Next: {next_command}"]))


class _Warnings(logging.Handler):
    """Tells what the lower layers log, and each warning only once."""

    def __init__(self, terminal: Terminal) -> None:
        super().__init__()
        self._terminal = terminal
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._told:
            self._told.add(text)
            self._terminal.tell(text)


@contextmanager
def open_terminal() -> Iterator[Terminal]:
    terminal = Terminal()
    log, warnings = logging.getLogger("orchestrator"), _Warnings(terminal)
    log.addHandler(warnings)
    # A handler that some library installs would print the warnings unmasked.
    propagated, log.propagate = log.propagate, False
    try:
        yield terminal
    finally:
        terminal.close_display()
        log.removeHandler(warnings)
        log.propagate = propagated


def this_terminal() -> Terminal:
    """Another thread has no click context and gets a plain one, so hand it a bound `tell`."""
    context = click.get_current_context(silent=True)
    return context.ensure_object(Terminal) if context else Terminal()


def say(text: str) -> None:
    this_terminal().say(text)


def say_in_columns(text: str) -> None:
    """In a terminal, a line that is too long continues under its last column."""
    say(_fitted(text, sys.stdout))


def say_json(value: object) -> None:
    this_terminal().close_display()
    click.echo(redact_output(json.dumps(value, indent=2)))


def tell(text: str) -> None:
    this_terminal().tell(text)


def error_text(error: CompoundError) -> str:
    return f"Error: {error.problem}\n{error.fix}".rstrip()


def safe(text: str, stream: TextIO) -> str:
    encoding = stream.encoding
    return printable(redact_output(text)).encode(encoding, "replace").decode(encoding)


def _fitted(text: str, stream: TextIO) -> str:
    lines = redact_output(text).split("\n")
    if stream.isatty():
        lines = [_wrapped(line, shutil.get_terminal_size().columns) for line in lines]
    return "\n".join(lines)


def _wrapped(line: str, width: int) -> str:
    if len(line) <= width or _COMMAND.match(line):  # A command stays on one line, to be copied.
        return line
    columns = _COLUMNS.match(line[: width // 2])
    hanging = " " * (columns.end() if columns else 2)
    return textwrap.fill(
        line, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )
