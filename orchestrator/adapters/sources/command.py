"""A program of the user's that prints Markdown, or items as JSON."""

import re
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.adapters.sources.error_messages import error_in
from orchestrator.adapters.sources.protocol import (
    MOST_LISTED,
    ListedItem,
    TimeLimit,
    clean_text,
    clean_title,
    fit_for_a_prompt,
)
from orchestrator.core.checks import shell
from orchestrator.core.text import one_line, shorten
from orchestrator.state.items import Item
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import to_bytes
from orchestrator.system.project import Project
from orchestrator.system.redaction import without_secrets
from orchestrator.system.source_settings import CommandSettings
from orchestrator.system.text import digest, title_of

_LARGEST_OUTPUT = 1_000_000
_JSON = re.compile(r'\{\s*["}]|\[\s*(?:[{"\]]|\Z)')
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_FORMAT = 'Print Markdown, or a list such as [{"id": "A-1", "title": "Checkout fails"}].'


class _Printed(Struct):
    id: str | int
    title: str
    text: str | None = None
    url: str | None = None
    count: int | float | None = None
    assignee: str | None = None


class _PrintedList(Struct):
    items: list[_Printed]


_DECODER = msgspec.json.Decoder(_PrintedList | list[_Printed], strict=False)


class CommandSource:
    def __init__(self, settings: CommandSettings, project: Project, limit: TimeLimit) -> None:
        self._settings, self._project, self._limit = settings, project, limit

    def entries(self) -> list[ListedItem]:
        output = self._output()
        if not _JSON.match(output):
            return [self._document(output)] if output else []
        try:
            found = _DECODER.decode(to_bytes(output))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise BadEnvironment(f"Its JSON cannot be used: {error}.", _FORMAT) from error
        listed: list[_Printed] = found.items if isinstance(found, _PrintedList) else found
        return list(map(self._entry, listed[:MOST_LISTED]))

    def _output(self) -> str:
        project, line = self._project, self._settings.command
        finished = process.run(
            shell(line), cwd=project.root, env=project.variables, timeout=self._limit.left()
        )
        if finished.timed_out:
            raise self._limit.exceeded()
        if not finished.ok:
            said = one_line(without_secrets(finished.stderr))[-300:]
            raise BadEnvironment(
                f"It exited with {finished.status}. {said}".strip(),
                f"Try it by hand in the repository's root: {line}",
            )
        if len(to_bytes(finished.stdout)) > _LARGEST_OUTPUT:
            raise BadEnvironment(
                f"It printed more than {_LARGEST_OUTPUT:,} bytes.", "Have it print what matters."
            )
        return finished.stdout.removeprefix("\ufeff").strip()

    def _document(self, output: str) -> ListedItem:
        name, text = self._settings.name, fit_for_a_prompt(output)
        title = title_of(text) or name
        item = Item("command", "", name, title=title, text=text, version=_version(text))
        return ListedItem(item, lambda: item)

    def _entry(self, printed: _Printed) -> ListedItem:
        name, url = shorten(one_line(str(printed.id)), 200), one_line(printed.url or "")
        if not name:
            raise BadEnvironment('One of its items has a blank "id".', _FORMAT)
        key = f"{self._settings.name}-{digest(str(printed.id))}"
        item = Item("command", key, without_secrets(name), count=printed.count)
        # An id such as "7" or "login" would be found in pull requests that mean something else.
        is_telling = re.fullmatch(r"[A-Za-z]\w*-\d+", name)
        names = tuple(filter(None, (name if is_telling else "", url.rstrip("/"))))
        return ListedItem(item, partial(_read, item, printed), bool(printed.assignee), names)


def _read(item: Item, printed: _Printed) -> Item:
    title, text = clean_title(printed.title), clean_text(printed.text or "")
    error = error_in(f"{title}\n{text}")
    return replace(
        item,
        url=one_line(clean_text(printed.url or "")),
        title=title or item.id,
        text=text,
        numbers="" if item.count is None else f"count {item.count}",
        version=_version(f"{title}\n{text}"),
        is_fault=bool(error),
        error=error,
    )


def _version(text: str) -> str:
    """Lines that are sorted by a count change places when the counts move."""
    return digest("\n".join(sorted(_NUMBER.sub("", text).split("\n"))))
