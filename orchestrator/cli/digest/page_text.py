"""The only way for outside text onto the page: masked, cut to length and escaped."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from markupsafe import Markup, escape

from orchestrator.core.checks import excerpt
from orchestrator.core.text import one_line, printable, shorten
from orchestrator.night.delivery.excerpts import (
    as_paragraph,
    assertion_in,
    closing_words,
    without_passing_tests,
)
from orchestrator.system.redaction import redact_output

_LONGEST_TEXT = 400
_LONGEST_OUTPUT = 2500
_LONGEST_DIFF_LINE = 240
_DIFF_CLASSES = {"+": "add", "-": "del", "@": "hunk"}
# Enough to hold the whole of any secret that starts within the part that is kept.
_MASKED_BEYOND = 12_000
# Past the first, outputs and diffs are left out. Past the second, so are further tasks.
_BYTES_WITH_BLOCKS = 500_000
_BYTES_WITH_TASKS = 700_000

T = TypeVar("T")


def shell_path(path: Path) -> str:
    """As a shell reads it, and without the user's name."""
    if Path.home().name and Path.home() in path.parents:
        return f"~/{shlex.quote(str(path.relative_to(Path.home())))}"
    return shlex.quote(str(path))


class PageText:
    """It notes each cut, so that the page can say so. It also counts what it writes, so that the
    templates can leave out the details of older runs."""

    def __init__(
        self,
        places: Mapping[Path, str],
        mask_private: Callable[[str], str] = str,
        is_full: bool = False,
        share: float = 1,
    ) -> None:
        """`places` are paths with their short forms. `share` is its part of the page's room."""
        self.is_full = is_full
        self._mask_private = mask_private
        self._share = share
        self._written = 0
        self._has_cut = False
        everywhere = {**places, Path.home(): "~"}
        self._places = {str(path): short for path, short in everywhere.items() if path.name}

    def has_room_for_a_block(self) -> bool:
        return self._fits(self._written < _BYTES_WITH_BLOCKS * self._share)

    def has_room_for_a_task(self) -> bool:
        return self._fits(self._written < _BYTES_WITH_TASKS * self._share)

    def first(self, items: Sequence[T], most: int) -> Sequence[T]:
        return items if self._fits(len(items) <= most) else items[:most]

    def has_cut(self) -> bool:
        """Since it was last asked."""
        has_cut, self._has_cut = self._has_cut, False
        return has_cut

    def any_value(self, value: object) -> object:
        """Jinja passes it whatever a template prints."""
        if isinstance(value, Markup):
            return value
        return self._counted(escape(self._clean(one_line(str(value)), _LONGEST_TEXT)))

    def prose(self, text: str, limit: int = _LONGEST_TEXT) -> Markup:
        """What stands between backticks is shown as code."""
        escaped = str(escape(self._clean(one_line(text), limit)))
        return self._counted(Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped)))

    def command(self, line: str) -> Markup:
        """Never cut, and with no path shortened that a shell could not read back."""
        line = redact_output(printable(line))
        return self._counted(escape(line.replace(f" {Path.home()}/", " ~/")))

    def output(self, text: str) -> Markup:
        """Of a failed command. What is left out first is the tests that passed."""
        whole = self._masked(text.strip("\n"))
        if self._fits(len(whole) <= _LONGEST_OUTPUT):
            return self._counted(escape(whole))
        kept = without_passing_tests(self._mask_private(whole))
        return self._counted(escape(excerpt(kept, _LONGEST_OUTPUT)))

    def gist(self, said: str) -> str:
        """Of an agent's closing words."""
        said = self._mask_private(self._masked(said))
        whole, brief = as_paragraph(said), closing_words(said)
        return whole if self._fits(brief == whole) else brief

    def assertion(self, output: str) -> str:
        return assertion_in(self._mask_private(self._masked(output)))

    def diff(self, lines: Iterable[str]) -> Markup:
        row = Markup('<span class="{}">{}\n</span>')
        rows = (
            row.format(_DIFF_CLASSES.get(line[:1], "same"), self._clean(line, _LONGEST_DIFF_LINE))
            for line in lines
        )
        return self._counted(Markup().join(rows))

    def _fits(self, is_within_limits: bool) -> bool:
        fits = is_within_limits or self.is_full
        self._has_cut |= not fits
        return fits

    def _clean(self, text: str, limit: int) -> str:
        clean = self._masked(text if self.is_full else text[: limit + _MASKED_BEYOND])
        if self._fits(len(clean) <= limit and len(text) <= limit + _MASKED_BEYOND):
            return clean
        # Half a private passage might no longer be recognised.
        return shorten(self._mask_private(clean), limit)

    def _masked(self, text: str) -> str:
        text = redact_output(printable(text))
        for place, short in self._places.items():
            if place in text:
                text = re.sub(rf"(?<![\w/.-]){re.escape(place)}(?![\w-])", short, text)
        return text

    def _counted(self, written: Markup) -> Markup:
        self._written += len(written.encode())
        return written
