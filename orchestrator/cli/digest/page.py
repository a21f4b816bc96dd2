"""Renders the page. It holds no script, and its policy lets it load nothing."""

import re
import shlex
import time
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from orchestrator import __version__
from orchestrator.cli.digest.ink import Ink
from orchestrator.cli.digest.morning import Morning
from orchestrator.cli.digest.plots import course
from orchestrator.cli.digest.shelf import WEEKS
from orchestrator.cli.views.pulls import number
from orchestrator.cli.views.times import span
from orchestrator.core.text import count
from orchestrator.state.privacy.masking import PrivateText

_TEMPLATES = Path(__file__).parent / "templates"
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,300}")


def render_page(morning: Morning, now: float, next_run: float | None = None) -> str:
    ink = Ink(morning.project)
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=ink.any_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": ink.prose, "output": ink.output, "diff": ink.diff}
    environment.filters |= {"span": span, "number": number, "count": count, "course": course}
    environment.filters |= {"when": _when, "shell": shlex.quote}
    environment.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.fullmatch(url or ""))
    environment.globals |= {"ink": ink, "morning": morning, "WEEKS": WEEKS}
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
