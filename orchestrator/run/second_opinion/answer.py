"""Reads the reviewer's answer. All that it says is a claim, and a part that makes no sense is
left out."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from orchestrator.adapters.models.protocol import json_in
from orchestrator.core.text import one_line, printable, shorten
from orchestrator.state.events import ClaimedFinding, ClaimedTest, ReviewAnswered
from orchestrator.state.second_opinion import MOST_REMARKS
from orchestrator.state.task import Task
from orchestrator.system.redaction import without_secrets

MOST_FINDINGS = 5
_READ_CHARACTERS = 200_000
_LONGEST_COMMAND = 1000
_FIELDS = {"summary", "criteria", "findings", "remarks"}
_SAYS_NOTHING = re.compile(r"\s*(?:```\w*\s*)?\{\s*\}\s*(?:```\s*)?")

T = TypeVar("T")


class _CriterionAsWritten(Struct):
    criterion: int
    task: str | int | None = None
    command: str | None = None


class _FindingAsWritten(Struct):
    task: str | int | None = None
    title: str | None = None
    command: str | None = None


def read_review(
    text: str, tasks: Sequence[Task], mask: Callable[[str], str], commit: str, tool: str
) -> ReviewAnswered:
    """Raises InvalidAnswer. `tasks` are the done ones, and `mask` takes private text out."""
    text = text[-_READ_CHARACTERS:]
    document = {} if _SAYS_NOTHING.fullmatch(text) else json_in(text, _FIELDS)
    by_id = {task.id.casefold(): task for task in tasks}

    def task_named(name: str | int | None) -> Task | None:
        return by_id.get(str(name).strip().casefold(), tasks[0] if len(tasks) == 1 else None)

    def safe(words: str, limit: int) -> str:
        whole = printable(words).encode(errors="replace").decode()
        return shorten(mask(without_secrets(whole)).strip(), limit)

    def runnable(command: str | None) -> str:
        """A command that had to be masked or cut would mean something else."""
        command = (command or "").strip()
        return command if safe(command, _LONGEST_COMMAND) == command else ""

    criteria = {}
    for item in _items(document.get("criteria"), _CriterionAsWritten):
        task, command = task_named(item.task), runnable(item.command)
        if task and command and 1 <= item.criterion <= len(task.criteria):
            criteria[task.id, item.criterion] = ClaimedTest(task.id, item.criterion, command)
    findings = []
    for found in _items(document.get("findings"), _FindingAsWritten):
        task, title = task_named(found.task), one_line(safe(found.title or "", 200))
        if title or found.command:
            title = title or "A test of the reviewer's fails"
            findings.append(ClaimedFinding(task.id if task else "", title, runnable(found.command)))
    remarks = (one_line(safe(remark, 400)) for remark in _items(document.get("remarks"), str))
    summary = document.get("summary")
    return ReviewAnswered(
        commit,
        tool,
        safe(summary, 2000) if isinstance(summary, str) else "",
        tuple(criteria.values()),
        tuple(dict.fromkeys(findings))[:MOST_FINDINGS],
        tuple(dict.fromkeys(filter(None, remarks)))[:MOST_REMARKS],
    )


def _items(written: Any, kind: type[T]) -> Iterator[T]:
    for item in written if isinstance(written, list) else [written]:
        with suppress(msgspec.ValidationError, UnicodeEncodeError):
            yield msgspec.convert(item, kind, strict=False)
