"""The one way in which outside text gets onto the page: masked, cut to length and escaped."""

import re
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup, escape

from orchestrator.core.text import one_line, printable, shorten
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

_LONGEST_TEXT = 400
_LONGEST_OUTPUT = 2500
_LONGEST_DIFF_LINE = 240
# Enough to hold the whole of any secret that starts within the part that is kept.
_MASKED_BEYOND = 12_000
_DIFF_CLASSES = {"+": "add", "-": "del", "@": "hunk"}
# Past the first, outputs and diffs are left out. Past the second, so are further tasks.
_BYTES_WITH_BLOCKS = 500_000
_BYTES_WITH_TASKS = 700_000


class Ink:
    """It counts what it writes, so that the page stays small. Last night comes first in it."""

    def __init__(self, project: Project) -> None:
        self._written = 0
        places = {project.state_dir: "…", project.root: ".", Path.home(): "~"}
        self._places = {str(path): short for path, short in places.items() if path.name}

    @property
    def has_room_for_blocks(self) -> bool:
        return self._written < _BYTES_WITH_BLOCKS

    @property
    def has_room_for_tasks(self) -> bool:
        return self._written < _BYTES_WITH_TASKS

    def any_value(self, value: object) -> object:
        """Jinja passes it whatever a template prints."""
        if isinstance(value, Markup):
            return value
        return self._counted(escape(self._clean(one_line(str(value)), _LONGEST_TEXT)))

    def prose(self, text: str, limit: int = _LONGEST_TEXT) -> Markup:
        """What stands between backticks is shown as code."""
        escaped = str(escape(self._clean(one_line(text), limit)))
        return self._counted(Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped)))

    def output(self, text: str) -> Markup:
        return self._counted(escape(self._clean(text.strip("\n"), _LONGEST_OUTPUT)))

    def diff(self, lines: Iterable[str]) -> Markup:
        row = Markup('<span class="{}">{}\n</span>')
        rows = (
            row.format(_DIFF_CLASSES.get(line[:1], "same"), self._clean(line, _LONGEST_DIFF_LINE))
            for line in lines
        )
        return self._counted(Markup().join(rows))

    def _clean(self, text: str, limit: int) -> str:
        text = redact_output(printable(text[: limit + _MASKED_BEYOND]))
        for place, short in self._places.items():
            if place in text:
                text = re.sub(rf"(?<![\w/.-]){re.escape(place)}(?![\w-])", short, text)
        return shorten(text, limit)

    def _counted(self, written: Markup) -> Markup:
        self._written += len(written.encode())
        return written
