"""Tells installed dependencies from build output, among what a setup command has left."""

import os
import re
from pathlib import Path

from orchestrator.adapters.stacks.manifests import MANIFEST

DEPENDENCIES = re.compile(
    r"(?:^|/)(?:node_modules|\.?venv|__pypackages__|[^/]+\.egg-info|\.eggs|_version\.py"
    r"|\.(?:yarn|pnp\.[\w.]+|pnpm-store|husky|bundle|tox|nox|pixi|gradle|pdm-python|build))(?:/|$)"
)
# A build may use these names too, so they count only after a command that installs.
_MAYBE_DEPENDENCIES = re.compile(r"(?:^|/)(?:env|vendor|target|deps|\.cache)(?:/|$)")
_INSTALLER = re.compile(r"\b(?:install|sync|download|cargo|mod vendor|deps\.get|venv|virtualenv)\b")
# What a service writes as it runs is no build output, and starting it twice would fail.
_STARTS_A_SERVICE = re.compile(
    r"compose .*\bup\b|pg_ctl|--daemonize|nohup|(?<![&>])&(?![&>]|.*wait)"
)
# These build the project's code into a place that is kept.
INSTALLS_A_COPY = re.compile(
    r"""pip3? install(?!.*\s(?:-e|--editable)\b).*\s['"]?\.(?:[\s\['"/]|$)"""
    r"|--no-editable|setup\.py install|maturin develop|cargo (?:build|install --path)|go install \."
)


def is_build_output(root: Path, path: str, line: str) -> bool:
    place = root / path
    is_marker = not any(os.scandir(place)) if place.is_dir() else not place.lstat().st_size
    installs = _INSTALLER.search(line) or any(map(MANIFEST.search, re.split(r"[\s()]", line)))
    downloaded = DEPENDENCIES.search(path) or (installs and _MAYBE_DEPENDENCIES.search(path))
    return not (is_marker or downloaded or MANIFEST.search(path) or _STARTS_A_SERVICE.search(line))
