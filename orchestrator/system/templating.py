"""Renders prompts and texts. A template lies beside its user, and is named by its path."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.core.text import fenced

if TYPE_CHECKING:
    from jinja2 import Environment, Template


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["fenced"] = fenced
    return environment


def load(template: str) -> "Template":
    return _environment().get_template(f"{template}.md.j2")


def render(template: str, **values: object) -> str:
    return load(template).render(**values)
