"""Finds the files that ship with the tool."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def resource(*parts: str) -> Path:
    """A path under `skills`, `schemas` or `examples`: in the package, or beside it in a clone."""
    root = _PACKAGE if (_PACKAGE / parts[0]).is_dir() else _PACKAGE.parent
    return root.joinpath(*parts)
