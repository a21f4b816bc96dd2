"""The files that ship with the tool: schemas, skills, examples and templates."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.core.text import fenced

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parents[1]


def resource(*parts: str) -> Path:
    """A path under `skills`, `schemas` or `examples`: in the package, or beside it in a clone."""
    root = _PACKAGE if (_PACKAGE / parts[0]).is_dir() else _PACKAGE.parent
    return root.joinpath(*parts)


def render(template: str, **values: object) -> str:
    """A template lies beside its user, and is named by its path in the package."""
    return _environment().get_template(f"{template}.md.j2").render(**values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_PACKAGE),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["fenced"] = fenced
    return environment
