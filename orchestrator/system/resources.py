"""Finds the files that ship with the tool."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.core.text import fenced

_PACKAGE = Path(__file__).parents[1]


def resource(*parts: str) -> Path:
    """A path under `skills`, `schemas` or `examples`: in the package, or beside it in a clone."""
    root = _PACKAGE if (_PACKAGE / parts[0]).is_dir() else _PACKAGE.parent
    return root.joinpath(*parts)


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
