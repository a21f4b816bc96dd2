"""Renders the pages. They hold no script, and their policy lets them load nothing."""

import re
import shlex
import time
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from orchestrator import __version__
from orchestrator.cli.digest.everywhere import Everywhere
from orchestrator.cli.digest.morning import Morning
from orchestrator.cli.digest.page_text import PageText, shell_path
from orchestrator.cli.digest.plots import course
from orchestrator.cli.digest.run_index import WEEKS
from orchestrator.cli.views.status import number
from orchestrator.core.text import count
from orchestrator.night.delivery.excerpts import as_paragraph
from orchestrator.night.delivery.next_command import YOUR_ANSWER
from orchestrator.state.times import span

_TEMPLATES = Path(__file__).parent / "templates"
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,300}")


def render_page(morning: Morning, now: float, is_full: bool) -> str:
    environment = _for_a_project(morning, now, is_full)
    return morning.private.mask_html(environment.get_template("page.html.j2").render())


def render_page_of_all(everywhere: Everywhere, now: float, is_full: bool) -> str:
    """Each project's parts are written and masked apart, since each has its own private text."""

    def parts_of(morning: Morning) -> dict[str, Markup]:
        go_there = f"cd {shell_path(morning.project.root)} && "
        share = 1 / len(everywhere.mornings)
        environment = _for_a_project(morning, now, is_full, go_there, share)
        name = everywhere.name_of(morning)
        template = environment.get_template("project.html.j2")
        parts = {p: template.render(part=p, name=name) for p in ("needs_you", "ready", "row")}
        return {part: Markup(morning.private.mask_html(text)) for part, text in parts.items()}

    environment = _environment(PageText({}, is_full=is_full), now, "compound digest --all")
    projects = [parts_of(morning) for morning in everywhere.mornings]
    return environment.get_template("all.html.j2").render(everywhere=everywhere, projects=projects)


def _for_a_project(
    morning: Morning, now: float, is_full: bool, go_there: str = "", share: float = 1
) -> Environment:
    places = {morning.project.state_dir: "…", morning.project.root: "."}
    page_text = PageText(places, morning.private.mask, is_full, share)
    environment = _environment(page_text, now, "compound digest")
    environment.globals |= {"morning": morning, "go_there": go_there}
    return environment


def _environment(page_text: PageText, now: float, own_command: str) -> Environment:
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
        "assertion": page_text.assertion,
        "diff": page_text.diff,
        "gist": page_text.gist,
        "paragraph": as_paragraph,
    }
    environment.filters |= {"span": span, "number": number, "count": count, "course": course}
    environment.filters |= {"when": _when, "shell": shlex.quote, "shell_path": shell_path}
    environment.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.fullmatch(url or ""))
    environment.globals |= {
        "page_text": page_text,
        "style": Markup((_TEMPLATES / "page.css").read_text("utf-8")),
        "now": now,
        "version": __version__,
        "own_command": own_command,
        "go_there": "",
        "WEEKS": WEEKS,
        "YOUR_ANSWER": YOUR_ANSWER,
    }
    return environment


def _when(at: float, layout: str = "%a %-d %b") -> str:
    return time.strftime(layout, time.localtime(at))
