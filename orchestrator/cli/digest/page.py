"""Renders the page. It holds no script, and its policy lets it load nothing."""

import re
import shlex
import time
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from orchestrator import __version__
from orchestrator.cli.digest.morning import Morning
from orchestrator.cli.digest.plots import course
from orchestrator.cli.digest.run_index import WEEKS
from orchestrator.cli.views.status import number
from orchestrator.cli.views.times import span
from orchestrator.core.text import count, one_line, printable, shorten
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

_TEMPLATES = Path(__file__).parent / "templates"
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,300}")
_LONGEST_TEXT = 400
_LONGEST_OUTPUT = 2500
_LONGEST_DIFF_LINE = 240
# Enough to hold the whole of any secret that starts within the part that is kept.
_MASKED_BEYOND = 12_000
_DIFF_CLASSES = {"+": "add", "-": "del", "@": "hunk"}
# Past the first, outputs and diffs are left out. Past the second, so are further tasks.
_BYTES_WITH_BLOCKS = 500_000
_BYTES_WITH_TASKS = 700_000


def render_page(morning: Morning, now: float, next_run: float | None = None) -> str:
    page_text = PageText(morning.project)
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=page_text.any_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": page_text.prose,
        "output": page_text.output,
        "diff": page_text.diff,
    }
    environment.filters |= {"span": span, "number": number, "count": count, "course": course}
    environment.filters |= {"when": _when, "shell": shlex.quote}
    environment.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.fullmatch(url or ""))
    environment.globals |= {"page_text": page_text, "morning": morning, "WEEKS": WEEKS}
    page = environment.get_template("page.html.j2").render(
        style=Markup((_TEMPLATES / "page.css").read_text("utf-8")),
        now=now,
        next_run=next_run,
        version=__version__,
    )
    if morning.is_private is None:
        return page
    return PrivateText(morning.project, morning.project.git.commit_of("HEAD")).mask_html(page)


def _when(at: float, layout: str = "%a %-d %b") -> str:
    return time.strftime(layout, time.localtime(at))


class PageText:
    """The only way for outside text onto the page: masked, cut to length and escaped.

    It counts what it writes, so that the templates can leave out the details of older runs.
    """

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
