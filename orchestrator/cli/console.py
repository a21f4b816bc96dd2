"""Results go to stdout and progress to stderr, without secrets or control characters."""

import json
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.redaction import redact_output
from orchestrator.text import printable

if TYPE_CHECKING:
    from orchestrator.history import Event
    from orchestrator.journal import Journals
    from orchestrator.project import Project


def _safe(text: str, encoding: str) -> str:
    return printable(redact_output(text)).encode(encoding, "replace").decode(encoding)


def say(text: str) -> None:
    click.echo(_safe(text, sys.stdout.encoding))


def say_json(value: object) -> None:
    click.echo(redact_output(json.dumps(value, indent=2)))


def tell(text: str) -> None:
    with suppress(OSError):  # A closed terminal or pipe must not end the night's work.
        click.echo(_safe(text, sys.stderr.encoding), err=True)


def show_progress(event: "Event") -> None:
    from orchestrator.views.progress import progress_line

    if line := progress_line(event):
        tell(f"{time.strftime('%H:%M:%S')} {line}")


def this_project(tool: str | None = None, jobs: int | None = None) -> "Project":
    from orchestrator.project import open_project

    project = open_project(Path.cwd(), tell)
    config = project.config
    config = replace(config, tool=tool or config.tool, jobs=jobs or config.jobs)
    return replace(project, config=config)


def journals_of(project: "Project") -> "Journals":
    from orchestrator.journal import Journals

    return Journals(project.state_dir, show_progress)
