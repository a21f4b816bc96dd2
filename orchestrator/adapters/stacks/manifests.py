"""Reads a project's manifests. A broken one reads as empty: its own tool will say what is wrong."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

MANIFEST = re.compile(
    r"(?:^|/)(?:"
    r"pyproject\.toml|setup\.py|setup\.cfg|Pipfile|\.python-version|uv\.toml|pylock[^/]*\.toml"
    r"|[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]+"
    r"|package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml"
    r"|\.npmrc|\.yarnrc(?:\.yml)?|bun\.lockb|[^/]+\.prisma|patches/[^/]+\.patch"
    r"|go\.(?:mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|Package\.(?:swift|resolved)|[^/]+\.lock"
    r")$"
)


def text_of(path: Path) -> str:
    # Unlike a Path, this takes a name that is too long for no file.
    is_file = os.path.isfile(path)  # noqa: PTH113
    return path.read_text("utf-8-sig", errors="replace") if is_file else ""


def table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def strings(document: dict[str, Any], key: str) -> list[str]:
    listed = document.get(key)
    return [item for item in listed if isinstance(item, str)] if isinstance(listed, list) else []


def parse(name: str, text: str) -> dict[str, Any]:
    try:
        return table(tomllib.loads(text) if name.endswith(".toml") else json.loads(text))
    except (ValueError, RecursionError):
        return {}


def read(path: Path) -> dict[str, Any]:
    return parse(path.name, text_of(path))
