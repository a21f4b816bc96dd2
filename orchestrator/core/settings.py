"""Finds the project's config, and reads the three keys that a loop in a session uses."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.core.errors import Refused

CONFIG_NAME = "compound.config.json"
# Other tools use these names too, so such a file is ours only if it has one of our own keys.
_SHARED_NAMES = ("config.json", "scripts/compound/config.json")
_TELLTALE = re.compile(
    r'"(qualityChecks|reportsDir|branchPrefix|analyzeCommand|agentCommand)"\s*:'
    r'|"tool"\s*:\s*"(amp|claude|codex)"'
)
_KEYS = ("qualityChecks", "protectedPaths", "checkTimeoutMinutes")
_MEND = "Mend it, or start the loop with --no-checks."


@dataclass(frozen=True)
class Settings:
    quality_checks: Sequence[str] = ()
    protected_paths: Sequence[str] = ()
    check_timeout_minutes: float = 20


def find_config(root: Path) -> Path | None:
    if (root / CONFIG_NAME).exists():
        return root / CONFIG_NAME
    for path in (root / name for name in _SHARED_NAMES):
        if path.is_file() and _TELLTALE.search(path.read_text("utf-8", errors="replace")):
            return path
    return None


def folded_key(written: str) -> str:
    """Case, spaces, hyphens and underscores do not matter in a config's keys."""
    return re.sub(r"[\s_-]", "", written).lower()


def checking_keys(document: Mapping[str, Any]) -> dict[str, Any]:
    """The values that decide how work is checked. A key's exact spelling wins over any other."""
    folded = {folded_key(key): value for key, value in document.items() if value is not None}
    values = {key: document.get(key, folded.get(folded_key(key))) for key in _KEYS}
    return {key: value for key, value in values.items() if value is not None}


def read_settings(path: Path | None) -> Settings:
    if path is None:
        return Settings()
    try:
        document = json.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"{path} cannot be read as JSON: {error}. {_MEND}") from error
    if not isinstance(document, dict):
        raise Refused(f"{path} is not a JSON object. {_MEND}")
    values = checking_keys(document)

    def strings(key: str) -> list[str]:
        items = values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise Refused(f"{path}: {key} is not a list of strings. {_MEND}")
        return [item for item in items if item.strip()]

    minutes = values.get("checkTimeoutMinutes", Settings.check_timeout_minutes)
    if type(minutes) not in (int, float) or not minutes > 0:
        raise Refused(f"{path}: checkTimeoutMinutes is not a number above 0. {_MEND}")
    return Settings(strings("qualityChecks"), strings("protectedPaths"), minutes)
